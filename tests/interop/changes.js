// Tables whose compactions look up older records, keep deletion vectors or write a changelog, for random histories.

import { assertSameRows, parseLines } from "../support/rows.js";
import { filesOf, newest } from "../support/tables.js";

const VECTORS = { "deletion-vectors.enabled": "true" };
const LOOKUP = { "changelog-producer": "lookup" };
const MODES = [
  VECTORS,
  { ...VECTORS, "deletion-vectors.bitmap64": "true", "index-file-in-data-file-dir": "true" },
  { ...VECTORS, "deletion-vectors.merge-on-read": "true" },
  { ...VECTORS, ...LOOKUP },
  LOOKUP,
  { "force-lookup": "true" },
  { "changelog-producer": "full-compaction" },
  { "changelog-producer": "input" },
];

/** Options that suit a table from `randomTable`. */
export function randomChangeOptions(random, { options, columns }) {
  const chosen = { ...(options["merge-engine"] === "first-row" ? LOOKUP : random.pick(MODES)) };
  if (/lookup|full/.test(chosen["changelog-producer"]) && random.chance(50)) {
    chosen["changelog-producer.row-deduplicate"] = "true";
    const ignored = Object.keys(columns).filter(() => random.chance(50));
    if (ignored.length > 0) chosen["changelog-producer.row-deduplicate-ignore-fields"] = `${ignored}`;
  }
  return chosen;
}

/** A planner that brings level 0 up and leaves the older levels to be looked up. */
export function liftLevelZero({ buckets }) {
  return buckets.map(({ files }) => ({ files: files.filter((file) => file.level === 0) }));
}

export function snapshotOf(folder) {
  return newest(filesOf(folder), "snapshot")?.id ?? 0;
}

/** What a streaming consumer gets after each table's snapshot `since`, row for row and in order. Returns how many. */
export async function assertSameChangelog(java, [actual, actualSince], [expected, expectedSince]) {
  const numbered = async (folder, since) =>
    parseLines(await java.text("changelog", folder, since, snapshotOf(folder))).map((row, _at) => ({ ...row, _at }));
  const [got, want] = [await numbered(actual, actualSince), await numbered(expected, expectedSince)];
  const extra = ["_at", "_kind"].map((name) => ({ name, type: "STRING" }));
  const fields = [...extra, ...newest(filesOf(expected), "schema").fields];
  assertSameRows({ fields }, got, want, { message: "the changelog" });
  return want.length;
}
