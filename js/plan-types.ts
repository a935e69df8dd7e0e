// The public types of planning and compacting.

import type * as core from "./generated.js";
import type { OperationOptions, Optional } from "./types.js";

export type {
  Bounds,
  BucketFiles,
  CompactionPlan,
  CompactionResult,
  CompactionTask,
  FileInfo,
  FileList,
  Forecast,
  Overlap,
  Placement,
  PlannedFile,
  RowOrder,
  TaskEstimate,
} from "./generated.js";

/** A plan as `plan` gives it. Running one needs none of its estimates. */
export interface EstimatedPlan extends Required<core.CompactionPlan> {
  tasks: (core.CompactionTask & Required<Pick<core.CompactionTask, "estimate" | "placement">>)[];
}

/** How new files are written. It travels in the plan. What is not given follows the table's own options. */
export interface ExecutionOptions extends Optional<core.ExecutionOptions> {}

/** A built-in strategy with options, each of which defaults to the table's own. */
export type Strategy =
  | ({ name: "full" } & Optional<core.FullOptions>)
  | ({ name: "tiered" } & Optional<core.TieredOptions>)
  | ({ name: "binpack" } & Optional<core.BinpackOptions>)
  | ({ name: "deletes" } & Optional<core.DeletesOptions>)
  | ({ name: "recent" } & Optional<core.RecentOptions>)
  | { name: "horizontal" }
  | { name: "sort" | "cluster"; columns: readonly string[] };

/** Selects the files to merge. What could change the rows is refused with the reason. */
export type Planner = (list: core.FileList) => Iterable<Selection> | Promise<Iterable<Selection>>;

/** Files of one bucket that are to be merged into new ones. */
export interface Selection {
  files: readonly core.FileInfo[];
  reason?: string | undefined;
  /** By default, the deepest level that lies above the older files that are left. */
  outputLevel?: number | undefined;
}

export interface PlanOptions extends Optional<Omit<core.PlanOptions, "partitions" | "execution">>, OperationOptions {
  /** By default `full` with a primary key, `tiered` with `clustering.incremental`, and else `binpack`. */
  strategy?: Strategy["name"] | Strategy | Planner | undefined;
  /** Only the partitions that have all the values of one of these. */
  partitions?: readonly Readonly<Record<string, string | number | bigint | boolean | null>>[] | undefined;
  /** With a plan, these win over its own. */
  execution?: ExecutionOptions | undefined;
}

export interface CompactOptions extends Optional<core.CompactOptions>, Omit<PlanOptions, "snapshot" | "tag"> {
  /** Hears the plan's notes before any work is done, if there is work. */
  onNotes?: ((notes: core.Note[]) => void) | undefined;
}
