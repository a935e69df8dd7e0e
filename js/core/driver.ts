// Runs operations in the full build of the core.

import { build } from "#full-build";
import { driverOf } from "./stepping.js";
import { Core } from "./wasm.js";

export const core = new Core(build);
export const { run, drive } = driverOf(core);
