/**
 * The files of one table. Paths are relative to the table's folder, with `/` between folders.
 *
 * A write must be durable when it resolves, and a reader must never see part of one. A write that rejects may have
 * happened all the same. Error messages are shown to users, so keep credentials out of them.
 */
export interface Store {
  /** What the store cannot do. The methods concerned reject. */
  readonly capabilities?: StoreCapabilities | undefined;
  /** Where it lies, such as `s3://lake/shop.db/orders`. Iceberg metadata names files by their whole address. */
  readonly address?: string | undefined;
  /** The store at another address of the same kind. It is asked only for the folder `iceberg` of the table's warehouse. */
  at?(address: string): Store;
  /** For files at external paths: by address, such as `s3://bucket/data`, the store whose root that is. */
  readonly external?: Record<string, Store> | undefined;
  /**
   * The file, or the part of `range` that it has; `undefined` if there is no such file. A whole file of more than
   * `mostBytes` will be refused, so the store may reject instead of reading it.
   */
  get(path: string, range?: { offset: number; length: number }, mostBytes?: number): Promise<Uint8Array | undefined>;
  /** The file's size in bytes, or `undefined` if there is none. */
  size(path: string): Promise<number | undefined>;
  /** What lies directly inside a folder, in any order; nothing if it does not exist. `""` is the table's folder. */
  list(path: string): Promise<StoreEntry[]>;
  /** Writes a file, replacing any that is there. */
  put(path: string, bytes: Uint8Array): Promise<void>;
  /** Writes a file unless one is there, in one atomic step, and says whether it did. Commits rest on this. */
  createIfAbsent(path: string, bytes: Uint8Array): Promise<boolean>;
  /** Removes a file. A missing one is no error. */
  delete(path: string): Promise<void>;
  /** Removes an empty folder. A missing one is no error. A store whose folders go with their last file needs none. */
  deleteFolder?(path: string): Promise<void>;
  /** Begins a file that arrives in parts. Without this method, the parts are gathered in memory for `put`. */
  upload?(path: string): Promise<StoreUpload>;
  /**
   * Called for each operation that writes, and awaited before its first write. Rejects with a `LithifyError` if the
   * operation would not be safe. `commits` is false where it needs no `createIfAbsent`, and true unless given.
   */
  prepare?(operation?: { commits: boolean }): Promise<void>;
}

/** What is not mentioned, the store can do. */
export interface StoreCapabilities {
  /** Without listing, schemas and snapshots are found by asking for them by number. */
  list?: boolean | undefined;
  /** Without writing, every operation that would write is refused at once. */
  write?: boolean | undefined;
}

export interface StoreEntry {
  /** The name, without the listed folder's path. */
  name: string;
  isDirectory: boolean;
  /** A file's size, if the listing tells it. */
  bytes?: number | undefined;
  /** When a file was last written, in milliseconds since 1970. Without it, `clean` cannot tell the file's age. */
  modifiedMillis?: number | undefined;
}

/** A file on its way into a store. Its methods are called one at a time. */
export interface StoreUpload {
  /** Appends a part. All parts but the last are of one size, at least 5 MiB. */
  write(part: Uint8Array): Promise<void>;
  /** Makes the file visible and durable. */
  complete(): Promise<void>;
  /** Drops what was written. */
  abort(): Promise<void>;
}
