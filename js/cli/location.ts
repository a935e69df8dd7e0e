// Opens the table that an operand names, or explains what is there instead.

import { existsSync, statSync } from "node:fs";
import { dirname, join, normalize, relative } from "node:path";
import { fileURLToPath } from "node:url";
import type { StoreAccess } from "../catalog.js";
import { LithifyError, messageOf } from "../errors.js";
import type { Store } from "../store.js";
import { fsStore } from "../stores/fs.js";
import { openTable, type Table } from "../table.js";
import { usageError } from "./command.js";
import type { RemoteKind } from "./remote/stores.js";
import { nearest } from "./text.js";

const MOST_NAMED = 20;
const REMOTE_KINDS = new Map<string, RemoteKind>([
  ["http", "http"],
  ["https", "http"],
  ["s3", "s3"],
  ["s3a", "s3"],
  ["s3n", "s3"],
  ["oss", "oss"],
  ["gs", "gcs"],
  ["webhdfs", "webhdfs"],
  ["swebhdfs", "webhdfs"],
]);

export async function open(operand: string): Promise<{ table: Table; store: Store }> {
  const store = await storeAt(operand);
  try {
    return { table: await openTable(store), store };
  } catch (error) {
    if (!(error instanceof LithifyError && error.code === "not-a-table")) throw error;
    throw isLocal(operand) ? await explain(folderOf(operand), error) : explainUrl(shown(operand), error);
  }
}

export async function storeAt(operand: string): Promise<Store> {
  return { ...(await plainStoreAt(operand)), external: await externalStores() };
}

/** A store for each address that the user allows data files to have. */
export async function externalStores(): Promise<Record<string, Store>> {
  const addresses = (process.env.LITHIFY_EXTERNAL_PATHS ?? "").split(",").flatMap((address) => address.trim() || []);
  return Object.fromEntries(
    await Promise.all(addresses.map(async (address) => [address, await plainStoreAt(address)])),
  );
}

/** The store for a path or a URL. `access` is what a catalog says of it. */
export async function plainStoreAt(operand: string, access?: StoreAccess): Promise<Store> {
  const kind = REMOTE_KINDS.get(schemeOf(operand) ?? "");
  return kind ? (await import("./remote/stores.js")).remoteStore(operand, kind, access) : fsStore(folderOf(operand));
}

/** The operand without the password or signature that a web address may hold. */
export function shown(operand: string): string {
  if (!/^https?$/.test(schemeOf(operand) ?? "") || !URL.canParse(operand)) return operand;
  const { origin, pathname } = new URL(operand);
  return origin + pathname;
}

export function isLocal(operand: string): boolean {
  return (schemeOf(operand) ?? "file") === "file";
}

function schemeOf(operand: string): string | undefined {
  return /^([a-z][a-z0-9+.-]+):\//i.exec(operand)?.[1]?.toLowerCase();
}

export function folderOf(operand: string): string {
  const scheme = schemeOf(operand);
  if (scheme === undefined) return normalize(operand);
  // The rest of the URL may hold credentials.
  if (scheme !== "file") {
    const hint = scheme === "hdfs" ? "Use the name node's HTTP port, as in webhdfs://HOST:9870/PATH." : undefined;
    throw new LithifyError("unsupported", `tables at ${scheme}:// URLs are not supported`, { hint });
  }
  try {
    return fileURLToPath(operand);
  } catch (error) {
    throw usageError(`not a valid file URL: ${messageOf(error)}`);
  }
}

function explainUrl(url: string, { message, hint, tables }: LithifyError): LithifyError {
  const named = tables[0] && `Name one of them, as in ${url.replace(/\/$/, "")}/${tables[0]}`;
  return new LithifyError("not-a-table", `${url}: ${message}`, { hint: named ?? hint, tables });
}

async function explain(path: string, error: LithifyError): Promise<LithifyError> {
  const notATable = (message: string, hint?: string, tables = error.tables): LithifyError =>
    new LithifyError("not-a-table", message, { hint, tables });
  const [first] = error.tables;
  if (first !== undefined)
    return notATable(`${path}: ${error.message}`, `Name one of them, as in ${join(path, first)}`);
  const exists = existsSync(path);
  const above = ancestors(path).filter(existsSync);
  for (const folder of above) {
    if (existsSync(join(folder, "schema", "schema-0"))) {
      return notATable(`${path} ${exists ? "is inside a table" : "does not exist"}`, `Did you mean ${folder}?`);
    }
  }
  if (exists) {
    const isFolder = statSync(path).isDirectory();
    return notATable(isFolder ? `${path}: ${error.message}` : `${path} is a file; a table is a folder`, error.hint);
  }
  const [parent = "."] = above;
  const tables = await openTable(fsStore(parent)).then(
    () => [],
    (found: LithifyError) => found.tables,
  );
  if (tables.length === 0) return notATable(`${path} does not exist`);
  const typed = relative(parent, path);
  const guess = tables.find((table) => table.replace(".db/", "/") === typed) ?? nearest(typed, tables);
  const more = tables.length > MOST_NAMED ? ` and ${tables.length - MOST_NAMED} more` : "";
  const message = `${path} does not exist; the tables in ${parent} are ${tables.slice(0, MOST_NAMED).join(", ")}${more}`;
  return notATable(message, guess && `Did you mean ${join(parent, guess)}?`, tables);
}

function ancestors(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...ancestors(parent)];
}
