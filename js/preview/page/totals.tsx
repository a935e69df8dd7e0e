import type { Bounds, EstimatedPlan, FileInfo, Forecast } from "../../plan.js";
import type { Snapshot } from "./reading.js";
import { Tile } from "./tile.js";
import { likelyEnd, range, short, size } from "./wording.js";

interface Props {
  now: Snapshot;
  plan: EstimatedPlan | undefined;
}

export function Totals({ now: { info, files }, plan }: Props) {
  const after = (figure: keyof Forecast): string | undefined => plan && range(plan.forecast[figure], short);
  const deleted = deletedIn(files.buckets.flatMap((bucket) => bucket.files));
  return (
    <dl class="totals">
      <Tile
        name="Data files"
        now={short(info.files)}
        after={after("files")}
        remark={plan && likelyEnd(plan.forecast.files, plan.after.files)}
      />
      {files.hasPrimaryKey && (
        <Tile name="Most sorted runs" now={short(info.maxSortedRuns)} after={after("maxSortedRuns")} />
      )}
      {/* Metadata does not tell how well the rows will compress. */}
      <Tile name="Size" now={size(info.bytes)} />
      <Tile name="Stored records" now={short(info.records)} after={after("records")} />
      <Tile name="Deleted records" now={range(deleted, short)} after={after("deletedRecords")} />
    </dl>
  );
}

/** Old writers did not count a file's deletes. */
export function deletedIn(files: FileInfo[]): Bounds {
  const total = (of: (file: FileInfo) => number): number => files.reduce((sum, file) => sum + of(file), 0);
  return {
    least: total((file) => file.deletedRecords ?? 0),
    most: total((file) => file.deletedRecords ?? file.records),
  };
}
