import type { Catalog } from "./catalog.js";
import { runCompaction } from "./core/compaction.js";
import { run } from "./core/driver.js";
import { chunksOf } from "./core/input/chunks.js";
import { optionsJson, plainOptions, valuesAsText } from "./core/options.js";
import { diffQuery, keyQuery, rowsQuery } from "./core/queries.js";
import { readEncoded, readRows } from "./core/rows.js";
import type { OpenedStore } from "./core/stepping.js";
import { feed, writeChunks } from "./core/write.js";
import type { Edited } from "./edit-types.js";
import { type Editor, editorIn } from "./editor.js";
import { LithifyError } from "./errors.js";
import type { Encoding } from "./generated.js";
import type { BranchInfo } from "./history-types.js";
import { checkStore, type Inspector, inspectorIn, openStore } from "./inspect.js";
import { documentJson } from "./limit.js";
import type { CleanOptions, CleanResult, ExpireOptions, ExpireResult } from "./maintenance-types.js";
import type {
  CreateBranchOptions,
  CreatedBranch,
  CreatedTag,
  CreateTagOptions,
  Deleted,
  DeleteOptions,
  TagInfo,
} from "./named-types.js";
import type { CompactionPlan, CompactionResult, CompactOptions } from "./plan-types.js";
import type { Store } from "./store.js";
import type {
  CommitMessage,
  CommitResult,
  DiffOptions,
  GetOptions,
  Key,
  OpenOptions,
  OperationOptions,
  ReadOptions,
  Row,
  TableDefinition,
  Version,
  WriteInput,
  WriteOptions,
} from "./types.js";

/** A Paimon table. It holds no state and needs no closing: each call looks at the table afresh. */
export interface Table extends Inspector, Editor {
  /** Plans, rewrites and commits one COMPACT snapshot, or none if the table needs nothing. */
  compact(options?: CompactOptions): Promise<CompactionResult>;
  /** Gives the plan that `compact` would run, or fails as it would, as far as that can be told without merging. */
  compactDryRun(options?: CompactOptions): Promise<CompactionPlan>;
  /** As `compact`, but commits nothing. To share a plan out, give each process a copy with some of its tasks. */
  execute(options?: CompactOptions): Promise<CommitMessage[]>;
  /** Writes rows into new files, which no reader sees until they are committed. After a failure no file is left. */
  write(input: WriteInput, options?: WriteOptions): Promise<CommitMessage[]>;
  /** Checks the rows as `write` would, and counts them. Nothing is written. */
  writeDryRun(input: WriteInput, options?: Omit<WriteOptions, "onNotes">): Promise<Edited>;
  /** Commits new files as one snapshot, and compacted ones as the next. Committing them again changes nothing. */
  commit(messages: readonly CommitMessage[], options?: OperationOptions): Promise<CommitResult>;
  /** Drops old snapshots, and the files that only they need. After a failure it is safe to try again. */
  expire(options?: ExpireOptions): Promise<ExpireResult>;
  /** Removes old files that no branch refers to. */
  clean(options?: CleanOptions): Promise<CleanResult>;
  /** The branch's tags, oldest snapshot first. */
  tags(options?: OperationOptions): Promise<TagInfo[]>;
  /** Keeps a snapshot from expiring, under a name. Making the same tag again changes nothing. */
  createTag(name: string, options?: CreateTagOptions): Promise<CreatedTag>;
  /** Deletes a tag, and the files that no snapshot, other tag, branch or changelog needs. */
  deleteTag(name: string, options?: DeleteOptions): Promise<Deleted>;
  /** The table's other branches, by name. */
  branches(options?: OperationOptions): Promise<BranchInfo[]>;
  /** Makes a branch. One that begins at a snapshot gets a tag on `main`, which keeps Java's expiry from its files. */
  createBranch(name: string, options?: CreateBranchOptions): Promise<CreatedBranch>;
  /** Deletes a branch, the tag that was made for it, and the files that nothing else needs. */
  deleteBranch(name: string, options?: DeleteOptions): Promise<Deleted>;
  /** The row with this primary key, if there is one. */
  get(key: Key, options?: GetOptions): Promise<Row | undefined>;
  /** The rows that differ between two versions. `_kind` is `+I`, `-D`, or `-U` and then `+U`. */
  diff(from: Version, to: Version, options?: DiffOptions): AsyncGenerator<Row, void>;
  /** The merged rows: bucket after bucket, and in key order within each. */
  rows(options?: ReadOptions): AsyncGenerator<Row, void>;
  /** The same rows as one Arrow IPC stream, in pieces. Arrow's `tableFromIPC` and `RecordBatchReader.from` take it. */
  arrow(options?: ReadOptions): AsyncGenerator<Uint8Array, void>;
  /**
   * The same rows, each batch an Arrow IPC stream of its own, to be decoded alone. Given them all, Arrow stops after the
   * first: for that, use `arrow`. A table without rows gives one stream that holds the schema.
   */
  batches(options?: ReadOptions): AsyncGenerator<Uint8Array, void>;
  /** The same rows as one Parquet file, in pieces. */
  parquet(options?: ReadOptions): AsyncGenerator<Uint8Array, void>;
}

/** Rejects unless the store holds a table, or the catalog has the one that `catalog.at("db.table")` names. */
export async function openTable(store: Store | Catalog, options: OpenOptions = {}): Promise<Table> {
  return tableIn(await openStore(run, store, options));
}

/** Creates a table in a store that holds none, or in a catalog. */
export async function createTable(
  store: Store | Catalog,
  definition: TableDefinition,
  call: OperationOptions = {},
): Promise<Table> {
  const { options = {}, ...columns } = plainOptions(definition);
  const { timeZone, jdk, ...rest } = plainOptions(call);
  const opened = { store: checkStore(store), setting: { timeZone, jdk } };
  await run(opened, "create", rest, { operand: optionsJson({ ...columns, options: valuesAsText(options) }) });
  return tableIn(opened);
}

/** @internal */
export function tableIn(opened: OpenedStore): Table {
  async function* encoded(encoding: Encoding, options: ReadOptions): AsyncGenerator<Uint8Array, void> {
    yield* readEncoded(opened, encoding, rowsQuery(options));
  }
  return {
    ...inspectorIn(run, opened),
    ...editorIn(opened),
    compact: (options = {}) => runCompaction(opened, "compact", options),
    compactDryRun: (options = {}) => runCompaction(opened, "compactDryRun", options),
    execute: (options = {}) => runCompaction(opened, "execute", options),
    write: async (input, options = {}) => writeChunks(opened, chunksOf(input, options), options),
    writeDryRun: async (input, options = {}) => feed(opened, "writeDryRun", chunksOf(input, options), options),
    commit: async (messages, options = {}) => run(opened, "commit", options, { operand: documentJson(messages) }),
    expire: (options = {}) => run(opened, "expire", options),
    clean: (options = {}) => run(opened, "clean", options),
    tags: (options = {}) => run(opened, "tags", options),
    createTag: async (name, options = {}) => run(opened, "createTag", options, named(name)),
    deleteTag: async (name, options = {}) => run(opened, "deleteTag", options, named(name)),
    branches: (options = {}) => run(opened, "branches", options),
    createBranch: async (name, options = {}) => run(opened, "createBranch", options, named(name)),
    deleteBranch: async (name, options = {}) => run(opened, "deleteBranch", options, named(name)),
    async get(key, options = {}) {
      let found: Row | undefined;
      for await (const { rows } of readRows(opened, keyQuery(key, options))) found ??= rows[0];
      return found;
    },
    async *diff(from, to, options = {}) {
      for await (const { rows } of readRows(opened, diffQuery(from, to, options))) yield* rows;
    },
    async *rows(options = {}) {
      for await (const { rows } of readRows(opened, rowsQuery(options))) yield* rows;
    },
    arrow: (options = {}) => encoded("arrowStream", options),
    batches: (options = {}) => encoded("arrowBatches", options),
    parquet: (options = {}) => encoded("parquet", options),
  };
}

function named(name: string): { operand: string } {
  if (typeof name !== "string") throw new LithifyError("invalid-input", "the first argument must be a name");
  return { operand: name };
}
