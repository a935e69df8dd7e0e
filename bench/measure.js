// Runs one workload: every contender in turn, then the check that all gave the same rows.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fail, say } from "../scripts/lib/run.js";
import { CONTENDERS, liveBytes, wheelCost } from "./contenders.js";
import { costOf, LITHIFY, median, medianCost, ORACLE, output, peer } from "./programs.js";
import { cachedTable } from "./tables.js";

/**
 * @typedef {import("./programs.js").Cost} Cost
 * @typedef {object} Outcome
 * @property {Record<string, Cost & { outputBytes?: number, requests?: number }>} figures by contender
 * @property {number} [inputBytes]
 * @property {Record<string, number>} [scans] by reader, its time on lithify's output over that on Java's
 * @typedef {{ repeats: number, only: string[] | undefined, native: string }} Settings
 */

const SCANS = 21;

/**
 * @param {import("./workloads.js").Workload} workload
 * @param {Settings} settings
 * @returns {Outcome}
 */
export function measure(workload, { repeats: asked, only, native }) {
  const [table, repeats] = [cachedTable(workload), Math.min(asked, workload.mostRepeats ?? asked)];
  if (workload.copies) return planning(table, repeats);
  const scratch = mkdtempSync(join(tmpdir(), "lithify-bench-"));
  const remove = () => rmSync(scratch, { recursive: true, force: true });
  process.once("exit", remove);
  const names = workload.contenders.filter((name) => only?.includes(name) ?? true);
  const results = names.map((name) => join(scratch, name));
  /** @type {Outcome} */
  const outcome = { figures: {}, inputBytes: liveBytes(table) };
  // In rounds, so that a machine whose speed drifts slows all alike.
  const rounds = Array.from({ length: repeats }, (_, round) => {
    say(`${workload.name}: round ${round + 1} of ${repeats}`);
    const trial = { table, isLast: round + 1 === repeats, warmUps: workload.warmUps ?? 3, native };
    return Object.assign({}, ...names.map((name) => CONTENDERS[name]?.({ ...trial, result: join(scratch, name) })));
  });
  for (const [name, last] of Object.entries(rounds.at(-1))) {
    outcome.figures[name] = { ...last, ...medianCost(rounds.map((round) => round[name])) };
  }
  // Without Java's result, the others are held to the table as it was.
  ensureSameRows(workload.name, names.includes("java") ? join(scratch, "java") : table, results);
  if (workload.name === "dedup" && names.includes("wasm") && names.includes("java"))
    outcome.scans = scans(join(scratch, "wasm"), join(scratch, "java"));
  process.off("exit", remove);
  remove();
  return outcome;
}

/** @type {(workload: string, model: string, results: string[]) => void} */
function ensureSameRows(workload, model, results) {
  const others = results.filter((result) => result !== model);
  const [expected, ...digests] = JSON.parse(peer("digests", model, ...others));
  for (const [index, result] of others.entries()) {
    const parts = ["rows", result.endsWith("duckdb") ? "rounded" : "exact"];
    if (parts.some((part) => digests[index][part] !== expected[part])) fail(`${workload}: ${result} has other rows`);
  }
}

/** @type {(ours: string, javas: string) => Record<string, number>} */
function scans(ours, javas) {
  const ratio = (/** @type {string} */ text) => {
    /** @type {[number[], number[]]} */
    const [first, second] = JSON.parse(text);
    return median(first.map((millis, turn) => millis / (second[turn] ?? Number.NaN)));
  };
  return {
    Java: ratio(output([ORACLE, "time-scans", ours, javas, "--runs", `${SCANS}`])),
    DuckDB: ratio(peer("scans", `${SCANS}`, ours, javas)),
  };
}

/** @type {(table: string, repeats: number) => Outcome} */
function planning(table, repeats) {
  const listing = (/** @type {number} */ runs) => [ORACLE, "time-listings", table, "--runs", `${runs}`];
  const timed = (/** @type {string[]} */ command) => medianCost(Array.from({ length: repeats }, () => costOf(command)));
  const listings = JSON.parse(output(listing(2 + repeats))).slice(2);
  const { files } = JSON.parse(output([...LITHIFY, "info", table, "--json"]));
  if (files !== listings[0].files) fail(`Java lists ${listings[0].files} files, and lithify ${files}`);
  const warm = medianCost(listings);
  const inPython = ["plan", "load", "commit"].map((job) => {
    return [`python-${job}`, medianCost(Array.from({ length: repeats }, () => wheelCost(job, table)))];
  });
  return {
    figures: {
      wasm: timed([...LITHIFY, "plan", table]),
      ...Object.fromEntries(inPython),
      "java-warm": warm,
      "java-cold": timed(listing(1)),
    },
  };
}
