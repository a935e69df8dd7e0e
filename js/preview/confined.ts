// A table's folder without what its symbolic links reach outside it.

import { realpath, stat } from "node:fs/promises";
import { join, sep } from "node:path";
import { fsStore } from "../stores/fs.js";
import type { ReadableStore } from "./relay.js";

export async function confinedStore(folder: string): Promise<ReadableStore> {
  const root = await realpath(folder);
  const store = fsStore(root);
  const holds = async (path: string, kind: "isFile" | "isDirectory"): Promise<boolean> => {
    const real = await realpath(join(root, path)).catch((error: NodeJS.ErrnoException) => {
      if (["ENOENT", "ENOTDIR", "ELOOP"].includes(error.code ?? "")) return undefined;
      throw error;
    });
    return real !== undefined && join(real, sep).startsWith(join(root, sep)) && (await stat(real))[kind]();
  };
  return {
    get: async (path, range) => ((await holds(path, "isFile")) ? store.get(path, range) : undefined),
    size: async (path) => ((await holds(path, "isFile")) ? store.size(path) : undefined),
    async list(path) {
      const entries = (await holds(path, "isDirectory")) ? await store.list(path) : [];
      const inside = entries.map(({ name, isDirectory }) =>
        holds(join(path, name), isDirectory ? "isDirectory" : "isFile"),
      );
      const kept = await Promise.all(inside);
      return entries.filter((_, index) => kept[index]);
    },
  };
}
