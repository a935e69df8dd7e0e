// `npm run types`: writes `js/generated.ts` from the core's types.

import { run } from "./lib/run.js";
import { toolchain } from "./lib/toolchain.js";

run(["cargo", "test", "--locked", "--lib", "typescript"], { env: { ...toolchain(), LITHIFY_UPDATE_TYPES: "1" } });
