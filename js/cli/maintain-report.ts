// What `maintain` did, in words.

import type { Done, MaintainResult, Outcome, TableReport } from "../warehouse-types.js";
import { count, plural, size } from "../wording.js";
import { remarks } from "./tables.js";

export const OUTCOMES: Outcome[] = ["done", "nothing-to-do", "postponed", "failed"];

export function describeTable(report: TableReport, dryRun: boolean): string[] {
  const work = clausesOf(report.done).join(", ");
  return [`${report.name}: ${wordFor(report.outcome, dryRun)}${work && ` (${work})`}`, ...remarks(report)];
}

export function describeRun({ tables, dryRun, stopped }: MaintainResult, seconds: number): string {
  const tally = OUTCOMES.flatMap((outcome) => {
    const found = tables.filter((table) => table.outcome === outcome).length;
    return found > 0 ? [`${count(found)} ${wordFor(outcome, dryRun)}`] : [];
  });
  const summary = `${plural(tables.length, "table")} in ${seconds.toFixed(1)} s${tally.length > 0 ? ": " : ""}`;
  return `${summary}${tally.join(", ")}.${stopped ? " The run was stopped." : ""}${dryRun ? " Nothing was changed." : ""}`;
}

function wordFor(outcome: Outcome, dryRun: boolean): string {
  return outcome === "done" && dryRun ? "would be done" : outcome.replaceAll("-", " ");
}

function clausesOf(done: Done): string[] {
  const clause = (amount: number, noun: string, verb: string): string[] =>
    amount > 0 ? [`${plural(amount, noun)} ${verb}`] : [];
  return [
    ...clause(done.partitionsDropped.length, "partition", "dropped"),
    ...clause(done.filesCompacted, "file", `compacted into ${count(done.filesWritten)}`),
    ...clause(done.tagsCreated.length, "tag", "made"),
    ...clause(done.tagsExpired.length, "tag", "expired"),
    ...clause(done.consumersExpired.length, "consumer", "expired"),
    ...clause(done.snapshotsExpired, "snapshot", "expired"),
    ...clause(done.changelogsExpired, "changelog", "expired"),
    ...clause(done.orphansRemoved, "orphan", "removed"),
    ...(done.bytesFreed > 0 ? [`${size(done.bytesFreed)} freed`] : []),
  ];
}
