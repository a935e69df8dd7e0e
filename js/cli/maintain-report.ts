// What `maintain` did, in words.

import type { MaintainResult, Outcome, TableReport } from "../warehouse-types.js";
import { doneClauses } from "../warehouse-wording.js";
import { count, plural } from "../wording.js";
import { remarks } from "./tables.js";

export const OUTCOMES: Outcome[] = ["done", "nothing-to-do", "postponed", "failed"];

export function describeTable(report: TableReport, dryRun: boolean): string[] {
  const work = doneClauses(report.done).join(", ");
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
