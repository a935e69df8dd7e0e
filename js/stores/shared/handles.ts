// A store over the browser's directory handles. They have no exclusive create, and a new file is first seen empty.

import { ensureWithin } from "../../limit.js";
import type { Store, StoreEntry, StoreUpload } from "../../store.js";
import { namesOf } from "./paths.js";

export interface HandleAccess {
  top(): Promise<FileSystemDirectoryHandle>;
  /** The way from `top` to the table. */
  root: string[];
  /** Rejects if the table may not be written. */
  prepare(): Promise<void>;
  /** Whether files may be renamed without asking the user. */
  mayMove: boolean;
}

interface Place {
  folder: FileSystemDirectoryHandle;
  name: string;
}

type Movable = FileSystemFileHandle & { move(folder: FileSystemDirectoryHandle, name: string): Promise<void> };
type Listable = FileSystemDirectoryHandle & {
  values(): AsyncIterable<FileSystemFileHandle | FileSystemDirectoryHandle>;
};

const MOST_READS = 5;

export function handleStore({ top, root, prepare, mayMove }: HandleAccess): Store {
  const folderAt = async (names: string[], create: boolean): Promise<FileSystemDirectoryHandle> => {
    let folder = await top();
    for (const name of [...root, ...names]) folder = await folder.getDirectoryHandle(name, { create });
    return folder;
  };
  const placeOf = async (path: string, create: boolean): Promise<Place> => {
    const names = namesOf(path);
    const name = names.pop() ?? "";
    return { folder: await folderAt(names, create), name };
  };
  const placeToWrite = (path: string): Promise<Place> => prepare().then(() => placeOf(path, true));

  const read = async <T>(path: string, take: (file: File) => Promise<T>): Promise<T | undefined> => {
    for (let reads = 1; ; reads++) {
      const place = await ifPresent(placeOf(path, false));
      const file = place && (await settledFile(place));
      try {
        return file && (await take(file));
      } catch (error) {
        // A `File` cannot be read once another has replaced it.
        if (reads === MOST_READS) throw error;
      }
    }
  };

  const remove = async (path: string): Promise<void> => {
    await prepare();
    const place = await ifPresent(placeOf(path, false));
    if (place) await locked(place, () => ifPresent(place.folder.removeEntry(place.name)));
  };

  return {
    prepare,
    async get(path, range, mostBytes) {
      return read(path, async (file) => {
        if (!range) ensureWithin(file.size, mostBytes);
        const part = range ? file.slice(range.offset, range.offset + range.length) : file;
        return new Uint8Array(await part.arrayBuffer());
      });
    },
    async size(path) {
      return read(path, async (file) => file.size);
    },
    async list(path) {
      const folder = (await ifPresent(folderAt(namesOf(path), false))) as Listable | undefined;
      const handles = [];
      for await (const handle of folder?.values() ?? []) handles.push(handle);
      return (await Promise.all(handles.map(describe))).flat();
    },
    async put(path, bytes) {
      const place = await placeToWrite(path);
      await locked(place, () => writeWhole(place, bytes));
    },
    async createIfAbsent(path, bytes) {
      const place = await placeToWrite(path);
      return locked(place, async () => {
        if (await ifPresent(place.folder.getFileHandle(place.name))) return false;
        await (mayMove && "move" in FileSystemFileHandle.prototype ? writeAndMove : writeWhole)(place, bytes);
        return true;
      });
    },
    delete: remove,
    deleteFolder: remove,
    async upload(path) {
      return begin(await placeToWrite(path));
    },
  };
}

/** Excludes this origin's other tabs and workers. A handle has no path, so files of one name share a lock. */
async function locked<T>({ name }: Place, work: () => Promise<T>): Promise<T> {
  return navigator.locks.request(`lithify:${name}`, work);
}

/** An empty file may be one that is being written, in which case this waits for it. */
async function settledFile(place: Place): Promise<File | undefined> {
  const open = () => ifPresent(place.folder.getFileHandle(place.name).then((handle) => handle.getFile()));
  const file = await open();
  return file?.size === 0 ? locked(place, open) : file;
}

async function describe(handle: FileSystemFileHandle | FileSystemDirectoryHandle): Promise<StoreEntry[]> {
  const { name } = handle;
  if (handle.kind === "directory") return [{ name, isDirectory: true }];
  const file = await ifPresent(handle.getFile());
  return file ? [{ name, isDirectory: false, bytes: file.size, modifiedMillis: file.lastModified }] : [];
}

async function begin({ folder, name }: Place): Promise<StoreUpload> {
  const existing = await ifPresent(folder.getFileHandle(name));
  const handle = existing ?? (await folder.getFileHandle(name, { create: true }));
  const removeIfNew = async (): Promise<void> => {
    if (!existing) await ifPresent(folder.removeEntry(name));
  };
  const opening = async () => handle.createWritable();
  const stream = await opening().catch(async (error) => {
    await removeIfNew();
    throw error;
  });
  return {
    write: (part) => stream.write(part as Uint8Array<ArrayBuffer>),
    complete: () => stream.close(),
    async abort() {
      await stream.abort().catch(() => {});
      // Once it has bytes, a reader may have seen it.
      if ((await ifPresent(handle.getFile()))?.size === 0) await removeIfNew();
    },
  };
}

async function writeWhole(place: Place, bytes: Uint8Array): Promise<void> {
  const upload = await begin(place);
  try {
    await upload.write(bytes);
    await upload.complete();
  } catch (error) {
    await upload.abort().catch(() => {});
    throw error;
  }
}

/** Leaves no empty file under the name if the tab is closed half way. */
async function writeAndMove({ folder, name }: Place, bytes: Uint8Array): Promise<void> {
  const draft = `.${crypto.randomUUID()}.tmp`;
  try {
    await writeWhole({ folder, name: draft }, bytes);
    await ((await folder.getFileHandle(draft)) as Movable).move(folder, name);
  } catch (error) {
    await folder.removeEntry(draft).catch(() => {});
    throw error;
  }
}

async function ifPresent<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (["NotFoundError", "TypeMismatchError"].includes((error as Error).name)) return undefined;
    throw error;
  }
}
