// Runs Binaryen over a linked wasm module.

import { nodeTool, run } from "./run.js";

const FEATURES = ["simd", "bulk-memory", "sign-ext", "reference-types", "multivalue", "nontrapping-float-to-int"];

/** @param {string} path of a module, which is replaced */
export function shrink(path) {
  const features = FEATURES.map((feature) => `--enable-${feature}`);
  const names = process.env.LITHIFY_KEEP_NAMES ? ["--debuginfo"] : [];
  run([...nodeTool("binaryen/bin/wasm-opt"), ...features, "-Oz", ...names, path, "-o", path], { aside: true });
}
