// Tells V8 to spend less on compiling, which is most of the cost of a short run. The process is ours, so no one minds.

import { setFlagsFromString } from "node:v8";

/** A V8 that has lost a flag would complain of it. */
const NEWEST_KNOWN_V8 = 14;

/** Call it before the wasm module is loaded. */
export function tuneCompiler(): void {
  const version = Number.parseInt(process.versions.v8, 10);
  if (version > NEWEST_KNOWN_V8 || "bun" in process.versions || "deno" in process.versions) return;
  // Changed flags void the compiled code that Node ships for its own modules, so Web Crypto is loaded first.
  void crypto;
  // LLVM has unrolled what gains by it.
  setFlagsFromString("--no-wasm-loop-unrolling");
  if (version > 11) return;
  // With a lower budget, large functions that hardly run are optimised too.
  setFlagsFromString("--wasm-tiering-budget=60000000");
  setFlagsFromString("--wasm-lazy-validation");
}
