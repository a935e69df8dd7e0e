import type { OperationOptions } from "./types.js";

/** Without `retain` and `olderThanMillis`, the table's retention options decide. */
export interface ExpireOptions extends OperationOptions {
  /** Keeps this many of the newest snapshots and, unless `olderThanMillis` is given too, no others. */
  retain?: number | undefined;
  /** Keeps every snapshot that was the newest at some time within this age. */
  olderThanMillis?: number | undefined;
  /** Only reports what would be removed. */
  dryRun?: boolean | undefined;
}

export interface CleanOptions extends OperationOptions {
  /** Spares younger files. Nothing else protects those that a writer has yet to commit. The default is a day. */
  olderThanMillis?: number | undefined;
  /** Only reports what would be removed. */
  dryRun?: boolean | undefined;
}

/** What was removed or, in a dry run, would be. */
export interface CleanResult {
  dryRun: boolean;
  files: number;
  bytes: number;
  /** Relative to the table. */
  paths: string[];
  /** Why no more was removed. */
  notes: string[];
}

/** The files include those of the snapshots themselves. */
export interface ExpireResult extends CleanResult {
  /** How many snapshots expired. */
  snapshots: number;
  /** How many long-lived changelogs expired. */
  changelogs: number;
  /** The oldest snapshot that is kept; `null` before the first commit. */
  earliestSnapshot: number | null;
}
