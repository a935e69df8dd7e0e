// The list of buckets, with its filter, order and legend.

import { useMemo, useState } from "preact/hooks";
import type { BucketFiles, EstimatedPlan, FileList } from "../../plan.js";
import { Bucket, partitionOf } from "./bucket.js";
import { workByBucket } from "./bucket-work.js";
import { Guarded } from "./guarded.js";
import { sum } from "./layout.js";
import { ShowMore, usePaging } from "./paging.js";
import { FATES } from "./picture.js";
import { plural } from "./wording.js";

const PAGE = 12;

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
  const paging = usePaging<HTMLElement>(PAGE, "article");
  const work = useMemo(() => workByBucket(files.buckets, plan?.tasks ?? []), [files, plan]);
  const mayMerge = plan?.tasks.some(({ placement }) => placement?.merges);
  const legend = Object.entries(FATES).filter(([fate]) => fate !== "reached" || mayMerge);
  const sorted = useMemo(() => files.buckets.toSorted(ORDERS[order]), [files, order]);
  const matches = (bucket: BucketFiles): boolean =>
    `${bucket.directory} ${partitionOf(bucket).join(" ")}`.toLowerCase().includes(filter.trim().toLowerCase());
  const chosen = sorted.filter((bucket) => (!onlyTasks || work.has(bucket)) && (!filter || matches(bucket)));
  return (
    <section ref={paging.list} class="buckets" aria-labelledby="buckets-title">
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
        {legend.map(([fate, meaning]) => (
          <li key={fate}>
            <span class={`swatch ${fate}`} />
            {meaning}
          </li>
        ))}
        <li>
          <span class="swatch kept deleted" />
          deleted rows
        </li>
        <li class="axes">across: {files.hasPrimaryKey ? "keys" : "rows"} · area: bytes</li>
      </ul>
      {chosen.slice(0, paging.shown).map((bucket) => (
        <Guarded key={JSON.stringify([bucket.partition, bucket.bucket])} what={bucket.directory}>
          <Bucket bucket={bucket} work={work.get(bucket)} />
        </Guarded>
      ))}
      {chosen.length === 0 && (
        <p class="card empty">{files.buckets.length === 0 ? "The table holds no data files." : "No bucket matches."}</p>
      )}
      <ShowMore paging={paging} of={chosen.length} />
    </section>
  );
}
