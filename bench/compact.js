// `npm run bench`: lithify beside Java Paimon, paimon-rust and DuckDB, on the same tables in one run.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { fail, ROOT, say } from "../scripts/lib/run.js";
import { chart } from "./chart.js";
import { buildNative, buildWheel, CONTENDERS } from "./contenders.js";
import { measure } from "./measure.js";
import { figuresTable, targetsTable, withFigures } from "./report.js";
import { cachedTable } from "./tables.js";
import { WORKLOADS } from "./workloads.js";

const USAGE = `usage: npm run bench -- [WORKLOAD…] [--repeats N] [--only CONTENDER,…] [--print | --write] [--prepare]
Workloads: ${WORKLOADS.map(({ name }) => name).join(", ")}
Contenders: ${Object.keys(CONTENDERS).join(", ")}`;

const { workloads, only, repeats, flags } = readArguments();
const running = workloads.flatMap(({ contenders }) => contenders).filter((name) => only?.includes(name) ?? true);
const native = running.includes("native") ? buildNative() : "";
if (running.some((name) => name.startsWith("python"))) buildWheel();
workloads.forEach(cachedTable);
if (flags.prepare) process.exit();

/** @type {import("./targets.js").Outcomes} */
const outcomes = {};
for (const workload of workloads) {
  const outcome = measure(workload, { repeats, only, native });
  outcomes[workload.name] = outcome;
  console.log(`${workload.name}\n\n${figuresTable(outcome)}\n`);
}
console.log(targetsTable(outcomes));
if (flags.write || !(flags.print || only)) rewriteDocs();

function rewriteDocs() {
  const page = join(ROOT, "docs/performance.md");
  writeFileSync(page, withFigures(readFileSync(page, "utf8"), outcomes, `Each figure is the median of ${repeats}.`));
  const { dedup, aggregate } = outcomes;
  if (dedup && aggregate) {
    const drawing = chart([
      ["Deduplicate", dedup],
      ["Aggregate", aggregate],
    ]);
    writeFileSync(join(ROOT, "docs/performance.svg"), drawing);
  }
  say("the figures are in docs/performance.md");
}

function readArguments() {
  const [text, flag] = /** @type {const} */ ([{ type: "string" }, { type: "boolean" }]);
  const options = { repeats: text, only: text, print: flag, write: flag, prepare: flag };
  try {
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const [only, repeats] = [values.only?.split(","), Number(values.repeats ?? 3)];
    const unknown =
      positionals.find((word) => !WORKLOADS.some(({ name }) => name === word)) ??
      only?.find((name) => !Object.hasOwn(CONTENDERS, name));
    if (unknown !== undefined) throw new Error(`"${unknown}" is not known`);
    if (!(Number.isInteger(repeats) && repeats > 0)) throw new Error("--repeats takes a number above 0");
    const workloads = WORKLOADS.filter(({ name }) => positionals.length === 0 || positionals.includes(name));
    return { workloads, only, repeats, flags: values };
  } catch (error) {
    return fail(`${error instanceof Error ? error.message : error}\n${USAGE}`);
  }
}
