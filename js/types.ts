// The public types that JavaScript adds to the core's.

import type { Condition, Literal } from "./condition.js";
import type * as core from "./generated.js";

export type {
  BucketInfo,
  ColumnInfo,
  CommitResult,
  FileTotals,
  LevelInfo,
  Note,
  NoteCode,
  Progress,
  TableInfo,
} from "./generated.js";

/** Every option may be left out, or be `undefined`. */
export type Optional<Options> = { [Name in keyof Options]?: Options[Name] | undefined };

/** What Paimon takes from the JVMs that write a table. Work that depends on it is refused unless the table shows it. */
export interface JvmOptions extends Optional<Pick<core.Setting, "timeZone" | "jdk">> {}

export interface OperationOptions extends JvmOptions {
  /** Stops the operation and removes what it wrote. A commit that has begun is finished and reported. */
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: core.Progress) => void) | undefined;
}

export interface OpenOptions extends Optional<Pick<core.Setting, "branch">>, OperationOptions {}

export interface InfoOptions extends Optional<core.InfoOptions>, OperationOptions {}

export interface ReadOptions extends Optional<core.ReadOptions>, OperationOptions {
  /** Gives only the rows for which this is true. */
  where?: Condition | undefined;
}

export interface GetOptions extends Omit<ReadOptions, "where" | "limit"> {}

export interface DiffOptions extends Pick<ReadOptions, "memoryBytes">, OperationOptions {}

/** A value for each column of the primary key. */
export type Key = Readonly<Record<string, Literal>>;

/** A snapshot's number, or a tag's name. */
export type Version = number | string;

export interface TableDefinition extends Pick<core.TableDefinition, "schema"> {
  /** These columns become NOT NULL. Unless the `bucket` option is set, the table gets one bucket. */
  primaryKeys?: Readonly<core.TableDefinition["primaryKeys"]> | undefined;
  /** If the primary key lacks one of these, a row may move between partitions, and the buckets are dynamic. */
  partitionKeys?: Readonly<core.TableDefinition["partitionKeys"]> | undefined;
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

export interface WriteOptions extends Optional<core.WriteOptions>, OperationOptions {
  /** Hears what was skipped or assumed in the files, if anything was, before the write returns. */
  onNotes?: ((notes: core.Note[]) => void) | undefined;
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

/** BIGINT is a `bigint`, binary a `Uint8Array`, a map an array of pairs; decimals, dates and times are strings. */
export type Value = null | boolean | number | bigint | string | Uint8Array | Value[] | Row;

export interface Row {
  [column: string]: Value;
}
