// The programs that the benchmark runs, and how it runs them.

import { spawnSync } from "node:child_process";
import { basename, join } from "node:path";
import { peerPython } from "../scripts/lib/peers.js";
import { fail, ROOT } from "../scripts/lib/run.js";

/** @typedef {{ wallMs: number, cpuMs: number, peakRssBytes: number }} Cost */

/** With this variable, Node parses certificates for 60 ms before it runs anything. */
const PLAIN_NODE = { NODE_EXTRA_CA_CERTS: undefined };

export const ORACLE = join(ROOT, "tests/oracle/oracle");
export const LITHIFY = [process.execPath, join(ROOT, "dist/cli/main.js")];

/**
 * @param {string[]} command
 * @param {NodeJS.ProcessEnv} [env]
 * @returns {string} what it printed
 */
export function output([program = "", ...words], env = {}) {
  const { status, stdout } = spawnSync(program, words, {
    encoding: "utf8",
    env: { ...process.env, ...env },
    maxBuffer: 100 << 20,
    stdio: ["ignore", "pipe", 2],
  });
  if (status !== 0) fail(`${basename(program)} ${words.join(" ")} failed`);
  return stdout;
}

/**
 * @param {string[]} command
 * @returns {Cost} of the whole process, with all its threads
 */
export function costOf(command) {
  return JSON.parse(output([python(), "-S", join(ROOT, "bench/usage.py"), ...command], PLAIN_NODE));
}

/**
 * Runs a command of peers.py.
 * @param {string[]} words
 * @returns {string} JSON
 */
export function peer(...words) {
  return output([python(), join(ROOT, "bench/peers.py"), ...words]);
}

/**
 * Of an even number of values, the upper of the middle two.
 * @param {number[]} values
 * @returns {number}
 */
export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

/**
 * @param {Cost[]} costs
 * @returns {Cost}
 */
export function medianCost(costs) {
  const of = (/** @type {keyof Cost} */ part) => median(costs.map((cost) => cost[part]));
  return { wallMs: of("wallMs"), cpuMs: of("cpuMs"), peakRssBytes: of("peakRssBytes") };
}

/** @returns {string} */
export function python() {
  return process.env.LITHIFY_PYTHON || peerPython("bench/requirements.txt", "python-bench");
}
