// `lithify/plan`: inspects and plans with the small build of the core, which reads only metadata.

import { build } from "#plan-build";
import type { Catalog } from "./catalog.js";
import { driverOf } from "./core/stepping.js";
import { Core } from "./core/wasm.js";
import { type Inspector, inspectorIn, openStore, whole } from "./inspect.js";
import type { Store } from "./store.js";
import type { OpenOptions } from "./types.js";
import type { ListOptions, Status } from "./warehouse-types.js";

export { type Catalog, type CatalogOptions, restCatalog, type StoreAccess } from "./catalog.js";
export { type ErrorCode, LithifyError } from "./errors.js";
export type * from "./history-types.js";
export type * from "./plan-types.js";
export type { Store, StoreCapabilities, StoreEntry, StoreUpload } from "./store.js";
export type {
  BucketInfo,
  ColumnInfo,
  FileTotals,
  InfoOptions,
  JvmOptions,
  LevelInfo,
  Note,
  NoteCode,
  OpenOptions,
  OperationOptions,
  Progress,
  TableInfo,
} from "./types.js";
export type * from "./validate-types.js";
export type { BranchStatus, Chore, Failure, Figures, Health, TableStatus } from "./warehouse-types.js";
export type { Inspector, ListOptions, Status };

const { run } = driverOf(new Core(build));

/** Rejects unless the store holds a table, or the catalog has the one that `catalog.at("db.table")` names. */
export async function openTable(store: Store | Catalog, options: OpenOptions = {}): Promise<Inspector> {
  return inspectorIn(run, await openStore(run, store, options));
}

/** The names of the tables of a warehouse, a database or a catalog, as `db.table`. */
export async function listTables(where: Store | Catalog, options: ListOptions = {}): Promise<string[]> {
  return run(whole(where), "tables", options);
}

/** Each table's health, and what is due. A table that cannot be read does not reject. */
export async function status(where: Store | Catalog, options: ListOptions = {}): Promise<Status> {
  return run(whole(where), "status", options);
}
