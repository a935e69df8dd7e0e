// What both builds can do with a table: all that needs only its metadata.

import { checkOptions, INFO, PLAN } from "./core/options.js";
import { planCall } from "./core/planning.js";
import type { Driver } from "./core/stepping.js";
import { LithifyError } from "./errors.js";
import type { EstimatedPlan, FileList, PlanOptions } from "./plan-types.js";
import type { Store } from "./store.js";
import type { InfoOptions, TableInfo } from "./types.js";

/** A Paimon table's metadata. It holds no state and needs no closing: each call looks at the table afresh. */
export interface Inspector {
  /** The schema, options, snapshot, and files by level. */
  info(options?: InfoOptions): Promise<TableInfo>;
  /** Each live data file. */
  files(options?: InfoOptions): Promise<FileList>;
  /** What a compaction would do. Nothing is written. */
  plan(options?: PlanOptions): Promise<EstimatedPlan>;
}

/** @internal */
export function inspectorIn(run: Driver["run"], store: Store): Inspector {
  return {
    info: async (options = {}) => run(store, "info", { snapshot: checkOptions(options, INFO).snapshot }, options),
    files: async (options = {}) => run(store, "files", { snapshot: checkOptions(options, INFO).snapshot }, options),
    plan: async (options = {}) => run(store, "plan", ...planCall(checkOptions(options, PLAN))),
  };
}

/** @internal */
export function checkStore(store: Store): Store {
  if (typeof store?.get === "function") return store;
  const hint = 'For a folder, pass fsStore(path) from "lithify/stores/fs".';
  throw new LithifyError("invalid-input", "the first argument must be a store", { hint });
}
