// Where a table or a warehouse is, in a form that can be sent to a Web Worker.

import type { Store, StoreEntry } from "../../store.js";
import { folderStore } from "../../stores/folder.js";
import { httpStore } from "../../stores/http.js";
import { opfsStore } from "../../stores/opfs.js";

interface Named {
  name: string;
  /** What names it in the page's address, if anything can. */
  query?: Record<string, string> | undefined;
}

export type Source =
  /** The page's server answers every question. Without a table, this is all the tables that it serves. */
  | (Named & { kind: "catalog"; askUrl: string; table: string | null })
  /** With `askUrl`, the page's server says how the tables of this warehouse are. */
  | (Named & { kind: "url"; url: string; listUrl?: string | undefined; askUrl?: string })
  | (Named & { kind: "folder"; handle: FileSystemDirectoryHandle })
  /** A folder in a browser that hands out only its files. */
  | (Named & { kind: "files"; files: Map<string, File> })
  /** The page's own copy of the demo table. */
  | (Named & { kind: "copy"; path: string });

export function isWritable(source: Source): boolean {
  return source.kind === "folder" || source.kind === "copy";
}

/** For a source that is not writable. */
export function whyReadOnly(source: Source): string {
  if (source.kind === "files") return "This browser cannot write to a folder. Chrome and Edge can.";
  const isServed = source.kind === "catalog" || (source.kind === "url" && source.listUrl !== undefined);
  return isServed
    ? "This page's server only reads, so changes need the command line."
    : "A table at an address is only read here.";
}

export function storeOf(source: Source, exclusive = false): Store {
  switch (source.kind) {
    case "url":
      return source.listUrl ? listingStore(source.url, source.listUrl) : httpStore(source.url, { retries: 2 });
    case "folder":
      return folderStore(source.handle, { exclusive });
    case "files":
      return filesStore(source.files);
    case "copy":
      return opfsStore(source.path);
    case "catalog":
      throw new Error("the files of a catalog's tables do not reach the page");
  }
}

/** `lithify preview` also lists folders. */
function listingStore(url: string, listUrl: string): Store {
  const listings = httpStore(listUrl);
  return {
    ...httpStore(url, { retries: 2 }),
    capabilities: { write: false },
    list: async (path) => JSON.parse(new TextDecoder().decode(await listings.get(path))),
  };
}

function filesStore(files: Map<string, File>): Store {
  const folders = new Map<string, Map<string, StoreEntry>>();
  for (const [path, file] of files) {
    const names = path.split("/");
    for (const [depth, name] of names.entries()) {
      const folder = names.slice(0, depth).join("/");
      const entry = { name, isDirectory: false, bytes: file.size, modifiedMillis: file.lastModified };
      const entries = folders.get(folder) ?? new Map();
      folders.set(folder, entries.set(name, depth < names.length - 1 ? { name, isDirectory: true } : entry));
    }
  }
  const refuse = (): Promise<never> => Promise.reject(new Error("this browser cannot write to a folder"));
  return {
    capabilities: { write: false },
    async get(path, range) {
      const file = files.get(path);
      const part = range ? file?.slice(range.offset, range.offset + range.length) : file;
      return part && new Uint8Array(await part.arrayBuffer());
    },
    size: async (path) => files.get(path)?.size,
    list: async (path) => [...(folders.get(path)?.values() ?? [])],
    put: refuse,
    createIfAbsent: refuse,
    delete: refuse,
  };
}
