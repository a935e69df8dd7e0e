export async function wasmSource(): Promise<BufferSource | URL> {
  // Bundlers look for exactly this form.
  return new URL("../../pkg/lithify_bg.wasm", import.meta.url);
}
