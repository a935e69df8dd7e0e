import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.hdfs.server.namenode.NameNode;

/**
 * HDFS on loopback, with two name nodes and a data node. It prints the HTTP ports of the active and the standby node
 * and the active one's RPC port. Each line of input swaps the two and prints that again. The end of input ends it.
 */
public final class Cluster {
    public static void main(String[] args) throws Exception {
        Configuration settings = new Configuration();
        // Closing a file waits for its block's report, by default in steps of 400 ms and more.
        settings.setInt("dfs.client.block.write.locateFollowingBlock.initial.delay.ms", 5);
        settings.setInt("dfs.client.block.write.locateFollowingBlock.retries", 12);
        MiniDFSCluster cluster = new MiniDFSCluster.Builder(settings, new File(args[0]))
                .nnTopology(MiniDFSNNTopology.simpleHATopology())
                .build();
        BufferedReader commands = new BufferedReader(new InputStreamReader(System.in));
        for (int active = 0; ; active = 1 - active) {
            cluster.transitionToActive(active);
            cluster.waitActive();
            NameNode node = cluster.getNameNode(active);
            int standbyPort = cluster.getNameNode(1 - active).getHttpAddress().getPort();
            System.out.println(node.getHttpAddress().getPort() + " " + standbyPort + " " + cluster.getNameNodePort(active));
            if (commands.readLine() == null) {
                Runtime.getRuntime().halt(0);
            }
            cluster.transitionToStandby(active);
        }
    }
}
