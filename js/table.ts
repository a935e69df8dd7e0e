import { run } from "./core/driver.js";
import { COMPACT, checkOptions, OPERATION, PLAN } from "./core/options.js";
import { readArrow, readRows } from "./core/rows.js";
import { LithifyError } from "./errors.js";
import type { Store } from "./store.js";
import type {
  CompactionPlan,
  CompactionResult,
  CompactOptions,
  OperationOptions,
  PlanOptions,
  ReadOptions,
  Row,
  TableInfo,
} from "./types.js";

/** A Paimon table. It holds no state and needs no closing: each call looks at the table afresh. */
export interface Table {
  /** The schema, options, newest snapshot and files. */
  info(options?: OperationOptions): Promise<TableInfo>;
  /** What a compaction would do. Nothing is written. */
  plan(options?: PlanOptions): Promise<CompactionPlan>;
  /** Plans, rewrites and commits one COMPACT snapshot, or none if the table needs nothing. */
  compact(options?: CompactOptions): Promise<CompactionResult>;
  /** The merged rows: bucket after bucket, and in key order within each. */
  rows(options?: ReadOptions): AsyncGenerator<Row, void>;
  /** The same rows, each batch a whole Arrow IPC stream. A table without rows gives one that holds the schema. */
  batches(options?: ReadOptions): AsyncGenerator<Uint8Array, void>;
}

/** Rejects unless the store holds a table. */
export async function openTable(store: Store, options: OperationOptions = {}): Promise<Table> {
  if (typeof store?.get !== "function") {
    throw new LithifyError("invalid-input", "openTable takes a store", {
      hint: 'For a folder, pass fsStore(path) from "lithify/stores/fs".',
    });
  }
  await run(store, "open", {}, checkOptions(options, OPERATION));
  return {
    info: async (options = {}) => run(store, "info", {}, checkOptions(options, OPERATION)),
    plan: async (options = {}) => run(store, "plan", {}, checkOptions(options, PLAN)),
    async compact(options = {}) {
      const { plan, strategy, verify = false, memoryBytes } = checkOptions(options, COMPACT);
      if (plan && strategy) throw new LithifyError("invalid-input", "give a plan or a strategy, not both");
      return run(store, "compact", { plan: plan && JSON.stringify(plan), verify, memoryBytes }, options);
    },
    async *rows(options = {}) {
      for await (const { rows } of readRows(store, options)) yield* rows;
    },
    batches: (options = {}) => readArrow(store, "arrowBatches", options),
  };
}
