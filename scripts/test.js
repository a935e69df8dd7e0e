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
const peers = suite === "interop" ? { LITHIFY_PYTHON: peerPython() } : {};
// No SDK in a test may ask this machine's metadata service for keys.
const env = { ...process.env, ...peers, AWS_EC2_METADATA_DISABLED: "true" };
const files = readdirSync(join(ROOT, "tests", suite)).filter((name) => name.endsWith(".test.js"));
run([process.execPath, "--test", "--test-reporter=spec", ...files.map((name) => join("tests", suite, name))], { env });
