// Runs other programs for the scripts beside this folder.

import { spawnSync } from "node:child_process";
import { homedir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** Downloaded tools, shared by all checkouts. */
export const CACHE =
  process.env.LITHIFY_CACHE || join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "lithify");

/** @param {string} message */
export function say(message) {
  process.stderr.write(`lithify: ${message}\n`);
}

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  say(message);
  process.exit(1);
}

/**
 * Ends the script if the program fails. With `aside` its output goes to stderr, which keeps stdout for results.
 * @param {string[]} command
 * @param {{ env?: NodeJS.ProcessEnv, aside?: boolean, cwd?: string }} [options]
 */
export function run([program = "", ...words], { env = process.env, aside = false, cwd = ROOT } = {}) {
  const shell = process.platform === "win32" && program === "npm";
  const { status, error } = spawnSync(program, words, { cwd, env, shell, stdio: [0, aside ? 2 : 1, 2] });
  if (status !== 0) fail(`${[program, ...words].slice(0, 4).join(" ")} failed${error ? `: ${error.message}` : ""}`);
}

/**
 * What the program prints, or `undefined` if it is missing or fails.
 * @param {string[]} command
 * @param {NodeJS.ProcessEnv} [env]
 * @returns {string | undefined}
 */
export function probe([program = "", ...words], env = process.env) {
  const { status, stdout } = spawnSync(program, words, { cwd: ROOT, env, encoding: "utf8", timeout: 180_000 });
  return status === 0 ? stdout.trim() : undefined;
}

/**
 * The command for a tool among the development dependencies.
 * @param {string} path within node_modules
 * @returns {string[]}
 */
export function nodeTool(path) {
  return [process.execPath, join(ROOT, "node_modules", path)];
}
