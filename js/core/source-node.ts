import { readFile } from "node:fs/promises";

export async function wasmSource(): Promise<BufferSource | URL> {
  return readFile(new URL("../../pkg/lithify_bg.wasm", import.meta.url));
}
