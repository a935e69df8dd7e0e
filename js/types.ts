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

export interface Note {
  code: string;
  severity: "info" | "warning";
  message: string;
}

export interface Progress {
  /** Later releases may add phases. */
  phase: "read" | "write" | "rewrite" | "verify" | "commit" | "validate" | "remove";
  /** Records handled so far in this phase; files, while removing. */
  done: number;
  /** Records to handle in this phase; zero where that is not known. */
  total: number;
}

/** What Paimon takes from the JVMs that write a table. Work that depends on it is refused unless the table shows it. */
export interface JvmOptions {
  /** Their time zone, such as `Asia/Shanghai`. */
  timeZone?: string | undefined;
  /** The version of their JDK, such as 17. It is needed only to store a float that JDKs spell differently. */
  jdk?: number | undefined;
}

export interface OperationOptions extends JvmOptions {
  /** Stops the operation and removes what it wrote. A commit that has begun is finished and reported. */
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
}

export interface OpenOptions extends OperationOptions {
  /** Every call then works on this branch instead of `main`. */
  branch?: string | undefined;
}

export interface InfoOptions extends OperationOptions {
  /** Looks at this snapshot, under the schema that it was committed with, instead of the newest. */
  snapshot?: number | undefined;
  /** Likewise for a tag. */
  tag?: string | undefined;
}

export interface ReadOptions extends InfoOptions {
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
 * Rows as objects, files of CSV, JSON, Parquet or Arrow IPC, or an array, iterable or stream of those. A `Blob` is a
 * whole file; `Uint8Array`s that follow each other are the pieces of one.
 *
 * An object has values as `rows` gives them, or a `Date` or `Map` where those fit. `_kind` may give its row kind:
 * `+I` (the default), `-U`, `+U` or `-D`.
 */
export type WriteInput = object | Iterable<object> | AsyncIterable<object>;

export interface WriteOptions extends OperationOptions {
  /** The memory budget, of which half buffers rows, up to 256 MiB. The default is 1 GiB. */
  memoryBytes?: number | undefined;
  /** The format of every file. By default each file's content tells. */
  format?: "jsonl" | "json" | "csv" | "parquet" | "arrow" | undefined;
  /** The encoding of text that has no byte-order mark, such as `windows-1252`. The default is UTF-8. */
  encoding?: string | undefined;
  /** How to read dates such as 03/04/2026. */
  dateOrder?: "dmy" | "mdy" | "ymd" | undefined;
  /** How to read numbers such as 1,234. */
  decimal?: "point" | "comma" | undefined;
  /** The earliest year that two digits can mean. By default they mean 1969 to 2029, and 30 to 68 are refused. */
  earliestYear?: number | undefined;
  /** Hears what was skipped or assumed in the files, if anything was, before the write returns. */
  onNotes?: ((notes: Note[]) => void) | undefined;
  /** The export of `lithify/parquet`. Only a Cloudflare Worker needs it, to write Parquet files. */
  parquet?: object | undefined;
}

/** A change to one bucket. It is plain JSON, so it can be stored, or committed by another process. */
export interface CommitMessage {
  readonly version: number;
  readonly bucket: number;
  /** Absent only in some messages that came from Java's form. */
  readonly totalBuckets: number;
}

export interface CommitResult {
  /** False if there was nothing to commit, or if the same messages had been committed before. */
  committed: boolean;
  /** The (last) snapshot that holds the messages or, if there were none, the newest. */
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
