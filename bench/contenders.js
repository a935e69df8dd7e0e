// Each contender compacts a fresh copy of a table, and leaves its result to be checked.

import { cpSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { ROOT, run } from "../scripts/lib/run.js";
import { toolchain } from "../scripts/lib/toolchain.js";
import { installWheel } from "../scripts/lib/wheel.js";
import { costOf, LITHIFY, ORACLE, output, peer, python } from "./programs.js";

/**
 * @typedef {import("./programs.js").Cost} Cost
 * @typedef {Cost & { outputBytes: number, requests?: number }} Figures
 * @typedef {{ table: string, result: string, isLast: boolean, warmUps: number, native: string }} Trial
 */

export const MEMORY_CAP = "48MiB";
const WHEEL = join(ROOT, "target/bench-wheel");

/**
 * Java gives two sets of figures, so each contender names its own.
 * @type {Record<string, (trial: Trial) => Record<string, Figures>>}
 */
export const CONTENDERS = {
  wasm: (trial) => ({ wasm: withRequests(trial, wasm(trial, "--jobs", "1")) }),
  "wasm-warm": (trial) => {
    const command = [process.execPath, join(ROOT, "bench/warm.js"), trial.table, trial.result, `${trial.warmUps}`];
    return { "wasm-warm": { ...JSON.parse(output(command)), outputBytes: liveBytes(trial.result) } };
  },
  "wasm-jobs": (trial) => ({ "wasm-jobs": wasm(trial, "--jobs", "2") }),
  "wasm-capped": (trial) => {
    return { "wasm-capped": withRequests(trial, wasm(trial, "--jobs", "1", "--memory", MEMORY_CAP), MEMORY_CAP) };
  },
  native: (trial) => ({ native: onCopy(trial, () => costOf([trial.native, trial.result])) }),
  python: (trial) => ({ python: wheel(trial, 1) }),
  "python-threads": (trial) => ({ "python-threads": wheel(trial, 2) }),
  java,
  "paimon-rust": (trial) => ({ "paimon-rust": onCopy(trial, () => JSON.parse(peer("paimon-rust", trial.result))) }),
  duckdb: ({ table, result }) => ({
    duckdb: { ...JSON.parse(peer("duckdb", table, result)), outputBytes: statSync(result).size },
  }),
};

export function buildWheel() {
  installWheel(python(), "release", WHEEL);
}

/** @returns {string} the program */
export function buildNative() {
  const [env, name] = [toolchain(), "compact_by_default"];
  run(["cargo", "build", "--locked", "--release", `--example=${name}`], { env, aside: true });
  return resolve(ROOT, env.CARGO_TARGET_DIR ?? "target", "release/examples", name);
}

/** @type {(trial: Trial, threads: number) => Figures} */
function wheel(trial, threads) {
  return onCopy(trial, () => wheelCost("compact", trial.result, `${threads}`));
}

/**
 * Runs a command of wheel_jobs.py.
 * @type {(...words: string[]) => Cost}
 */
export function wheelCost(...words) {
  return JSON.parse(output([python(), join(ROOT, "bench/wheel_jobs.py"), ...words], { PYTHONPATH: WHEEL }));
}

/** @type {(trial: Trial, ...flags: string[]) => Figures} */
function wasm(trial, ...flags) {
  return onCopy(trial, () => costOf([...LITHIFY, "compact", trial.result, ...flags]));
}

/**
 * Counting has a run of its own, which is not timed.
 * @type {(trial: Trial, figures: Figures, memory?: string) => Figures}
 */
function withRequests({ table, result, isLast }, figures, memory) {
  if (!isLast) return figures;
  const copy = `${result}-counted`;
  cpSync(table, copy, { recursive: true });
  const mebibytes = memory ? [`${Number.parseInt(memory, 10)}`] : [];
  const requests = Number(output([process.execPath, join(ROOT, "bench/requests.js"), copy, ...mebibytes]));
  rmSync(copy, { recursive: true });
  return { ...figures, requests };
}

/** @type {(trial: Trial) => Record<string, Figures>} */
function java({ table, result, warmUps }) {
  rmSync(result, { recursive: true, force: true });
  const command = [ORACLE, "bench", table, "--runs", `${warmUps + 1}`, "--keep", result];
  const [{ cold, warm, peakRssBytes }, outputBytes] = [JSON.parse(output(command)), liveBytes(result)];
  return { "java-warm": { ...warm.at(-1), peakRssBytes, outputBytes }, "java-cold": { ...cold, outputBytes } };
}

/** @type {(trial: Trial, compact: () => Cost) => Figures} */
function onCopy({ table, result }, compact) {
  rmSync(result, { recursive: true, force: true });
  cpSync(table, result, { recursive: true });
  return { ...compact(), outputBytes: liveBytes(result) };
}

/** @type {(table: string) => number} */
export function liveBytes(table) {
  return JSON.parse(output([...LITHIFY, "info", table, "--json"])).bytes;
}
