// `node bench/against.js CHECKOUT [WORKLOAD…]`: this build's CPU time beside that of another built checkout.

import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fail } from "../scripts/lib/run.js";
import { costOf, LITHIFY, median } from "./programs.js";
import { markdownTable } from "./report.js";
import { cachedTable } from "./tables.js";
import { WORKLOADS } from "./workloads.js";

const PAIRS = 15;
const USUAL_WORKLOADS = ["dedup", "aggregate", "small"];

const [checkout, ...names] = process.argv.slice(2);
if (!checkout) fail("usage: node bench/against.js CHECKOUT [WORKLOAD…]");
const other = [process.execPath, resolve(checkout ?? "", "dist/cli/main.js")];
const rows = (names.length > 0 ? names : USUAL_WORKLOADS).map(compare);
console.log(markdownTable([["Workload", "This build", "The other", "Ratio"], ...rows]));

/**
 * The builds take turns, so that a machine whose speed drifts slows both alike.
 * @param {string} name of a workload
 * @returns {string[]}
 */
function compare(name) {
  const table = cachedTable(WORKLOADS.find((workload) => workload.name === name) ?? fail(`"${name}" is not known`));
  const pairs = Array.from({ length: PAIRS }, () => ({ ours: cpuMs(LITHIFY, table), theirs: cpuMs(other, table) }));
  const seconds = (/** @type {"ours" | "theirs"} */ side) =>
    `${(median(pairs.map((pair) => pair[side])) / 1000).toFixed(2)} s`;
  return [name, seconds("ours"), seconds("theirs"), median(pairs.map(({ ours, theirs }) => ours / theirs)).toFixed(2)];
}

/**
 * @param {string[]} lithify a command
 * @param {string} table of which a copy is compacted
 * @returns {number}
 */
function cpuMs(lithify, table) {
  const copy = mkdtempSync(join(tmpdir(), "lithify-bench-"));
  try {
    cpSync(table, copy, { recursive: true });
    return costOf([...lithify, "compact", copy, "--jobs", "1"]).cpuMs;
  } finally {
    rmSync(copy, { recursive: true });
  }
}
