// Plans and results, for people.

import type { CompactionPlan, CompactionResult, PlannedFile } from "../plan-types.js";
import type { FileTotals } from "../types.js";
import { count, likelyEnd, overlapsOf, plural, range, size } from "../wording.js";
import { columns } from "./text.js";

export function describePlan(name: string, plan: CompactionPlan): string[] {
  if (plan.tasks.length === 0) return [nothingToDo(name, plan), ...noteLines(plan)];
  const bytesOf = (files: PlannedFile[]): string => size(files.reduce((sum, file) => sum + file.bytes, 0));
  const cell = (files: PlannedFile[]): string =>
    files.length === 0 ? "-" : `${plural(files.length, "file")}, ${bytesOf(files)}`;
  const rows = plan.tasks.map((task) => [
    task.directory,
    cell(task.rewrites.flat()),
    cell(task.moves),
    String(task.outputLevel),
    task.reason,
  ]);
  const rewritten = plan.tasks.flatMap((task) => task.rewrites.flat());
  const moved = plan.tasks.flatMap((task) => task.moves);
  return [
    `Plan for ${name} at snapshot ${plan.snapshot}: ${plural(plan.tasks.length, "task")}, strategy ${plan.strategy}`,
    "",
    ...columns([["Bucket", "Rewrite", "Move", "To level", "Why"], ...rows], "lrrr"),
    "",
    `Of ${plural(plan.before.files, "file")}, it rewrites ${count(rewritten.length)} (${bytesOf(rewritten)}) and moves ${count(moved.length)} up as they are.`,
    ...(plan.tasks.some((task) => task.placement?.merges)
      ? ["Where postponed rows are placed, the other files of their partition may be rewritten too."]
      : []),
    ...outcome(plan),
    ...overlapsOf(plan.tasks).map(([column, change]) => `Other files that a file overlaps in ${column}: ${change}.`),
    ...noteLines(plan),
  ];
}

export function describeResult(name: string, result: CompactionResult, seconds: number): string[] {
  if (!result.committed) return [nothingToDo(name, result), ...noteLines(result)];
  const row = (label: string, key: keyof FileTotals, format: (value: number) => string): string[] => {
    const [before, after] = [result.before[key], result.after[key]];
    return [label, format(before), "→", format(after), change(before, after)];
  };
  const done = [
    result.filesRewritten > 0 && `Merged ${plural(result.filesRewritten, "file")} into ${count(result.filesWritten)}.`,
    result.filesMoved > 0 && `Moved ${plural(result.filesMoved, "file")} up without rewriting.`,
    result.verified && "Verified that the new files hold the same rows.",
  ];
  return [
    `Compacted ${name} in ${seconds.toFixed(2)} s: snapshot ${result.snapshot}`,
    "",
    ...columns(
      [
        ["", "Before", "", "After", ""],
        row("Files", "files", count),
        row("Size", "bytes", size),
        row("Records", "records", count),
        ...(result.before.maxSortedRuns > 0 ? [row("Sorted runs", "maxSortedRuns", count)] : []),
      ],
      "lrlrr",
    ),
    "",
    done.filter(Boolean).join(" "),
    ...(result.filesRewritten > 0 ? ["The old files stay until their snapshots expire: see lithify expire."] : []),
    ...noteLines(result),
  ];
}

export function noteLines({ notes }: { notes: string[] }): string[] {
  return notes.map((note) => `Note: ${note}`);
}

function outcome({ before, after, forecast }: CompactionPlan): string[] {
  if (!after || !forecast) return [];
  const likely = likelyEnd(forecast.files, after.files);
  const changes = [
    `Files: ${count(before.files)} → ${range(forecast.files)}${likely ? `, ${likely}` : ""}`,
    before.maxSortedRuns > 0 && `sorted runs in a bucket: ${before.maxSortedRuns} → ${range(forecast.maxSortedRuns)}`,
    `records: ${count(before.records)} → ${range(forecast.records)}`,
  ];
  return [`${changes.filter(Boolean).join("; ")}.`];
}

function nothingToDo(name: string, { snapshot, before, notes }: CompactionPlan | CompactionResult): string {
  if (snapshot === null) return `Nothing to do: ${name} has no data yet.`;
  const isCompact = before.maxSortedRuns <= 1 && notes.length === 0;
  return `Nothing to do: ${isCompact ? `${name} is compact` : `the plan has no task for ${name}`} at snapshot ${snapshot}.`;
}

function change(before: number, after: number): string {
  const percent = Math.trunc(((after - before) / before) * 100);
  return percent ? `${percent > 0 ? "+" : ""}${percent}%` : "";
}
