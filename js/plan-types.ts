import type { FileTotals, InfoOptions, Note, OperationOptions } from "./types.js";

/** Plain JSON: it can be stored, and run later or elsewhere. */
export interface CompactionPlan {
  version: number;
  strategy: string;
  /** The snapshot that was planned from; `null` before the first commit. */
  snapshot: number | null;
  /** The schema that new files are written in. */
  schemaId: number;
  /** The branch, and what those two numbers stood for. Absent in version 1. */
  origin?: { branch: string; snapshotHash?: string; schemaHash: string };
  before: FileTotals;
  execution?: ExecutionOptions;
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

/** A plan as `plan` gives it. Running one needs none of its estimates. */
export interface EstimatedPlan extends CompactionPlan {
  /** With sizes and records at most these: metadata cannot tell how many records a merge makes one. */
  after: FileTotals;
  execution: ExecutionOptions;
  tasks: (CompactionTask & { estimate: TaskEstimate })[];
}

export interface TaskEstimate {
  /** The size of the files that the task rewrites. */
  bytes: number;
  records: number;
  /** Those of the records that are known to be deleted, and go. */
  deletedRecords: number;
  /** Requests to the store. */
  requests: number;
  /** These four are of the whole bucket. */
  filesBefore: number;
  filesAfter: number;
  sortedRunsBefore: number;
  sortedRunsAfter: number;
}

/** How new files are written. It travels in the plan. What is not given follows the table's own options. */
export interface ExecutionOptions {
  targetFileBytes?: number | undefined;
  targetFileRows?: number | undefined;
  /** At most a quarter of the memory budget. */
  rowGroupBytes?: number | undefined;
  /** The most rows of a file that are decoded at a time. */
  batchRows?: number | undefined;
  memoryBytes?: number | undefined;
}

/** A built-in strategy with options, each of which defaults to the table's own. */
export type Strategy =
  | { name: "full"; rewriteAll?: boolean | undefined; minSortedRuns?: number | undefined }
  | {
      name: "tiered";
      maxSortedRuns?: number | undefined;
      sizeAmplificationPercent?: number | undefined;
      sizeRatioPercent?: number | undefined;
    }
  | {
      name: "binpack";
      targetBytes?: number | undefined;
      targetRows?: number | undefined;
      deletedShare?: number | undefined;
    }
  | { name: "deletes"; deletedShare?: number | undefined }
  | { name: "recent"; maxAgeMillis?: number | undefined }
  | { name: "horizontal" };

/** Picks the files to merge. What could change the rows is refused with the reason. */
export type Planner = (list: FileList) => Iterable<Selection> | Promise<Iterable<Selection>>;

/** Files of one bucket that are to be merged into new ones. */
export interface Selection {
  files: readonly FileInfo[];
  reason?: string | undefined;
  /** By default, the deepest level that lies above the older files that are left. */
  outputLevel?: number | undefined;
}

export interface FileList {
  /** `null` before the first commit. */
  snapshot: number | null;
  /** The oldest snapshot that has not expired. */
  earliestSnapshot: number | null;
  hasPrimaryKey: boolean;
  buckets: BucketFiles[];
}

export interface BucketFiles {
  directory: string;
  /** The partition's values as text, by column. */
  partition: Record<string, string | null>;
  bucket: number;
  /** Where a full compaction puts its files; 0 in an append table. */
  topLevel: number;
  sortedRuns: number;
  /** With a primary key, the newest run first; without, in the order of reading. */
  files: FileInfo[];
}

export interface FileInfo extends PlannedFile {
  /** Relative to the table. */
  path: string;
  /** Retractions, and rows in its deletion vector; `null` if unknown. */
  deletedRecords: number | null;
  /** By its writer's clock. */
  createdMillis: number | null;
  /** As text; empty in an append table. */
  minKey: string;
  maxKey: string;
  /** Its place within the bucket's keys or, without a key, rows, from 0 to 1. */
  keyRange: [from: number, to: number];
}

interface Planning extends OperationOptions {
  /** By default `full` for a table with a primary key, and `binpack` for one without. */
  strategy?: Strategy["name"] | Strategy | Planner | undefined;
  /** Only the partitions that have all the values of one of these. */
  partitions?: readonly Readonly<Record<string, string | number | bigint | boolean | null>>[] | undefined;
  /** The most bytes to rewrite. Under any budget, the tasks that gain most for each byte come first. */
  maxBytes?: number | undefined;
  maxTasks?: number | undefined;
  /** The most requests to the store. A run that needs more than was foreseen stops, and commits what it finished. */
  maxRequests?: number | undefined;
  /** With a plan, these win over its own. */
  execution?: ExecutionOptions | undefined;
}

export interface PlanOptions extends Planning, InfoOptions {}

export interface CompactOptions extends Planning {
  /** Runs this plan instead of making one. */
  plan?: CompactionPlan | undefined;
  /** Reads old and new files back, and commits only if their rows agree. */
  verify?: boolean | undefined;
  /** The memory budget. The default is the plan's, else 1 GiB, of which only what is needed gets used. */
  memoryBytes?: number | undefined;
  /** The most threads that share the tasks, and any memory budget that is given. The default is one. */
  threads?: number | "auto" | undefined;
  /** Hears the plan's notes before any work is done, if there is work. */
  onNotes?: ((notes: Note[]) => void) | undefined;
}
