// What both builds can do with a table: all that needs only its metadata.

import { Catalog } from "./catalog.js";
import { plainOptions } from "./core/options.js";
import { planningCall } from "./core/planning.js";
import type { Driver, OpenedStore } from "./core/stepping.js";
import { LithifyError } from "./errors.js";
import type { History, HistoryOptions } from "./history-types.js";
import type { EstimatedPlan, FileList, PlanOptions } from "./plan-types.js";
import type { Store } from "./store.js";
import type { InfoOptions, OpenOptions, TableInfo } from "./types.js";
import type { ValidateOptions, Validation } from "./validate-types.js";

/** A Paimon table's metadata. It holds no state and needs no closing: each call looks at the table afresh. */
export interface Inspector {
  /** The schema, options, snapshot, and files by level. */
  info(options?: InfoOptions): Promise<TableInfo>;
  /** Each live data file. */
  files(options?: InfoOptions): Promise<FileList>;
  /** The snapshots with what each commit changed, the tags, and the other branches. */
  history(options?: HistoryOptions): Promise<History>;
  /** What a compaction would do. Nothing is written. */
  plan(options?: PlanOptions): Promise<EstimatedPlan>;
  /** Checks the table, and goes on past what it finds. Damage does not reject: see `ok`. */
  validate(options?: ValidateOptions): Promise<Validation>;
}

/** @internal */
export function inspectorIn(run: Driver["run"], opened: OpenedStore): Inspector {
  return {
    info: (options = {}) => run(opened, "info", options),
    files: (options = {}) => run(opened, "files", options),
    history: (options = {}) => run(opened, "history", options),
    plan: async (options = {}) => run(opened, "plan", ...planningCall(options)),
    validate: (options = {}) => run(opened, "validate", options),
  };
}

/** @internal Rejects unless the store holds the table and its branch. */
export async function openStore(
  run: Driver["run"],
  store: Store | Catalog,
  options: OpenOptions,
): Promise<OpenedStore> {
  const { branch, timeZone, jdk, ...rest } = plainOptions(options);
  const opened = { store: checkStore(store), setting: { branch, timeZone, jdk } };
  await run(opened, "open", rest);
  return opened;
}

/** @internal For a call on all the tables that are there. */
export function whole(where: Store | Catalog): OpenedStore {
  return { store: checkStore(where), setting: {} };
}

/** @internal */
export function checkStore(store: Store | Catalog): Store | Catalog {
  if (store instanceof Catalog || typeof store?.get === "function") return store;
  const hint = 'For a folder, pass fsStore(path) from "lithify/stores/fs".';
  throw new LithifyError("invalid-input", "the first argument must be a store", { hint });
}
