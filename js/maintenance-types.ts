// The public types of removing files.

import type * as core from "./generated.js";
import type { OperationOptions, Optional } from "./types.js";

export type { CleanResult, ExpireResult } from "./generated.js";

/** Without `retain` and `olderThanMillis`, the table's retention options decide. */
export interface ExpireOptions extends Optional<core.ExpireOptions>, OperationOptions {}

export interface CleanOptions extends Optional<core.CleanOptions>, OperationOptions {}
