// `npm run types`: writes `js/generated.ts` and `python/lithify/results.py` from the core's types.

import { writeFileSync } from "node:fs";
import { pythonResults, RESULTS_FILE } from "./lib/python-types.js";
import { run } from "./lib/run.js";
import { toolchain } from "./lib/toolchain.js";

run(["cargo", "test", "--locked", "--lib", "typescript"], { env: { ...toolchain(), LITHIFY_UPDATE_TYPES: "1" } });
writeFileSync(RESULTS_FILE, pythonResults());
