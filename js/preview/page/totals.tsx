import type { FileTotals } from "../../plan.js";
import { short, size } from "./wording.js";

interface Props {
  now: FileTotals;
  after: FileTotals | undefined;
  hasPrimaryKey: boolean;
}

export function Totals({ now, after = now, hasPrimaryKey }: Props) {
  const average = ({ bytes, files }: FileTotals): string => size(Math.round(bytes / Math.max(files, 1)));
  const tile = (name: string, of: (totals: FileTotals) => string, isForeseen = true) => (
    <div class="card tile">
      <dt>{name}</dt>
      <dd>
        {of(now)}
        {isForeseen && of(after) !== of(now) && <span class="after"> → {of(after)}</span>}
      </dd>
    </div>
  );
  return (
    <dl class="totals">
      {tile("Data files", ({ files }) => short(files))}
      {hasPrimaryKey
        ? tile("Most sorted runs", ({ maxSortedRuns }) => short(maxSortedRuns))
        : tile("Average file", average)}
      {/* Metadata cannot tell how far a merge shrinks these two. */}
      {tile("Size", ({ bytes }) => size(bytes), false)}
      {tile("Stored records", ({ records }) => short(records), false)}
    </dl>
  );
}
