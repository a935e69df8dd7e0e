import type { Store } from "../store.js";

export interface MemoryStore extends Store {
  /** The store's contents by path. */
  readonly files: Map<string, Uint8Array>;
}

/** A table held in memory, starting from the given files. */
export function memoryStore(initial: Iterable<readonly [path: string, bytes: Uint8Array]> = []): MemoryStore {
  const files = new Map(initial);
  return {
    files,
    async get(path, range) {
      const bytes = files.get(path);
      return range ? bytes?.subarray(range.offset, range.offset + range.length) : bytes;
    },
    async size(path) {
      return files.get(path)?.length;
    },
    async list(path) {
      const prefix = path === "" ? "" : `${path}/`;
      const entries = new Map<string, boolean>();
      for (const key of files.keys()) {
        if (!key.startsWith(prefix)) continue;
        const [name = "", deeper] = key.slice(prefix.length).split("/", 2);
        entries.set(name, deeper !== undefined);
      }
      return [...entries].map(([name, isDirectory]) => ({ name, isDirectory }));
    },
    async put(path, bytes) {
      files.set(path, bytes);
    },
    async createIfAbsent(path, bytes) {
      if (files.has(path)) return false;
      files.set(path, bytes);
      return true;
    },
    async delete(path) {
      files.delete(path);
    },
  };
}
