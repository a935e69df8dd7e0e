// Hadoop's own mini cluster, in one JVM.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { classPathOf } from "../support/maven.js";
import { ROOT, scratch } from "../support/tables.js";

const HERE = join(ROOT, "tests/hdfs");
const JAVA_OPTIONS = [
  "-Xmx768m",
  "-XX:TieredStopAtLevel=1",
  "-XX:+UseSerialGC",
  // The name node's web framework defines classes by reflection.
  "--add-opens=java.base/java.lang=ALL-UNNAMED",
];

/** `active`, `standby` and `rpc` are each a host and a port, and change with `failOver`. */
export async function startCluster() {
  const folder = scratch();
  const words = [`-Djava.io.tmpdir=${folder}`, "-cp", classPathOf(HERE), join(HERE, "Cluster.java"), folder];
  const child = spawn("java", [...JAVA_OPTIONS, ...words], { cwd: folder });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const exited = once(child, "exit");
  let log = "";
  child.stderr.on("data", (text) => {
    log = (log + text).slice(-20_000);
  });
  async function addresses() {
    const { value, done } = await lines.next();
    if (done) throw new Error(`the cluster has ended:\n${log}`);
    const [active, standby, rpc] = value.split(" ").map((port) => `127.0.0.1:${port}`);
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
