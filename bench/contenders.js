// Each contender compacts fresh copies of a table, and leaves its last result to be checked.

import { cpSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { ROOT, run } from "../scripts/lib/run.js";
import { toolchain } from "../scripts/lib/toolchain.js";
import { costOf, LITHIFY, medianCost, ORACLE, output, peer } from "./programs.js";

/**
 * @typedef {import("./programs.js").Cost} Cost
 * @typedef {Cost & { outputBytes: number, requests?: number }} Figures
 * @typedef {{ table: string, result: string, repeats: number, warmUps: number, native: string }} Trial
 */

export const MEMORY_CAP = "48MiB";

/**
 * Java gives two sets of figures, so each contender names its own.
 * @type {Record<string, (trial: Trial) => Record<string, Figures>>}
 */
export const CONTENDERS = {
  wasm: (trial) => ({ wasm: withRequests(trial, wasm(trial, "--jobs", "1")) }),
  "wasm-jobs": (trial) => ({ "wasm-jobs": wasm(trial, "--jobs", "2") }),
  "wasm-capped": (trial) => {
    return { "wasm-capped": withRequests(trial, wasm(trial, "--jobs", "1", "--memory", MEMORY_CAP), MEMORY_CAP) };
  },
  native: (trial) => ({ native: onCopies(trial, () => costOf([trial.native, trial.result])) }),
  java,
  "paimon-rust": (trial) => ({ "paimon-rust": onCopies(trial, () => JSON.parse(peer("paimon-rust", trial.result))) }),
  duckdb: ({ table, result, repeats }) => {
    const costs = Array.from({ length: repeats }, () => JSON.parse(peer("duckdb", table, result)));
    return { duckdb: { ...medianCost(costs), outputBytes: statSync(result).size } };
  },
};

/**
 * @param {string} profile
 * @returns {string} the program
 */
export function buildNative(profile) {
  const [env, name] = [toolchain(), "compact_by_default"];
  run(["cargo", "build", "--locked", `--profile=${profile}`, `--example=${name}`], { env, aside: true });
  return resolve(ROOT, env.CARGO_TARGET_DIR ?? "target", profile, "examples", name);
}

/** @type {(trial: Trial, ...flags: string[]) => Figures} */
function wasm(trial, ...flags) {
  return onCopies(trial, () => costOf([...LITHIFY, "compact", trial.result, ...flags]));
}

/**
 * Counting has a run of its own, which is not timed.
 * @type {(trial: Trial, figures: Figures, memory?: string) => Figures}
 */
function withRequests({ table, result }, figures, memory) {
  const copy = `${result}-counted`;
  cpSync(table, copy, { recursive: true });
  const mebibytes = memory ? [`${Number.parseInt(memory, 10)}`] : [];
  const requests = Number(output([process.execPath, join(ROOT, "bench/requests.js"), copy, ...mebibytes]));
  rmSync(copy, { recursive: true });
  return { ...figures, requests };
}

/** @type {(trial: Trial) => Record<string, Figures>} */
function java({ table, result, repeats, warmUps }) {
  const first = JSON.parse(output([ORACLE, "bench", table, "--runs", `${warmUps + repeats}`, "--keep", result]));
  const warm = first.warm
    .slice(-repeats)
    .map((/** @type {Cost} */ cost) => ({ ...cost, peakRssBytes: first.peakRssBytes }));
  const outputBytes = liveBytes(result);
  return { "java-warm": { ...medianCost(warm), outputBytes }, "java-cold": { ...first.cold, outputBytes } };
}

/** @type {(trial: Trial, compact: () => Cost) => Figures} */
function onCopies({ table, result, repeats }, compact) {
  const costs = Array.from({ length: repeats }, () => {
    rmSync(result, { recursive: true, force: true });
    cpSync(table, result, { recursive: true });
    return compact();
  });
  return { ...medianCost(costs), outputBytes: liveBytes(result) };
}

/** @type {(table: string) => number} */
export function liveBytes(table) {
  return JSON.parse(output([...LITHIFY, "info", table, "--json"])).bytes;
}
