// The public types of the calls on many tables.

import type * as core from "./generated.js";
import type { OperationOptions, Optional } from "./types.js";

export type {
  BranchStatus,
  Chore,
  Done,
  Failure,
  Figures,
  Health,
  MaintainResult,
  Outcome,
  Status,
  TableReport,
  TableStatus,
} from "./generated.js";

export interface ListOptions extends Optional<core.ListOptions>, OperationOptions {}

/** Once the tables are listed, `signal` does not reject: the result says `stopped`, and the rest is postponed. */
export interface MaintainOptions extends Optional<core.MaintainOptions>, ListOptions {
  /** Hears of each table as soon as the run is finished with it. */
  onTable?: ((report: core.TableReport) => void | Promise<void>) | undefined;
}
