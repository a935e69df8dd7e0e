// The public types of what changes a table's rows or its schema, or mends it.

import type * as core from "./generated.js";
import type { OperationOptions, Optional, WriteOptions } from "./types.js";

export type { Altered, Edited, Erased, Repaired, RepairStep, Rescaled } from "./generated.js";

/** The partitions that have all these values. */
export type PartitionValues = Readonly<Record<string, string | number | bigint | boolean | null>>;

export interface OverwriteOptions extends Omit<WriteOptions, "onNotes"> {
  /** What is replaced. By default: the partitions that get rows or, without partitions, the whole table. */
  partitions?: readonly PartitionValues[] | undefined;
  /** Only checks the rows, and reports what would be replaced. */
  dryRun?: boolean | undefined;
}

export interface DeleteRowsOptions extends Optional<core.DeleteRowsOptions>, OperationOptions {}

export interface EraseOptions extends Optional<core.EraseOptions>, OperationOptions {}

export interface RollbackOptions extends Optional<core.RollbackOptions>, OperationOptions {}

/** The changes are made in the order drop, rename, add, retype, reset, set. `a.b` is a field inside a column. */
export interface AlterOptions extends Optional<core.AlterOptions>, OperationOptions {
  /** The options to set. */
  set?: Readonly<Record<string, string | number | boolean>> | undefined;
}

export interface RescaleOptions
  extends Optional<Pick<core.RescaleOptions, "memoryBytes" | "dryRun">>,
    OperationOptions {
  /** The number of buckets. */
  buckets: number;
  /** Only the partitions that match one of these. */
  partitions?: readonly PartitionValues[] | undefined;
}

export interface RepairOptions extends Optional<core.RepairOptions>, OperationOptions {}
