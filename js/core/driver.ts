// Runs operations in the full build of the core.

import { build } from "#full-build";
import { driverOf } from "./stepping.js";

export const { run, drive } = driverOf(build);
