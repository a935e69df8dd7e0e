import { type FileHandle, link, mkdir, open, readdir, rename, rm, rmdir, stat, writeFile } from "node:fs/promises";
import { dirname, join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { LithifyError } from "../errors.js";
import { ensureWithin } from "../limit.js";
import type { Store, StoreEntry, StoreUpload } from "../store.js";

/** How FAT, SMB shares and mounted buckets turn a hard link down. Windows says EISDIR. */
const NO_HARD_LINKS = ["ENOTSUP", "ENOSYS", "EPERM", "EACCES", "EINVAL", "EMLINK", "EXDEV", "EISDIR"];
/** How SMB and WSL's shares say that they have no way to sync a folder. */
const NO_FOLDER_SYNC = ["EINVAL", "EBADF", "ENOTSUP", "ENOSYS"];

/** A table in a folder, the one that holds `schema`. To commit, its file system must have hard links. */
export function fsStore(folder: string | URL): Store {
  const root = resolve(folder instanceof URL ? fileURLToPath(folder) : folder);
  const locate = (path: string): string => {
    const located = resolve(root, path);
    if (!join(located, sep).startsWith(join(root, sep))) throw new Error("the path leads outside the table");
    return located;
  };
  return {
    address: root.replaceAll(sep, "/"),
    at: fsStore,
    async get(path, range, mostBytes) {
      return ifPresent(
        range ? readRange(locate(path), range.offset, range.length) : readWhole(locate(path), mostBytes),
      );
    },
    async size(path) {
      return (await ifPresent(stat(locate(path))))?.size;
    },
    async list(path) {
      const entries = (await ifPresent(readdir(locate(path), { withFileTypes: true }))) ?? [];
      const described = entries.map(async (entry): Promise<StoreEntry[]> => {
        const { name } = entry;
        const target = entry.isDirectory() ? undefined : await ifPresent(stat(join(locate(path), name)));
        if (entry.isDirectory() || target?.isDirectory()) return [{ name, isDirectory: true }];
        if (target)
          return [{ name, isDirectory: false, bytes: target.size, modifiedMillis: Math.floor(target.mtimeMs) }];
        // A link that leads nowhere is still there; a file has been deleted meanwhile.
        return entry.isSymbolicLink() ? [{ name, isDirectory: false }] : [];
      });
      return (await Promise.all(described)).flat();
    },
    async put(path, bytes) {
      await writeWhole(locate(path), bytes, (draft) => draft.complete());
    },
    async createIfAbsent(path, bytes) {
      return writeWhole(locate(path), bytes, (draft) => draft.completeIfAbsent());
    },
    async delete(path) {
      await rm(locate(path), { force: true });
    },
    async deleteFolder(path) {
      await ifPresent(rmdir(locate(path)));
    },
    async upload(path) {
      return Draft.begin(locate(path));
    },
    async prepare({ commits } = { commits: true }) {
      if (commits) await ensureHardLinks(root);
    },
  };
}

async function ensureHardLinks(folder: string): Promise<void> {
  const original = join(folder, `.lithify-probe-${crypto.randomUUID()}`);
  const linked = `${original}-link`;
  try {
    await writeFile(original, "", { flag: "wx" });
    await linkIfAbsent(original, linked);
  } catch (error) {
    // A folder that is missing, full or read-only says nothing of links. The operation meets that by itself.
    if (error instanceof LithifyError) throw error;
  } finally {
    await Promise.allSettled([rm(original), rm(linked)]);
  }
}

/** Unlike a rename, a link never replaces. */
async function linkIfAbsent(existing: string, target: string): Promise<boolean> {
  try {
    await link(existing, target);
    return true;
  } catch (cause) {
    const { code = "" } = cause as NodeJS.ErrnoException;
    if (code === "EEXIST") return false;
    if (!NO_HARD_LINKS.includes(code)) throw cause;
    const message = `the file system makes no hard links (${code}), so a commit could replace another's`;
    const hint = "To commit, keep the table on a disk that has hard links, or reach its bucket by an s3:// address.";
    throw new LithifyError("unsupported", message, { hint, cause });
  }
}

/** A file under a temporary name beside its target. */
class Draft implements StoreUpload {
  private constructor(
    private readonly handle: FileHandle,
    private readonly temporary: string,
    private readonly target: string,
  ) {}

  static async begin(target: string): Promise<Draft> {
    await createFolder(dirname(target));
    const temporary = join(dirname(target), `.${crypto.randomUUID()}.tmp`);
    return new Draft(await open(temporary, "wx"), temporary, target);
  }

  async write(part: Uint8Array): Promise<void> {
    await this.handle.writeFile(part);
  }

  async complete(): Promise<void> {
    await this.flush();
    await rename(this.temporary, this.target);
    await syncFolder(dirname(this.target));
  }

  async completeIfAbsent(): Promise<boolean> {
    await this.flush();
    const created = await linkIfAbsent(this.temporary, this.target);
    // Also when it was there: it may be our own, from an attempt that failed before this point.
    await syncFolder(dirname(this.target));
    return created;
  }

  async abort(): Promise<void> {
    await this.handle.close().finally(() => rm(this.temporary, { force: true }));
  }

  private async flush(): Promise<void> {
    await this.handle.sync();
    await this.handle.close();
  }
}

async function writeWhole<T>(target: string, bytes: Uint8Array, finish: (draft: Draft) => Promise<T>): Promise<T> {
  const draft = await Draft.begin(target);
  try {
    await draft.write(bytes);
    return await finish(draft);
  } finally {
    // A temporary file that stays is harmless, and must not hide how the write went.
    await draft.abort().catch(() => {});
  }
}

async function readWhole(path: string, mostBytes?: number): Promise<Uint8Array> {
  const handle = await open(path);
  try {
    ensureWithin((await handle.stat()).size, mostBytes);
    return await handle.readFile();
  } finally {
    await handle.close();
  }
}

async function readRange(path: string, offset: number, length: number): Promise<Uint8Array> {
  const handle = await open(path);
  try {
    const bytes = Buffer.allocUnsafeSlow(length);
    let filled = 0;
    while (filled < length) {
      const { bytesRead } = await handle.read(bytes, filled, length - filled, offset + filled);
      if (bytesRead === 0) break;
      filled += bytesRead;
    }
    return bytes.subarray(0, filled);
  } finally {
    await handle.close();
  }
}

async function createFolder(folder: string): Promise<void> {
  if (await ifPresent(stat(folder))) return;
  await createFolder(dirname(folder));
  await mkdir(folder, { recursive: true });
  await syncFolder(dirname(folder));
}

async function syncFolder(folder: string): Promise<void> {
  if (process.platform === "win32") return;
  const handle = await open(folder);
  await unless(NO_FOLDER_SYNC, handle.sync()).finally(() => handle.close());
}

function ifPresent<T>(work: Promise<T>): Promise<T | undefined> {
  return unless(["ENOENT", "ENOTDIR"], work);
}

async function unless<T>(codes: string[], work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (codes.includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}
