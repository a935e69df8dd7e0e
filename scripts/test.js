// `npm test` and `npm run test:SUITE`.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { build } from "./lib/build.js";
import { peerPython, suiteTools } from "./lib/peers.js";
import { ROOT, run } from "./lib/run.js";
import { toolchain } from "./lib/toolchain.js";

const suite = process.argv[2] ?? "js";
build();
suiteTools(suite);
if (suite === "js") run(["cargo", "test", "--locked"], { env: toolchain() });
const env = suite === "interop" ? { ...process.env, LITHIFY_PYTHON: peerPython() } : process.env;
const files = readdirSync(join(ROOT, "tests", suite)).filter((name) => name.endsWith(".test.js"));
run([process.execPath, "--test", "--test-reporter=spec", ...files.map((name) => join("tests", suite, name))], { env });
