// Loads the core on first use.

import { wasmSource } from "#wasm-source";
import init, { begin, type Job, onPanic } from "../../pkg/lithify.js";
import { LithifyError, messageOf } from "../errors.js";

let loading: Promise<void> | undefined;
let panic: string | undefined;

export async function beginJob(operation: string, args: object): Promise<Job> {
  loading ??= load();
  try {
    await loading;
  } catch (cause) {
    loading = undefined;
    throw new LithifyError("internal", `cannot load lithify's WebAssembly: ${messageOf(cause)}`, { cause });
  }
  return begin(operation, args, crypto.getRandomValues(new Uint8Array(16)));
}

/** For anything that the core throws rather than reports. */
export function trapError(cause: unknown): LithifyError {
  const reason = panic ?? messageOf(cause);
  panic = undefined;
  const hint = "The table is whole, at its old snapshot or the new one. Please report this.";
  return new LithifyError("internal", `lithify failed: ${reason}`, { cause, hint });
}

async function load(): Promise<void> {
  await init({ module_or_path: await wasmSource() });
  onPanic((message: string) => {
    panic = message;
  });
}
