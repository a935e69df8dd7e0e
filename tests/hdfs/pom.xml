<?xml version="1.0" encoding="UTF-8"?>
<!-- Only a list of jars, for Hadoop's own mini cluster. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>lithify</groupId>
  <artifactId>hdfs-cluster</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-client-minicluster</artifactId>
      <version>3.3.4</version>
    </dependency>
    <!-- The cluster calls these two, which its own list leaves out. -->
    <dependency>
      <groupId>ch.qos.reload4j</groupId>
      <artifactId>reload4j</artifactId>
      <version>1.2.22</version>
    </dependency>
    <dependency>
      <groupId>javax.xml.bind</groupId>
      <artifactId>jaxb-api</artifactId>
      <version>2.3.1</version>
    </dependency>
  </dependencies>
</project>
