// Counts the memory of the WebAssembly instances that are made after this module is loaded.

const memories = [];
WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct(target, [module, imports]) {
    const instance = new target(module, imports);
    memories.push(instance.exports.memory);
    return instance;
  },
});

/** Such a memory never shrinks, so this is the most that any one has held. */
export function wasmPeakBytes() {
  return Math.max(...memories.map((memory) => memory.buffer.byteLength));
}
