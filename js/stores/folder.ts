import { LithifyError } from "../errors.js";
import { checkOptions, SWITCH } from "../rules.js";
import type { Store } from "../store.js";
import { handleStore } from "./shared/handles.js";

export interface FolderStoreOptions {
  /** The user has confirmed that no other program writes to the table meanwhile. Without this it is only read. */
  exclusive?: boolean | undefined;
}

type Guarded = FileSystemDirectoryHandle & { queryPermission?(wanted: { mode: string }): Promise<string> };

/** A table in a folder that the user picked or dropped on a page. `folder` is the one that holds `schema`. */
export function folderStore(folder: FileSystemDirectoryHandle, options: FolderStoreOptions = {}): Store {
  if (typeof folder?.getDirectoryHandle !== "function") {
    throw new LithifyError("invalid-input", "folderStore takes a FileSystemDirectoryHandle");
  }
  const { exclusive } = checkOptions(options, { exclusive: SWITCH });
  const prepare = async (): Promise<void> => {
    if (!exclusive) {
      const hint =
        "Have the user confirm that nothing else writes to it, then pass { exclusive: true } to folderStore.";
      throw new LithifyError("unsupported", "a browser cannot commit to a folder safely beside other writers", {
        hint,
      });
    }
    if (((await (folder as Guarded).queryPermission?.({ mode: "readwrite" })) ?? "granted") !== "granted") {
      const hint = 'After a click, call requestPermission({ mode: "readwrite" }) on its handle.';
      throw new LithifyError("storage", "the page has no permission to write to the folder", { hint });
    }
  };
  return handleStore({ top: async () => folder, root: [], prepare, mayMove: false });
}
