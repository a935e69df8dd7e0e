import type { Store, StoreEntry } from "../store.js";

export interface MemoryStore extends Store {
  /** The store's contents by path. */
  readonly files: Map<string, Uint8Array>;
}

/** A table held in memory, starting from the given files. */
export function memoryStore(initial: Iterable<readonly [path: string, bytes: Uint8Array]> = []): MemoryStore {
  const files = new Map(initial);
  const written = new WeakMap([...files.values()].map((bytes) => [bytes, Date.now()]));
  const write = (path: string, bytes: Uint8Array): void => {
    files.set(path, bytes);
    written.set(bytes, Date.now());
  };
  const describe = (name: string, bytes: Uint8Array): StoreEntry => {
    // What was put straight into `files` dates from when it is first seen.
    if (!written.has(bytes)) written.set(bytes, Date.now());
    return { name, isDirectory: false, bytes: bytes.length, modifiedMillis: written.get(bytes) };
  };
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
      const entries = new Map<string, StoreEntry>();
      for (const [key, bytes] of files) {
        if (!key.startsWith(prefix)) continue;
        const [name = "", deeper] = key.slice(prefix.length).split("/", 2);
        entries.set(name, deeper === undefined ? describe(name, bytes) : { name, isDirectory: true });
      }
      return [...entries.values()];
    },
    async put(path, bytes) {
      write(path, bytes);
    },
    async createIfAbsent(path, bytes) {
      if (files.has(path)) return false;
      write(path, bytes);
      return true;
    },
    async delete(path) {
      files.delete(path);
    },
  };
}
