/** Sums over a table's live data files. */
export interface FileTotals {
  files: number;
  bytes: number;
  /** Stored records, which include superseded rows and deletes. */
  records: number;
  /** The most sorted runs that a reader of any one bucket must merge. */
  maxSortedRuns: number;
}

export interface TableInfo extends FileTotals {
  /** The newest snapshot's id; `null` before the first commit. */
  snapshot: number | null;
  /** `APPEND`, `COMPACT`, `OVERWRITE` or `ANALYZE`. */
  commitKind: string | null;
  commitTimeMillis: number | null;
  schemaId: number;
  /** Types are in SQL, such as `BIGINT NOT NULL`. */
  columns: { name: string; type: string }[];
  primaryKeys: string[];
  partitionKeys: string[];
  /** Values that may be credentials are masked. */
  options: Record<string, string>;
  /** The buckets that hold files. */
  buckets: BucketInfo[];
}

export interface BucketInfo {
  /** The partition's values as text, by column. */
  partition: Record<string, string | null>;
  bucket: number;
  /** The bucket's folder, relative to the table. */
  directory: string;
  sortedRuns: number;
  /** The levels that hold files, lowest first. */
  levels: LevelInfo[];
}

export interface LevelInfo {
  level: number;
  files: number;
  bytes: number;
  records: number;
}

/** Plain JSON: it can be stored, and run later or elsewhere. */
export interface CompactionPlan {
  version: number;
  strategy: string;
  /** The snapshot that was planned from; `null` before the first commit. */
  snapshot: number | null;
  /** The schema that new files are written in. */
  schemaId: number;
  before: FileTotals;
  /** What to know before running it. */
  notes: string[];
  /** At most one for each bucket; none if the table needs nothing. */
  tasks: CompactionTask[];
}

export interface CompactionTask {
  /** The bucket's folder, relative to the table. */
  directory: string;
  reason: string;
  outputLevel: number;
  /** Groups of files; each group is merged into new files. */
  rewrites: PlannedFile[][];
  /** Files that only change their level. */
  moves: PlannedFile[];
}

export interface PlannedFile {
  name: string;
  level: number;
  bytes: number;
  records: number;
}

export interface CompactionResult {
  /** False if the table needed nothing. */
  committed: boolean;
  /** The new snapshot's id or, if there is none, the one that was planned from. */
  snapshot: number | null;
  before: FileTotals;
  after: FileTotals;
  /** Old files that were merged into new ones. */
  filesRewritten: number;
  filesWritten: number;
  /** Files that only changed their level. */
  filesMoved: number;
  verified: boolean;
  notes: string[];
}

export interface Progress {
  /** Later releases may add phases. */
  phase: "read" | "write" | "rewrite" | "verify" | "commit";
  /** Records handled so far in this phase. */
  done: number;
  /** Records to handle in this phase; zero where that is not known. */
  total: number;
}

export interface OperationOptions {
  /** Stops the operation and removes what it wrote. A commit that has begun is finished and reported. */
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
}

export interface PlanOptions extends OperationOptions {
  /** By default `full` for a table with a primary key, and `binpack` for one without. */
  strategy?: "full" | "tiered" | "binpack" | undefined;
}

export interface CompactOptions extends PlanOptions {
  /** Runs this plan instead of making one. */
  plan?: CompactionPlan | undefined;
  /** Reads old and new files back, and commits only if their rows agree. */
  verify?: boolean | undefined;
  /** The memory budget. The default is 1 GiB, of which only what is needed gets used. */
  memoryBytes?: number | undefined;
}

export interface ReadOptions extends OperationOptions {
  /** Reads this snapshot, under the schema that it was committed with, instead of the newest. */
  snapshot?: number | undefined;
  /** Likewise for a tag. */
  tag?: string | undefined;
  /** The memory budget. The default is 1 GiB, of which only what is needed gets used. */
  memoryBytes?: number | undefined;
}

export interface TableDefinition {
  /** The columns in SQL, as in `id BIGINT NOT NULL, tags ARRAY<STRING>`. */
  schema: string;
  /** These columns become NOT NULL. Unless the `bucket` option is set, the table gets one bucket. */
  primaryKeys?: readonly string[] | undefined;
  /** In a table with a primary key, these must be part of it. */
  partitionKeys?: readonly string[] | undefined;
  /** Paimon's table options. */
  options?: Readonly<Record<string, string | number | boolean>> | undefined;
}

/**
 * Rows as objects, Arrow IPC in a `Uint8Array`, or an array, iterable or stream of those.
 *
 * An object has values as `rows` gives them, or a `Date` or `Map` where those fit. `_kind` may give its row kind:
 * `+I` (the default), `-U`, `+U` or `-D`.
 */
export type WriteInput = object | Iterable<object> | AsyncIterable<object>;

export interface WriteOptions extends OperationOptions {
  /** The memory budget, of which half buffers rows, up to 256 MiB. The default is 1 GiB. */
  memoryBytes?: number | undefined;
}

/** A change to one bucket. It is plain JSON, so it can be stored, or committed by another process. */
export interface CommitMessage {
  readonly version: number;
  readonly bucket: number;
  readonly totalBuckets: number;
}

export interface CommitResult {
  /** False if there was nothing to commit, or if the same messages had been committed before. */
  committed: boolean;
  /** The snapshot that holds the messages or, if there were none, the newest. */
  snapshot: number | null;
  /** The messages' data files. */
  files: number;
  bytes: number;
  /** Their records, of which each key has one in a file. */
  records: number;
  notes: string[];
}

/** BIGINT is a `bigint`, binary a `Uint8Array`, a map an array of pairs; decimals, dates and times are strings. */
export type Value = null | boolean | number | bigint | string | Uint8Array | Value[] | Row;

export interface Row {
  [column: string]: Value;
}
