// The public types of tags and branches.

import type * as core from "./generated.js";
import type { OperationOptions, Optional } from "./types.js";

export type { CreatedBranch, CreatedTag, Deleted, TagInfo } from "./generated.js";

export interface CreateTagOptions extends Optional<core.CreateTagOptions>, OperationOptions {}

export interface CreateBranchOptions extends Optional<core.CreateBranchOptions>, OperationOptions {}

export interface DeleteOptions extends Optional<core.DeleteOptions>, OperationOptions {}
