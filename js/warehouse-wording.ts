// What is due and what was done, as the command line and the preview page say it.

import type { BranchStatus, Chore, Done, Figures, Health } from "./warehouse-types.js";
import { count, plural, size } from "./wording.js";

export const BEST_FIRST: readonly Health[] = ["healthy", "needs-maintenance", "unsupported", "damaged"];

const DUE: Record<Chore, (figures: Figures) => string> = {
  "expire-partitions": (figures) => `drop ${plural(figures.overduePartitions, "partition")}`,
  compact: ({ bytesToRewrite, invisibleRows }) =>
    `compact ${size(bytesToRewrite)}${invisibleRows > 0 ? `, for ${plural(invisibleRows, "invisible row")}` : ""}`,
  "publish-iceberg": () => "update the Iceberg metadata",
  "create-tags": (figures) => `make ${plural(figures.missingTags, "tag")}`,
  "expire-tags": (figures) => `expire ${plural(figures.overdueTags, "tag")}`,
  "expire-consumers": (figures) => `expire ${plural(figures.overdueConsumers, "consumer")}`,
  "expire-snapshots": (figures) => `expire ${plural(figures.overdueSnapshots, "snapshot")}`,
};

export function dueClauses({ due, figures }: BranchStatus): string[] {
  return due.map((chore) => DUE[chore](figures));
}

export function doneClauses(done: Done): string[] {
  const clause = (amount: number, noun: string, verb: string): string[] =>
    amount > 0 ? [`${plural(amount, noun)} ${verb}`] : [];
  return [
    ...clause(done.partitionsDropped.length, "partition", "dropped"),
    ...clause(done.filesCompacted, "file", `compacted into ${count(done.filesWritten)}`),
    ...(done.icebergPublished ? ["Iceberg metadata updated"] : []),
    ...clause(done.tagsCreated.length, "tag", "made"),
    ...clause(done.tagsExpired.length, "tag", "expired"),
    ...clause(done.consumersExpired.length, "consumer", "expired"),
    ...clause(done.snapshotsExpired, "snapshot", "expired"),
    ...clause(done.changelogsExpired, "changelog", "expired"),
    ...clause(done.orphansRemoved, "orphan", "removed"),
    ...(done.bytesFreed > 0 ? [`${size(done.bytesFreed)} freed`] : []),
  ];
}
