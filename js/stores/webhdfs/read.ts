// Files, their sizes and listings. Each function is one attempt.

import type { StoreEntry } from "../../store.js";
import { PassingFailure } from "../shared/attempts.js";
import type { Range } from "../shared/network.js";
import type { Client } from "./client.js";
import { jsonOf, notWebHdfs, Refusal, saysMissing } from "./refusal.js";

export interface FileStatus {
  pathSuffix: string;
  type: "FILE" | "DIRECTORY" | "SYMLINK";
  length: number;
  modificationTime: number;
  /** It stays the same when the file is renamed. */
  fileId?: number;
}

export async function get(
  client: Client,
  path: string,
  range: Range | undefined,
  mostBytes: number | undefined,
): Promise<Uint8Array | undefined> {
  const query = { op: "OPEN", ...(range && { offset: String(range.offset), length: String(range.length) }) };
  try {
    const { body } = await client.download({ method: "GET", path, query, mostBytes: range ? undefined : mostBytes });
    if (range && body.length > range.length) throw new Error("the server sent other bytes than were asked for");
    return body;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // A range past the end has no exception of its own, and only the name node's word makes a file missing.
    const status = await statusOf(client, path);
    if (status === undefined) return undefined;
    if (range && range.offset >= status.length) return new Uint8Array();
    // The file may have been made between the two requests.
    throw saysMissing(error) ? new PassingFailure(error.message) : error;
  }
}

/** A folder counts as no file. */
export async function statusOf(client: Client, path: string): Promise<FileStatus | undefined> {
  const reply = await ifPresent(client.ask({ method: "GET", path, query: { op: "GETFILESTATUS" } }));
  if (reply === undefined) return undefined;
  const status = jsonOf<{ FileStatus: FileStatus }>(reply)?.FileStatus;
  if (typeof status?.length !== "number") throw notWebHdfs();
  return status.type === "DIRECTORY" ? undefined : status;
}

export async function list(client: Client, path: string): Promise<StoreEntry[]> {
  const reply = await ifPresent(client.ask({ method: "GET", path, query: { op: "LISTSTATUS" } }));
  if (reply === undefined) return [];
  const statuses = jsonOf<{ FileStatuses: { FileStatus?: FileStatus[] } }>(reply)?.FileStatuses?.FileStatus;
  if (!Array.isArray(statuses)) throw notWebHdfs();
  // The listing of a file is the file itself, without a name.
  return statuses.filter(({ pathSuffix }) => pathSuffix !== "").map(entryOf);
}

function entryOf({ pathSuffix: name, type, length, modificationTime }: FileStatus): StoreEntry {
  if (type !== "FILE") return { name, isDirectory: type === "DIRECTORY" };
  return { name, isDirectory: false, bytes: length, modifiedMillis: modificationTime || undefined };
}

async function ifPresent<T>(asking: Promise<T>): Promise<T | undefined> {
  try {
    return await asking;
  } catch (error) {
    if (saysMissing(error)) return undefined;
    throw error;
  }
}
