// Numbers and users' text, as the command line and the preview page show them.

import type { FileSums } from "./history-types.js";
import type { Bounds, CompactionTask } from "./plan-types.js";

const SIZE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];
const ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };
const UNPRINTABLE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

/** Shows control characters instead of letting them act. */
export function printable(text: string): string {
  return text.replace(
    UNPRINTABLE,
    (found) => ESCAPES[found] ?? `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function count(value: number): string {
  return String(value).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function plural(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** One figure, or the two ends of its range. */
export function range({ least, most }: Bounds, spell: (figure: number) => string = count): string {
  return spell(least) === spell(most) ? spell(most) : `${spell(least)}–${spell(most)}`;
}

/** A plan's likely figure counts no record as replaced, so the real one is seldom higher. */
export function likelyEnd({ least, most }: Bounds, likely: number): string | undefined {
  return least < likely && likely < most ? `probably at most ${count(likely)}` : undefined;
}

/** For each column that tasks order rows by: how many others a file overlaps, over all their buckets. */
export function overlapsOf(tasks: readonly CompactionTask[]): [column: string, change: string][] {
  const ordering = tasks.filter((task) => task.overlaps);
  const mean = (index: number, when: "before" | "after"): number => {
    const files = (task: CompactionTask): number =>
      task.estimate?.[when === "before" ? "filesBefore" : "filesAfter"] ?? 1;
    const total = ordering.reduce((sum, task) => sum + files(task) * (task.overlaps?.[index]?.[when] ?? 0), 0);
    return (
      Math.round(
        (10 * total) /
          Math.max(
            1,
            ordering.reduce((sum, task) => sum + files(task), 0),
          ),
      ) / 10
    );
  };
  return (ordering[0]?.overlaps ?? []).map(({ column }, index) => [
    column,
    `${mean(index, "before")} → about ${mean(index, "after")}`,
  ]);
}

export function sums({ files, bytes, records }: FileSums): string {
  return `${plural(files, "file")}, ${size(bytes)}, ${plural(records, "record")}`;
}

export function size(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), SIZE_UNITS.length - 1);
  return `${(bytes / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${SIZE_UNITS[power]}`;
}
