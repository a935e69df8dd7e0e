// One bucket, drawn before and after its task.

import { useMemo, useState } from "preact/hooks";
import type { Bounds, BucketFiles, Forecast } from "../../plan.js";
import type { Work } from "./bucket-work.js";
import { type Box, layOut, sum } from "./layout.js";
import { describe, Picture } from "./picture.js";
import { deletedIn } from "./totals.js";
import { plural, range, sentence, size } from "./wording.js";

export function Bucket({ bucket, work }: { bucket: BucketFiles; work: Work | undefined }) {
  const rows = useMemo(() => layOut(bucket, work), [bucket, work]);
  const [pointed, setPointed] = useState<Box>();
  const isCurrent = pointed && rows.some((row) => row.before.includes(pointed) || row.after.includes(pointed));
  const shared = { rows, hasLevels: bucket.topLevel > 0, onPoint: setPointed };
  const exactly = (figure: number): Bounds => ({ least: figure, most: figure });
  const now = {
    files: exactly(bucket.files.length),
    maxSortedRuns: exactly(bucket.sortedRuns),
    deletedRecords: deletedIn(bucket.files),
  };
  const task = work?.task;
  return (
    <article class="card bucket" tabIndex={-1}>
      <header>
        <h3>
          {partitionOf(bucket).map((part) => (
            <bdi key={part} class="partition">
              {part}
            </bdi>
          ))}
          <span>{bucket.directory.split("/").at(-1)}</span>
        </h3>
        <span class="muted">{size(sum(bucket.files, "bytes"))}</span>
      </header>
      <div class="sides">
        <div>
          <p class="side-title">
            <b>Now</b> {totals(now)}
          </p>
          <Picture label={`Files of ${bucket.directory} now`} side="before" {...shared} />
        </div>
        {task && !task.placement ? (
          <div>
            <p class="side-title">
              <b>After</b> {totals(task.estimate.forecast)}
            </p>
            <Picture label={`Files of ${bucket.directory} after`} side="after" {...shared} />
          </div>
        ) : (
          <p class={work ? "undrawn" : "undrawn unchanged"}>{undrawn(work)}</p>
        )}
      </div>
      <p class="caption">{isCurrent ? describe(pointed).join(" · ") : explain(work)}</p>
    </article>
  );
}

/** A value is quoted where it would otherwise be invisible, or pass for null. */
export function partitionOf({ partition }: BucketFiles): string[] {
  const shown = (value: string | null) =>
    value !== null && /^(\s*|null)$/.test(value) ? JSON.stringify(value) : value;
  return Object.entries(partition).map(([column, value]) => `${column}=${shown(value)}`);
}

function some(bounds: Bounds, noun: string): string {
  return `${range(bounds)} ${noun}${range(bounds) === "1" ? "" : "s"}`;
}

function totals({ files, maxSortedRuns, deletedRecords }: Omit<Forecast, "records">): string {
  const parts = [
    some(files, "file"),
    maxSortedRuns.most > 0 && some(maxSortedRuns, "sorted run"),
    deletedRecords.most > 0 && some(deletedRecords, "deleted record"),
  ];
  return parts.filter(Boolean).join(" · ");
}

/** Metadata cannot tell which buckets postponed rows go to, so there is no picture of that. */
function undrawn(work: Work | undefined): string {
  if (!work) return "Unchanged";
  if (work.placement) return work.placement.merges ? "Merged with its share of the postponed rows" : "May gain files";
  const { placement, estimate } = work.task;
  return `Placed in ${plural(placement?.buckets ?? 0, "bucket")}, which makes ${some(estimate.forecast.files, "file")} in the partition`;
}

function explain(work: Work | undefined): string {
  if (!work) return "This plan has no task here.";
  if (work.placement) return "The task that places this partition's postponed rows reaches this bucket too.";
  const { rewrites, moves, reason } = work.task;
  const rewritten = rewrites.flat();
  return [
    sentence(reason),
    rewritten.length > 0 && `Rewrites ${plural(rewritten.length, "file")}, ${size(sum(rewritten, "bytes"))}.`,
    moves.length > 0 && `Moves ${plural(moves.length, "file")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
