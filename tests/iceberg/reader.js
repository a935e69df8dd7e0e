// Iceberg's Java library, in one JVM.

import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { classPathOf } from "../support/maven.js";
import { ROOT } from "../support/tables.js";

const HERE = join(ROOT, "tests/iceberg");
const JAVA_OPTIONS = ["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];

export function startIceberg() {
  const words = [...JAVA_OPTIONS, "-cp", classPathOf(HERE), join(HERE, "Read.java")];
  const child = spawn("java", words, { env: { ...process.env, LC_ALL: "C.UTF-8" } });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let log = "";
  child.stderr.on("data", (text) => {
    log = (log + text).slice(-20_000);
  });
  return {
    /** `folder` holds `metadata/`. Each row is a line of Iceberg's JSON, by field id. */
    async read(folder, { ref, filter } = {}) {
      child.stdin.write(`${JSON.stringify({ folder, ref, filter })}\n`);
      const { value, done } = await lines.next();
      if (done) throw new Error(`Iceberg's reader has ended:\n${log}`);
      const { error, ...answer } = JSON.parse(value);
      if (error) throw new Error(`Iceberg could not read ${folder}: ${error}`);
      return { ...answer, rows: answer.rows.sort() };
    },
    stop: () => child.stdin.end(),
  };
}
