// The list of buckets, each drawn before and after its task.

import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { BucketFiles, EstimatedPlan, FileList } from "../../plan.js";
import { Guarded } from "./guarded.js";
import { type Box, layOut, sum, type Task } from "./layout.js";
import { describe, FATES, Picture } from "./picture.js";
import { count, plural, sentence, size } from "./wording.js";

const PAGE = 12;
const MORE = 2 * PAGE;

type Order = (a: BucketFiles, b: BucketFiles) => number;

const ORDERS: Record<string, Order> = {
  "Worst first": (a, b) => b.sortedRuns - a.sortedRuns || b.files.length - a.files.length,
  "Biggest first": (a, b) => sum(b.files, "bytes") - sum(a.files, "bytes"),
  "By partition": () => 0,
};

export function Buckets({ files, plan }: { files: FileList; plan: EstimatedPlan | undefined }) {
  const [filter, setFilter] = useState("");
  const [order, setOrder] = useState("Worst first");
  const [onlyTasks, setOnlyTasks] = useState(false);
  const [shown, setShown] = useState(PAGE);
  const section = useRef<HTMLElement>(null);
  // The button may have gone, and reading goes on at the first new bucket.
  useLayoutEffect(() => {
    if (shown > PAGE) section.current?.querySelectorAll("article")[shown - MORE]?.focus();
  }, [shown]);
  const tasks = useMemo(() => tasksByBucket(files.buckets, plan?.tasks ?? []), [files, plan]);
  const sorted = useMemo(() => files.buckets.toSorted(ORDERS[order]), [files, order]);
  const matches = (bucket: BucketFiles): boolean =>
    `${bucket.directory} ${partitionOf(bucket).join(" ")}`.toLowerCase().includes(filter.trim().toLowerCase());
  const chosen = sorted.filter((bucket) => (!onlyTasks || tasks.has(bucket)) && (!filter || matches(bucket)));
  return (
    <section ref={section} class="buckets" aria-labelledby="buckets-title">
      <div class="toolbar">
        <h2 id="buckets-title">{plural(files.buckets.length, "bucket")}</h2>
        <label class="check">
          <input type="checkbox" checked={onlyTasks} onChange={(event) => setOnlyTasks(event.currentTarget.checked)} />
          Only with a task
        </label>
        <input
          type="search"
          aria-label="Filter buckets"
          placeholder="Filter"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
        <select aria-label="Order of buckets" value={order} onChange={(event) => setOrder(event.currentTarget.value)}>
          {Object.keys(ORDERS).map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </div>
      <ul class="legend">
        {Object.entries(FATES).map(([fate, meaning]) => (
          <li key={fate}>
            <span class={`swatch ${fate}`} />
            {meaning}
          </li>
        ))}
        <li class="axes">across: {files.hasPrimaryKey ? "keys" : "rows"} · area: bytes</li>
      </ul>
      {chosen.slice(0, shown).map((bucket) => (
        <Guarded key={JSON.stringify([bucket.partition, bucket.bucket])} what={bucket.directory}>
          <Bucket bucket={bucket} task={tasks.get(bucket)} />
        </Guarded>
      ))}
      {chosen.length === 0 && (
        <p class="card empty">{files.buckets.length === 0 ? "The table holds no data files." : "No bucket matches."}</p>
      )}
      {chosen.length > shown && (
        <button type="button" class="more" onClick={() => setShown(shown + MORE)}>
          Show more ({count(chosen.length - shown)} left)
        </button>
      )}
    </section>
  );
}

function Bucket({ bucket, task }: { bucket: BucketFiles; task: Task | undefined }) {
  const rows = useMemo(() => layOut(bucket, task), [bucket, task]);
  const [pointed, setPointed] = useState<Box>();
  const isCurrent = pointed && rows.some((row) => row.before.includes(pointed) || row.after.includes(pointed));
  const shared = { rows, hasLevels: bucket.topLevel > 0, onPoint: setPointed };
  const totals = (files: number, runs: number): string =>
    plural(files, "file") + (bucket.sortedRuns > 0 ? ` · ${plural(runs, "sorted run")}` : "");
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
            <b>Now</b> {totals(bucket.files.length, bucket.sortedRuns)}
          </p>
          <Picture label={`Files of ${bucket.directory} now`} side="before" {...shared} />
        </div>
        {task ? (
          <div>
            <p class="side-title">
              <b>After</b> {totals(task.estimate.filesAfter, task.estimate.sortedRunsAfter)}
            </p>
            <Picture label={`Files of ${bucket.directory} after`} side="after" {...shared} />
          </div>
        ) : (
          <p class="unchanged">Unchanged</p>
        )}
      </div>
      <p class="caption">{isCurrent ? describe(pointed).join(" · ") : explain(task)}</p>
    </article>
  );
}

/** Partitions whose values are null or blank share a folder, so only its files tell which bucket a task is for. */
function tasksByBucket(buckets: BucketFiles[], tasks: Task[]): Map<BucketFiles, Task> {
  const byPath = new Map<string, Task>();
  for (const task of tasks) {
    for (const { name } of [...task.rewrites.flat(), ...task.moves]) byPath.set(`${task.directory}/${name}`, task);
  }
  return new Map(
    buckets.flatMap((bucket) => {
      const task = bucket.files.map(({ name }) => byPath.get(`${bucket.directory}/${name}`)).find(Boolean);
      return task ? [[bucket, task]] : [];
    }),
  );
}

/** A value is quoted where it would otherwise be invisible, or pass for null. */
function partitionOf({ partition }: BucketFiles): string[] {
  const shown = (value: string | null) =>
    value !== null && /^(\s*|null)$/.test(value) ? JSON.stringify(value) : value;
  return Object.entries(partition).map(([column, value]) => `${column}=${shown(value)}`);
}

function explain(task: Task | undefined): string {
  if (!task) return "This plan has no task here.";
  const rewritten = task.rewrites.flat().length;
  const rewrites = rewritten > 0 ? ` Rewrites ${plural(rewritten, "file")}, ${size(task.estimate.bytes)}.` : "";
  const moves = task.moves.length > 0 ? ` Moves ${plural(task.moves.length, "file")}.` : "";
  return sentence(task.reason) + rewrites + moves;
}
