// The type of `#full-build` and `#plan-build`, which package.json resolves by runtime.

import type { Build } from "./wasm.js";

export const build: Build;
