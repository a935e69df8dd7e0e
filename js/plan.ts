// `lithify/plan`: inspects and plans with the small build of the core, which reads only metadata.

import { build } from "#plan-build";
import { driverOf } from "./core/stepping.js";
import { Core } from "./core/wasm.js";
import { type Inspector, inspectorIn, openStore } from "./inspect.js";
import type { Store } from "./store.js";
import type { OpenOptions } from "./types.js";

export { type ErrorCode, LithifyError } from "./errors.js";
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
export type { Inspector };

const { run } = driverOf(new Core(build));

/** Rejects unless the store holds a table. */
export async function openTable(store: Store, options: OpenOptions = {}): Promise<Inspector> {
  return inspectorIn(run, await openStore(run, store, options));
}
