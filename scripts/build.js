// `npm run build`. With `-- --quick` it skips link-time optimisation.

import { build } from "./lib/build.js";

build(process.argv.includes("--quick") ? "quick" : "release");
