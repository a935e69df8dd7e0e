// `node --expose-gc bench/capped.js TABLE`: compacts a table within 64 MiB, and prints the most that it held.

import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";

/** Collecting takes time, so buffers are counted only once they may have set a record. */
const SLACK_BYTES = 2 << 20;

/** @type {WebAssembly.Memory[]} */
const memories = [];
WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct(target, [module, imports]) {
    const instance = new target(module, imports);
    memories.push(/** @type {WebAssembly.Memory} */ (instance.exports.memory));
    return instance;
  },
});

const peak = { wasmBytes: 0, bufferBytes: 0, spills: 0 };
const store = fsStore(process.argv[2] ?? "");

function sample() {
  if (process.memoryUsage().arrayBuffers < peak.bufferBytes + SLACK_BYTES) return;
  // The second collection waits for the first to free its buffers.
  for (let round = 0; round < 2; round++) /** @type {() => void} */ (globalThis.gc)();
  peak.bufferBytes = Math.max(peak.bufferBytes, process.memoryUsage().arrayBuffers);
}

const table = await openTable({
  ...store,
  get: (path, range) => store.get(path, range).finally(sample),
  delete(path) {
    if (path.includes("/spill-")) peak.spills++;
    return store.delete(path);
  },
});
const { before, after } = await table.compact({ memoryBytes: 64 << 20 });
peak.wasmBytes = Math.max(...memories.map((memory) => memory.buffer.byteLength));
console.log(JSON.stringify({ ...peak, bufferBytes: peak.bufferBytes + SLACK_BYTES, before, after }));
