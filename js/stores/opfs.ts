import { LithifyError } from "../errors.js";
import type { Store } from "../store.js";
import { handleStore } from "./shared/handles.js";
import { rootOf } from "./shared/paths.js";

/** A table in the browser's origin private file system. A Web Lock orders the commits of all tabs and workers. */
export function opfsStore(path: string): Store {
  const root = rootOf(path);
  if (!globalThis.navigator?.storage?.getDirectory || !navigator.locks) {
    const hint = "It needs a browser, and a page served over HTTPS or from localhost.";
    throw new LithifyError("unsupported", "there is no origin private file system here", { hint });
  }
  return handleStore({ top: () => navigator.storage.getDirectory(), root, prepare: ensureWritable, mayMove: true });
}

async function ensureWritable(): Promise<void> {
  if ("createWritable" in FileSystemFileHandle.prototype) return;
  const hint = "Safari can from version 26.";
  throw new LithifyError("unsupported", "this browser cannot write to its private file system", { hint });
}
