// The public types of validating.

import type * as core from "./generated.js";
import type { OperationOptions, Optional } from "./types.js";

export type { Advice, Finding, Validation } from "./generated.js";

/** By default, the metadata of every snapshot, tag and branch is checked; `snapshot` or `tag` narrows that to one. */
export interface ValidateOptions extends Optional<core.ValidateOptions>, OperationOptions {}
