// `npm run test:python`: pytest, on the installed wheel and outside the checkout. Further words go to pytest.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "./lib/build.js";
import { peerPython, suiteTools } from "./lib/peers.js";
import { ROOT, run } from "./lib/run.js";
import { installWheel } from "./lib/wheel.js";

// The servers' helpers use the npm package.
build();
suiteTools("python");
const python = peerPython("tests/python/requirements.txt", "python-tests");
const folder = mkdtempSync(join(tmpdir(), "lithify-python-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
const installed = join(folder, "installed");
installWheel(python, "dev", installed);
const pytest = [python, "-m", "pytest", "-q", `--basetemp=${join(folder, "tests")}`, join(ROOT, "tests/python")];
run([...pytest, ...process.argv.slice(2)], { env: { ...process.env, PYTHONPATH: installed }, cwd: folder });
