// Hadoop's own mini cluster, in one JVM.

import { once } from "node:events";
import { startJvm } from "../support/jvm.js";
import { scratch } from "../support/tables.js";

const JAVA_OPTIONS = [
  "-Xmx768m",
  // The name node's web framework defines classes by reflection.
  "--add-opens=java.base/java.lang=ALL-UNNAMED",
];

/** `active`, `standby` and `rpc` are each a host and a port, and change with `failOver`. */
export async function startCluster() {
  const folder = scratch();
  const flags = [...JAVA_OPTIONS, `-Djava.io.tmpdir=${folder}`];
  const { child, nextLine } = startJvm("tests/hdfs/Cluster.java", { flags, operands: [folder], cwd: folder });
  const exited = once(child, "exit");
  async function addresses() {
    const [active, standby, rpc] = (await nextLine()).split(" ").map((port) => `127.0.0.1:${port}`);
    return { active, standby, rpc };
  }
  const cluster = {
    ...(await addresses()),
    async failOver() {
      child.stdin.write("\n");
      Object.assign(cluster, await addresses());
    },
    async stop() {
      child.stdin.end();
      await exited;
    },
  };
  return cluster;
}
