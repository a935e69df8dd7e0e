// One JVM that runs the oracle's commands.

import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { ROOT, scratch } from "./tables.js";

/** `version` is an earlier release of Paimon, and `variables` are added to the environment. */
export function startOracle({ timeZone = "UTC", version = "", variables = {} } = {}) {
  // The quick compiler alone: these runs are too short for the other to pay.
  const flags = process.env.ORACLE_JAVA_OPTS ?? "-XX:TieredStopAtLevel=1";
  const env = {
    ...process.env,
    ...variables,
    ORACLE_JAVA_OPTS: `${flags} -Duser.timezone=${timeZone}`,
    PAIMON_VERSION: version,
  };
  const child = spawn(join(ROOT, "tests/oracle/oracle"), ["serve"], { env, stdio: ["pipe", "pipe", "inherit"] });
  const answers = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const text = async (...words) => {
    child.stdin.write(`${JSON.stringify(words.map(String))}\n`);
    const { value, done } = await answers.next();
    if (done) throw new Error("the oracle has ended");
    const { output, error } = JSON.parse(value);
    if (error) throw new Error(`Java's ${words[0]} failed: ${error}`);
    return output;
  };
  const lines = async (...words) =>
    (await text(...words)).split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
  return {
    text,
    lines,
    json: async (...words) => (await lines(...words))[0],
    async build(scenario, table = join(scratch(), "table")) {
      const file = join(scratch(), "scenario.json");
      writeFileSync(file, JSON.stringify(scenario));
      await text("build", file, table);
      return table;
    },
    async play(table, step) {
      const file = join(scratch(), "step.json");
      writeFileSync(file, JSON.stringify(step));
      await text("play", table, file);
    },
    async write(table, jsonLines) {
      const file = join(scratch(), "rows.jsonl");
      writeFileSync(file, jsonLines);
      await text("write", table, file);
    },
    stop: () => child.stdin.end(),
  };
}
