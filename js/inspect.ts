// What both builds can do with a table: all that needs only its metadata.

import { INFO, OPEN, PLAN, VALIDATE } from "./core/options.js";
import { planCall } from "./core/planning.js";
import { withSetting } from "./core/setting.js";
import type { Driver } from "./core/stepping.js";
import { LithifyError } from "./errors.js";
import type { EstimatedPlan, FileList, PlanOptions } from "./plan-types.js";
import { checkOptions } from "./rules.js";
import type { Store } from "./store.js";
import type { InfoOptions, OpenOptions, TableInfo } from "./types.js";
import type { ValidateOptions, Validation } from "./validate-types.js";

/** A Paimon table's metadata. It holds no state and needs no closing: each call looks at the table afresh. */
export interface Inspector {
  /** The schema, options, snapshot, and files by level. */
  info(options?: InfoOptions): Promise<TableInfo>;
  /** Each live data file. */
  files(options?: InfoOptions): Promise<FileList>;
  /** What a compaction would do. Nothing is written. */
  plan(options?: PlanOptions): Promise<EstimatedPlan>;
  /** Checks the table, and goes on past what it finds. Damage does not reject: see `ok`. */
  validate(options?: ValidateOptions): Promise<Validation>;
}

/** @internal */
export function inspectorIn(run: Driver["run"], store: Store): Inspector {
  return {
    info: async (options = {}) => run(store, "info", versionIn(checkOptions(options, INFO)), options),
    files: async (options = {}) => run(store, "files", versionIn(checkOptions(options, INFO)), options),
    plan: async (options = {}) => run(store, "plan", ...planCall(checkOptions(options, PLAN))),
    async validate(options = {}) {
      const { deep = false, memoryBytes } = checkOptions(options, VALIDATE);
      return run(store, "validate", { ...versionIn(options), deep, memoryBytes }, options);
    },
  };
}

/** @internal Rejects unless the store holds the table and its branch. Operations on the result have those options. */
export async function openStore(run: Driver["run"], store: Store, options: OpenOptions): Promise<Store> {
  const opened = withSetting(checkStore(store), checkOptions(options, OPEN));
  await run(opened, "open", {}, options);
  return opened;
}

function versionIn({ snapshot, tag }: InfoOptions): object {
  return { snapshot, tag };
}

/** @internal */
export function checkStore(store: Store): Store {
  if (typeof store?.get === "function") return store;
  const hint = 'For a folder, pass fsStore(path) from "lithify/stores/fs".';
  throw new LithifyError("invalid-input", "the first argument must be a store", { hint });
}
