// V8 in Node 20 aborts if it must undo a function's optimisation while that is inside an inlined call to wasm which
// returns an object. That happens by chance in a long run; here it is forced.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { ROOT } from "../support/tables.js";

const PROGRAM = `
  import { build } from "#full-build";
  const { begin } = build.instantiate(await WebAssembly.compile(await build.source()));
  let duringStep = () => {};
  // The first step reads its arguments, and so calls back into JavaScript.
  const job = () => begin("info", "{}", { get options() { duringStep(); return "{}"; } }, new Uint8Array(16));
  const { step } = job();
  %PrepareFunctionForOptimization(step);
  for (let run = 0; run < 3; run++) job().step(0);
  %OptimizeFunctionOnNextCall(step);
  job().step(0);
  duringStep = () => %DeoptimizeFunction(step);
  console.log(job().step(0).state);
`;

test("the process survives when a step is deoptimised while it runs", () => {
  const words = ["--allow-natives-syntax", "--input-type=module", "--eval", PROGRAM];
  const { signal, stdout } = spawnSync(process.execPath, words, { cwd: ROOT, encoding: "utf8" });
  assert.deepEqual([signal, stdout], [null, "blocked\n"]);
});
