// The public types of a table's history.

import type * as core from "./generated.js";
import type { OperationOptions, Optional } from "./types.js";

export type { BranchInfo, Changes, Contents, FileSums, History, SnapshotInfo } from "./generated.js";

export interface HistoryOptions extends Optional<core.HistoryOptions>, OperationOptions {}
