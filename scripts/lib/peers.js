// Installs the programs that test suites run beside lithify.

import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CACHE, ROOT, run, say } from "./run.js";

/**
 * @param {string} list of requirements
 * @param {string} name of the folder in the cache
 * @returns {string} a Python that has them
 */
export function peerPython(list = "tests/interop/requirements.txt", name = "python") {
  const [folder, requirements] = [join(CACHE, name), join(ROOT, list)];
  const [python, installed] = [join(folder, "bin/python"), join(folder, "installed.txt")];
  if (!existsSync(installed) || !readFileSync(installed).equals(readFileSync(requirements))) {
    say(`installing ${list} in ${folder} (once)`);
    rmSync(folder, { recursive: true, force: true });
    run(["python3", "-m", "venv", folder], { aside: true });
    run([python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-r", requirements], {
      aside: true,
    });
    writeFileSync(installed, readFileSync(requirements));
  }
  return python;
}

/**
 * Installs the tools that a suite lists in a package.json of its own.
 * @param {string} suite
 */
export function suiteTools(suite) {
  const folder = join(ROOT, "tests", suite);
  const [lock, installed] = [join(folder, "package-lock.json"), join(folder, "node_modules/installed.json")];
  if (!existsSync(lock) || (existsSync(installed) && readFileSync(installed).equals(readFileSync(lock)))) return;
  say(`installing the tools of tests/${suite} (once)`);
  run(["npm", "ci", "--include=dev", "--prefix", folder], { aside: true });
  writeFileSync(installed, readFileSync(lock));
}
