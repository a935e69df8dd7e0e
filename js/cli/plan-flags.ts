// The flags that `plan`, `compact` and `execute` share.

import type { CompactOptions, PlanOptions, Strategy } from "../plan-types.js";
import { type Flag, type Invocation, MEMORY_FLAG, usageError } from "./command.js";

import { PARTITION_FLAG, partitionsOf } from "./partitions.js";

export const PLAN_FLAGS: Record<string, Flag> = {
  strategy: {
    value: "NAME",
    help: "full (the default with a primary key), tiered (for clustered tables), binpack (for others), deletes, recent or horizontal",
  },
  "sort-by": { value: "A,B", help: "without a primary key: sort the rows by these columns in turn" },
  "cluster-by": {
    value: "A,B",
    help: "without a primary key: order them so that a filter on any of these skips files",
  },
  "max-age": { value: "TIME", help: "for recent: how new a file must be, such as 6h (default 1d)" },
  "target-rows": { value: "N", help: "for binpack: join files up to this many rows" },
  "deleted-share": { value: "SHARE", help: "for binpack and deletes: rewrite a file above this share, such as 0.2" },
  partition: PARTITION_FLAG,
  "max-bytes": { value: "SIZE", help: "rewrite at most this much, the best gain for each byte first" },
  "max-tasks": { value: "N", help: "at most this many tasks" },
  "max-requests": { value: "N", help: "at most about this many requests to the store" },
  "file-size": { value: "SIZE", help: "the size of new files, instead of the table's target-file-size" },
  "row-group-size": { value: "SIZE", help: "the size of their row groups" },
  "batch-rows": { value: "N", help: "the most rows of a file to decode at a time" },
  memory: MEMORY_FLAG,
};

export const JOBS_FLAG: Flag = {
  value: "N",
  help: "how many threads share the tasks and the memory (default: the cores)",
};

export function threadsOf(invocation: Invocation): CompactOptions["threads"] {
  const asked = invocation.integer("jobs");
  if (asked === 0) throw usageError("--jobs takes a number above 0");
  return asked ?? "auto";
}

export function planOptions(invocation: Invocation): PlanOptions {
  return {
    strategy: strategyOf(invocation),
    partitions: partitionsOf(invocation),
    maxBytes: invocation.size("max-bytes"),
    maxTasks: invocation.integer("max-tasks"),
    maxRequests: invocation.integer("max-requests"),
    execution: {
      targetFileBytes: invocation.size("file-size"),
      rowGroupBytes: invocation.size("row-group-size"),
      batchRows: invocation.integer("batch-rows"),
      memoryBytes: invocation.size("memory"),
    },
  };
}

function strategyOf(invocation: Invocation): Strategy | undefined {
  const [choice, another] = ["strategy", "sort-by", "cluster-by"].filter((flag) => invocation.has(flag));
  if (another) throw usageError(`give --${choice} or --${another}, not both`);
  const ordering = choice?.endsWith("-by") ? choice : undefined;
  const name =
    ordering?.replace("-by", "") ??
    invocation.text("strategy") ??
    (invocation.has("target-rows") ? "binpack" : undefined);
  const users = { "max-age": ["recent"], "target-rows": ["binpack"], "deleted-share": ["binpack", "deletes"] };
  for (const [flag, names] of Object.entries(users)) {
    if (invocation.has(flag) && !names.includes(name ?? "")) {
      throw usageError(`--${flag} needs --strategy ${names.join(" or ")}`);
    }
  }
  const share = invocation.text("deleted-share");
  if (share !== undefined && !/^\d*\.?\d+$/.test(share)) {
    throw usageError(`--deleted-share takes a number from 0 to 1, not "${share}"`);
  }
  const options = {
    columns: ordering && invocation.names(ordering),
    maxAgeMillis: invocation.duration("max-age"),
    targetRows: invocation.integer("target-rows"),
    deletedShare: share === undefined ? undefined : Number(share),
  };
  return name === undefined ? undefined : ({ name, ...options } as Strategy);
}
