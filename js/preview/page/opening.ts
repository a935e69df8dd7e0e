// The ways to get at a table or a warehouse: a drop, a picker, a URL, the demo, or the server.

import { LithifyError } from "../../errors.js";
import { httpStore } from "../../stores/http.js";
import { opfsStore } from "../../stores/opfs.js";
import { escaped, namesOf } from "../../stores/shared/paths.js";
import type { SiteIndex } from "../site-index.js";
import type { Source } from "./source.js";

declare global {
  // Only Chromium has these.
  var showDirectoryPicker: ((options: { id: string }) => Promise<FileSystemDirectoryHandle>) | undefined;
  interface DataTransferItem {
    getAsFileSystemHandle?(): Promise<FileSystemHandle | null>;
  }
  interface FileSystemHandle {
    requestPermission?(wanted: { mode: "readwrite" }): Promise<PermissionState>;
  }
}

const DEMO_FOLDER = "lithify-preview-demo";
const DEMO = { name: "orders (demo)", query: { demo: "" } };

const beside = (path: string): string => new URL(path, location.href).href;

/** Gives `undefined` if the user thinks better of it. */
export type Finder = () => Source | Promise<Source | undefined>;

export function servedSource(served: NonNullable<SiteIndex["served"]>): Source {
  const named = { name: served.name, query: {}, askUrl: beside("ask") };
  if ("table" in served) return { kind: "catalog", ...named, table: served.table };
  return { kind: "url", ...named, url: beside("table"), listUrl: served.canList ? beside("list") : undefined };
}

/** Its password and signature stay out of the page's address, unless that is where it came from. */
export function urlSource(text: string, isFromAddress = false): Source {
  const scheme = /^(s3[an]?|oss):/i.exec(text)?.[1];
  if (scheme) {
    const hint = `Give the bucket's https:// address, or run: lithify preview ${scheme}://BUCKET/PATH`;
    throw new LithifyError("invalid-input", `a page cannot open an ${scheme}:// address`, { hint });
  }
  httpStore(text);
  const url = new URL(text, location.href);
  // The rest may hold a password or a signature.
  const query = { table: isFromAddress ? text : url.origin + url.pathname };
  return { kind: "url", name: url.host + url.pathname.replace(/\/$/, ""), query, url: url.href };
}

/** A fresh copy that can be compacted or, where the browser gives no storage, the original. */
export async function demoSource(paths: string[]): Promise<Source> {
  const original = httpStore(beside("demo"));
  try {
    const folder = await newDemoFolder();
    const copy = opfsStore(folder);
    const copyFile = async (path: string): Promise<void> => {
      const bytes = await original.get(path);
      if (!bytes) throw new Error(`demo/${path} is missing`);
      await copy.put(path, bytes);
    };
    await Promise.all(paths.map(copyFile));
    return { kind: "copy", ...DEMO, path: folder };
  } catch {
    return { kind: "url", ...DEMO, url: beside("demo") };
  }
}

/** Each opening has a folder of its own, locked while its tab lives. Those of closed tabs are removed. */
async function newDemoFolder(): Promise<string> {
  const copies = await (await navigator.storage.getDirectory()).getDirectoryHandle(DEMO_FOLDER, { create: true });
  const names: string[] = [];
  for await (const name of copies.keys()) names.push(name);
  for (const name of names) {
    const remove = (lock: Lock | null) => lock && copies.removeEntry(name, { recursive: true });
    // Another tab may have removed it first.
    await navigator.locks.request(`${DEMO_FOLDER}/${name}`, { ifAvailable: true }, remove).catch(() => {});
  }
  const folder = `${DEMO_FOLDER}/${crypto.randomUUID()}`;
  return new Promise((resolve, reject) => {
    navigator.locks.request(folder, () => new Promise(() => resolve(folder))).catch(reject);
  });
}

/** `undefined` if the user closes the picker. */
export async function pickedSource(): Promise<Source | undefined> {
  try {
    const handle = await globalThis.showDirectoryPicker?.({ id: "table" });
    return handle && { kind: "folder", name: handle.name, handle };
  } catch (thrown) {
    if (thrown instanceof DOMException && thrown.name === "AbortError") return undefined;
    throw thrown;
  }
}

/** From `<input webkitdirectory>`, whose paths begin with the folder's name. */
export function chosenSource(chosen: File[]): Source {
  const name = chosen[0]?.webkitRelativePath.split("/")[0] ?? "";
  const files = new Map(chosen.map((file) => [file.webkitRelativePath.slice(name.length + 1), file]));
  return { kind: "files", name, files };
}

export async function droppedSource(item: DataTransferItem | undefined): Promise<Source> {
  // Both must be asked for before the drop event returns.
  const [entry, asHandle] = [item?.webkitGetAsEntry(), item?.getAsFileSystemHandle?.()];
  const handle = await asHandle;
  if (handle?.kind === "directory") {
    return { kind: "folder", name: handle.name, handle: handle as FileSystemDirectoryHandle };
  }
  if (entry?.isDirectory) {
    return { kind: "files", name: entry.name, files: new Map(await filesBelow(entry as FileSystemDirectoryEntry, "")) };
  }
  const hint = "Drop a warehouse, or the folder of a table: the one that holds schema, snapshot and manifest.";
  throw new LithifyError("invalid-input", "that is not a folder", { hint });
}

/** A table of a warehouse. `path` is its folder there or, behind a catalog, its name. */
export async function sourceWithin(warehouse: Source, path: string): Promise<Source> {
  const named = { name: path, query: warehouse.query && { ...warehouse.query, path } };
  switch (warehouse.kind) {
    case "catalog":
      return { ...warehouse, ...named, table: path };
    case "url": {
      const below = (url: string): string => [url, ...namesOf(path).map(escaped)].join("/");
      return {
        kind: "url",
        ...named,
        url: below(warehouse.url),
        listUrl: warehouse.listUrl && below(warehouse.listUrl),
      };
    }
    case "folder": {
      let { handle } = warehouse;
      for (const name of namesOf(path)) handle = await handle.getDirectoryHandle(name);
      return { kind: "folder", ...named, handle };
    }
    case "files": {
      const inside = [...warehouse.files].filter(([key]) => key.startsWith(`${path}/`));
      return {
        kind: "files",
        ...named,
        files: new Map(inside.map(([key, file]) => [key.slice(path.length + 1), file])),
      };
    }
    case "copy":
      return { kind: "copy", ...named, path: `${warehouse.path}/${path}` };
  }
}

async function filesBelow(folder: FileSystemDirectoryEntry, prefix: string): Promise<[string, File][]> {
  const reader = folder.createReader();
  const found: Promise<[string, File][]>[] = [];
  const visit = async (entry: FileSystemEntry): Promise<[string, File][]> => {
    const path = prefix + entry.name;
    if (entry.isDirectory) return filesBelow(entry as FileSystemDirectoryEntry, `${path}/`);
    return [[path, await new Promise((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject))]];
  };
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (entries.length === 0) return (await Promise.all(found)).flat();
    for (const entry of entries) found.push(visit(entry));
  }
}
