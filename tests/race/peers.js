// Java Paimon and pypaimon, each in one long-lived process.
//
// A command is a line of words between tabs. Its answer is a number on each line, and then `end`.
//   open TABLE DELAY…   On a disk, each rename of a snapshot will be held up by the next DELAY, in milliseconds.
//   commit ID           Writes one row, and prints its id if the commit is acknowledged.
//   read                Prints the table's ids.

import { execFileSync, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { ROOT, scratch } from "../support/tables.js";

const HERE = join(ROOT, "tests/race");

/** Each takes the variables that lead to an S3 server, if the tables lie on one. */
export const PEERS = {
  java(s3) {
    const list = join(scratch(), "classpath");
    const goal = ["dependency:build-classpath", `-Dmdep.outputFile=${list}`, ...(s3 ? ["-Ps3"] : [])];
    execFileSync("mvn", ["-B", "-q", "-f", join(HERE, "pom.xml"), ...goal], { encoding: "utf8" });
    const options = ["-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Duser.timezone=UTC"];
    return start("java", [...options, "-cp", readFileSync(list, "utf8"), join(HERE, "Racer.java")], s3);
  },
  pypaimon: (s3) => start(process.env.LITHIFY_PYTHON, [join(HERE, "racer.py")], s3),
};

function start(program, words, s3) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("AWS_"));
  const env = { ...Object.fromEntries(inherited), AWS_EC2_METADATA_DISABLED: "true", AWS_REGION: "us-east-1", ...s3 };
  const child = spawn(program, words, { env });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let log = "";
  child.stderr.on("data", (text) => {
    log = (log + text).slice(-20_000);
  });
  async function ask(...command) {
    child.stdin.write(`${command.join("\t")}\n`);
    const numbers = [];
    for (let line = await lines.next(); line.value !== "end"; line = await lines.next()) {
      if (line.done) throw new Error(`${program} has ended:\n${log}`);
      numbers.push(Number(line.value));
    }
    return numbers;
  }
  return {
    open: (table, delays) => ask("open", table, ...delays),
    commit: (id) => ask("commit", id),
    read: () => ask("read"),
    stop: () => child.kill(),
  };
}
