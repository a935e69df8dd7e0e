// Runs a Java peer that answers in lines, with the jars that its pom.xml names.

import { execFileSync, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { ROOT, scratch } from "./tables.js";

/** These runs are too short for a second compiler or a parallel collector to pay. */
const QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];

/** `source` is a Java file, relative to the checkout. `nextLine` fails with the end of the log once the JVM has ended. */
export function startJvm(source, { flags, operands = [], cwd }) {
  const file = join(ROOT, source);
  const words = [...QUICK_START, ...flags, "-cp", classPathOf(dirname(file)), file, ...operands];
  const child = spawn("java", words, { cwd, env: { ...process.env, LC_ALL: "C.UTF-8" } });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let log = "";
  child.stderr.on("data", (text) => {
    log = (log + text).slice(-20_000);
  });
  async function nextLine() {
    const { value, done } = await lines.next();
    if (done) throw new Error(`${source} has ended:\n${log}`);
    return value;
  }
  return { child, nextLine };
}

function classPathOf(folder) {
  const list = join(scratch(), "classpath");
  const goal = ["dependency:build-classpath", `-Dmdep.outputFile=${list}`];
  execFileSync("mvn", ["-B", "-q", "-f", join(folder, "pom.xml"), ...goal], { encoding: "utf8" });
  return readFileSync(list, "utf8");
}
