// `lithify/plan`: inspects and plans with the small build of the core, which reads only metadata.

import { build } from "#plan-build";
import { checkOptions, OPERATION } from "./core/options.js";
import { driverOf } from "./core/stepping.js";
import { checkStore, type Inspector, inspectorIn } from "./inspect.js";
import type { Store } from "./store.js";
import type { OperationOptions } from "./types.js";

export { type ErrorCode, LithifyError } from "./errors.js";
export type * from "./plan-types.js";
export type { Store, StoreCapabilities, StoreEntry, StoreUpload } from "./store.js";
export type { BucketInfo, FileTotals, InfoOptions, LevelInfo, OperationOptions, Progress, TableInfo } from "./types.js";
export type { Inspector };

const { run } = driverOf(build);

/** Rejects unless the store holds a table. */
export async function openTable(store: Store, options: OperationOptions = {}): Promise<Inspector> {
  await run(checkStore(store), "open", {}, checkOptions(options, OPERATION));
  return inspectorIn(run, store);
}
