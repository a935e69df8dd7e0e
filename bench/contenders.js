// Each contender compacts a fresh copy of a table or writes to one, and leaves its result to be checked.

import { cpSync, readdirSync, rmSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { ROOT, run } from "../scripts/lib/run.js";
import { toolchain } from "../scripts/lib/toolchain.js";
import { installWheel } from "../scripts/lib/wheel.js";
import { costOf, LITHIFY, ORACLE, output, peer, python } from "./programs.js";

/**
 * @typedef {import("./programs.js").Cost} Cost
 * @typedef {Cost & { outputBytes: number, requests?: number }} Figures
 * @typedef {{ table: string, result: string, isLast: boolean, warmUps: number, native: string, rows: string }} Trial
 */

export const MEMORY_CAP = "48MiB";
/** The most that a Worker has room for, as `tests/interop/memory.test.js` shows. */
export const WORKER_CAP = "64MiB";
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
  "wasm-capped": (trial) => ({ "wasm-capped": capped(trial, MEMORY_CAP) }),
  "wasm-worker": (trial) => ({ "wasm-worker": capped(trial, WORKER_CAP) }),
  native: (trial) => ({
    native: onCopy(trial, () => costOf([join(trial.native, "compact_by_default"), trial.result])),
  }),
  python: (trial) => ({ python: wheel(trial, 1) }),
  "python-threads": (trial) => ({ "python-threads": wheel(trial, 2) }),
  floor,
  java,
  "paimon-rust": (trial) => ({ "paimon-rust": onCopy(trial, () => JSON.parse(peer("paimon-rust", trial.result))) }),
  duckdb: ({ table, result }) => ({
    duckdb: { ...JSON.parse(peer("duckdb", table, result)), outputBytes: statSync(result).size },
  }),
  "wasm-write": (trial) => ({
    "wasm-write": onCopy(trial, () => costOf([...LITHIFY, "write", trial.result, trial.rows, "--spaces", "keep"])),
  }),
  "python-write": (trial) => ({ "python-write": onCopy(trial, () => wheelCost("write", trial.result, trial.rows)) }),
  "duckdb-write": ({ table, rows, result }) => ({
    "duckdb-write": { ...JSON.parse(peer("duckdb-write", table, rows, result)), outputBytes: statSync(result).size },
  }),
};

export function buildWheel() {
  installWheel(python(), "release", WHEEL);
}

/** @returns {string} the folder of the native programs */
export function buildNative() {
  const env = toolchain();
  run(["cargo", "build", "--locked", "--release", "--example=compact_by_default", "--example=floor"], {
    env,
    aside: true,
  });
  return resolve(ROOT, env.CARGO_TARGET_DIR ?? "target", "release/examples");
}

/**
 * It takes its output's pages from the contender `native`, which runs before it.
 * @type {(trial: Trial) => Record<string, Figures>}
 */
function floor({ table, result, native }) {
  const compacted = join(dirname(result), "native");
  const filesOf = (/** @type {string} */ folder) => readdirSync(join(folder, "bucket-0"));
  const inputs = filesOf(table);
  const outputs = filesOf(compacted).filter((name) => !inputs.includes(name));
  const paths = (/** @type {string[]} */ names) => names.map((name) => join(compacted, "bucket-0", name));
  const millis = Number(output([join(native, "floor"), ...paths(inputs), "--", ...paths(outputs)]));
  return { floor: { wallMs: millis, cpuMs: millis, peakRssBytes: 0, outputBytes: 0 } };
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

/** @type {(trial: Trial, memory: string) => Figures} */
function capped(trial, memory) {
  return withRequests(trial, wasm(trial, "--jobs", "1", "--memory", memory), memory);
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
