import { chunksOf } from "./core/chunks.js";
import { run } from "./core/driver.js";
import { COMPACT, checkOptions, DEFINITION, OPERATION, PLAN, WRITE } from "./core/options.js";
import { readArrow, readRows } from "./core/rows.js";
import { writeChunks } from "./core/write.js";
import { LithifyError } from "./errors.js";
import type { Store } from "./store.js";
import type {
  CommitMessage,
  CommitResult,
  CompactionPlan,
  CompactionResult,
  CompactOptions,
  OperationOptions,
  PlanOptions,
  ReadOptions,
  Row,
  TableDefinition,
  TableInfo,
  WriteInput,
  WriteOptions,
} from "./types.js";

/** A Paimon table. It holds no state and needs no closing: each call looks at the table afresh. */
export interface Table {
  /** The schema, options, newest snapshot and files. */
  info(options?: OperationOptions): Promise<TableInfo>;
  /** What a compaction would do. Nothing is written. */
  plan(options?: PlanOptions): Promise<CompactionPlan>;
  /** Plans, rewrites and commits one COMPACT snapshot, or none if the table needs nothing. */
  compact(options?: CompactOptions): Promise<CompactionResult>;
  /** As `compact`, but commits nothing. To share a plan out, give each process a copy with some of its tasks. */
  execute(options?: CompactOptions): Promise<CommitMessage[]>;
  /** Writes rows into new files, which no reader sees until they are committed. After a failure no file is left. */
  write(rows: WriteInput, options?: WriteOptions): Promise<CommitMessage[]>;
  /** Commits what `write` or `execute` made as one snapshot. Committing the same messages again changes nothing. */
  commit(messages: readonly CommitMessage[], options?: OperationOptions): Promise<CommitResult>;
  /** The merged rows: bucket after bucket, and in key order within each. */
  rows(options?: ReadOptions): AsyncGenerator<Row, void>;
  /** The same rows, each batch a whole Arrow IPC stream. A table without rows gives one that holds the schema. */
  batches(options?: ReadOptions): AsyncGenerator<Uint8Array, void>;
}

/** Rejects unless the store holds a table. */
export async function openTable(store: Store, options: OperationOptions = {}): Promise<Table> {
  await run(checkStore(store), "open", {}, checkOptions(options, OPERATION));
  return tableIn(store);
}

/** Creates a table in a store that holds none. */
export async function createTable(store: Store, definition: TableDefinition): Promise<Table> {
  const { schema = "", primaryKeys = [], partitionKeys = [], options = {} } = checkOptions(definition, DEFINITION);
  const asText = Object.fromEntries(Object.entries(options).map(([key, value]) => [key, String(value)]));
  await run(checkStore(store), "create", { schema, primaryKeys, partitionKeys, options: asText }, {});
  return tableIn(store);
}

function checkStore(store: Store): Store {
  if (typeof store?.get === "function") return store;
  const hint = 'For a folder, pass fsStore(path) from "lithify/stores/fs".';
  throw new LithifyError("invalid-input", "the first argument must be a store", { hint });
}

function compactArguments(options: CompactOptions): object {
  const { plan, strategy, verify = false, memoryBytes } = checkOptions(options, COMPACT);
  if (plan && strategy) throw new LithifyError("invalid-input", "give a plan or a strategy, not both");
  return { plan: plan && JSON.stringify(plan), strategy, verify, memoryBytes };
}

function tableIn(store: Store): Table {
  return {
    info: async (options = {}) => run(store, "info", {}, checkOptions(options, OPERATION)),
    plan: async (options = {}) => run(store, "plan", { strategy: checkOptions(options, PLAN).strategy }, options),
    compact: async (options = {}) => run(store, "compact", compactArguments(options), options),
    execute: async (options = {}) => run(store, "execute", compactArguments(options), options),
    write: async (rows, options = {}) => writeChunks(store, chunksOf(rows), checkOptions(options, WRITE)),
    async commit(messages, options = {}) {
      return run(store, "commit", { messages: JSON.stringify(messages ?? null) }, checkOptions(options, OPERATION));
    },
    async *rows(options = {}) {
      for await (const { rows } of readRows(store, options)) yield* rows;
    },
    batches: (options = {}) => readArrow(store, "arrowBatches", options),
  };
}
