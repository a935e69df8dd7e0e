// `node bench/memory.js [WORKLOAD…]`: what a compaction holds under a budget of 64 MiB. It fails above 96 MiB.

import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ROOT } from "../scripts/lib/run.js";
import { cachedTable } from "./tables.js";
import { WORKLOADS } from "./workloads.js";

const names = process.argv.slice(2);
const mebibytes = (/** @type {number} */ bytes) => `${(bytes / (1 << 20)).toFixed(1)} MiB`;

for (const workload of WORKLOADS.filter(({ name, copies }) => (names.length ? names.includes(name) : !copies))) {
  const copy = mkdtempSync(join(tmpdir(), "lithify-bench-"));
  try {
    cpSync(cachedTable(workload), copy, { recursive: true });
    const printed = execFileSync(process.execPath, ["--expose-gc", join(ROOT, "bench/capped.js"), copy]);
    const { wasmBytes, bufferBytes, spills } = JSON.parse(`${printed}`);
    console.log(`${workload.name}: wasm ${mebibytes(wasmBytes)}, buffers ${mebibytes(bufferBytes)}, ${spills} spills`);
    if (wasmBytes + bufferBytes >= 96 << 20) process.exitCode = 1;
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}
