// Runs one workload: every contender in turn, then the check that all gave the same rows.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fail, say } from "../scripts/lib/run.js";
import { CONTENDERS, liveBytes, wheelCost } from "./contenders.js";
import { lineitemFile } from "./lineitem.js";
import { costOf, LITHIFY, median, medianCost, ORACLE, output, peer } from "./programs.js";
import { cachedTable } from "./tables.js";

/**
 * @typedef {import("./programs.js").Cost} Cost
 * @typedef {object} Outcome
 * @property {Record<string, Cost & { outputBytes?: number, requests?: number }>} figures by contender
 * @property {number} [inputBytes]
 * @property {Record<string, Record<string, number>>} [scans] by contender and reader, its time on lithify's output over that on Java's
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
  if (workload.copies) return planning(table, repeats, workload.contenders);
  const scratch = mkdtempSync(join(tmpdir(), "lithify-bench-"));
  const remove = () => rmSync(scratch, { recursive: true, force: true });
  process.once("exit", remove);
  const names = workload.contenders.filter((name) => only?.includes(name) ?? true);
  const results = names.filter((name) => name !== "floor").map((name) => join(scratch, name));
  const rows = workload.written ? lineitemFile(workload.written, table, scratch) : "";
  /** @type {Outcome} */
  const outcome = { figures: {}, inputBytes: liveBytes(table) };
  // In rounds, so that a machine whose speed drifts slows all alike.
  const rounds = Array.from({ length: repeats }, (_, round) => {
    say(`${workload.name}: round ${round + 1} of ${repeats}`);
    const trial = { table, rows, isLast: round + 1 === repeats, warmUps: workload.warmUps ?? 3, native };
    return Object.assign({}, ...names.map((name) => CONTENDERS[name]?.({ ...trial, result: join(scratch, name) })));
  });
  for (const [name, last] of Object.entries(rounds.at(-1))) {
    outcome.figures[name] = { ...last, ...medianCost(rounds.map((round) => round[name])) };
  }
  // Without a peer's result, the others are held to the table as it was.
  const model = workload.written ? "duckdb-write" : "java";
  ensureSameRows(workload.name, names.includes(model) ? join(scratch, model) : table, results);
  if (workload.name === "dedup" && names.includes("java")) {
    const ours = names.filter((name) => ["wasm", "wasm-capped"].includes(name));
    outcome.scans = Object.fromEntries(ours.map((name) => [name, scans(join(scratch, name), join(scratch, "java"))]));
  }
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

/** @type {(table: string, repeats: number, contenders: string[]) => Outcome} */
function planning(table, repeats, contenders) {
  const listing = (/** @type {number} */ runs) => [ORACLE, "time-listings", table, "--runs", `${runs}`];
  const timed = (/** @type {string[]} */ command) => medianCost(Array.from({ length: repeats }, () => costOf(command)));
  const wasm = timed([...LITHIFY, "plan", table]);
  if (!contenders.includes("java")) return { figures: { wasm } };
  const listings = JSON.parse(output(listing(2 + repeats))).slice(2);
  const { files } = JSON.parse(output([...LITHIFY, "info", table, "--json"]));
  if (files !== listings[0].files) fail(`Java lists ${listings[0].files} files, and lithify ${files}`);
  const warm = medianCost(listings);
  const inPython = ["plan", "load", "commit"].map((job) => {
    return [`python-${job}`, medianCost(Array.from({ length: repeats }, () => wheelCost(job, table)))];
  });
  return {
    figures: {
      wasm,
      "wasm-idle": timed([process.execPath, "--eval", "0"]),
      ...Object.fromEntries(inPython),
      "java-warm": warm,
      "java-cold": timed(listing(1)),
    },
  };
}
