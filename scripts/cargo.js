// `npm run cargo -- ARGS`: cargo, from the toolchain that the build uses.

import { run } from "./lib/run.js";
import { toolchain } from "./lib/toolchain.js";

run(["cargo", ...process.argv.slice(2)], { env: toolchain() });
