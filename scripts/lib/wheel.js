// Builds the Python package as `pip install .` does, into a folder of its own.

import { rmSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { ROOT, run } from "./run.js";
import { toolchain } from "./toolchain.js";

/**
 * @param {string} python one that has maturin
 * @param {"dev" | "release"} profile
 * @param {string} folder which is replaced
 */
export function installWheel(python, profile, folder) {
  const tools = toolchain();
  const env = { ...tools, PATH: dirname(python) + delimiter + tools.PATH, MATURIN_PEP517_ARGS: `--profile ${profile}` };
  const flags = ["--quiet", "--disable-pip-version-check", "--no-build-isolation", "--no-deps", `--target=${folder}`];
  rmSync(folder, { recursive: true, force: true });
  run([python, "-m", "pip", "install", ...flags, ROOT], { env, aside: true });
}
