// What the commands that change a table's rows or its schema share.

import type { Edited } from "../edit-types.js";
import type { OperationOptions } from "../types.js";
import { count, plural, size } from "../wording.js";
import { DRY_RUN_FLAG, type Flag, type Invocation, JSON_FLAG, usageError } from "./command.js";
import { recordOutcome } from "./outcome.js";
import { print, printJson } from "./output.js";
import { withProgress } from "./progress.js";
import { noteLines } from "./reports.js";
import { BRANCH_FLAG } from "./versions.js";

export const EDIT_FLAGS: Record<string, Flag> = { "dry-run": DRY_RUN_FLAG, branch: BRANCH_FLAG, json: JSON_FLAG };

/** Makes the change, or its dry run, and reports it. */
export async function edit<Result extends object>(
  invocation: Invocation,
  change: (options: OperationOptions & { dryRun: boolean }) => Promise<Result>,
  describe: (result: Result) => string[],
): Promise<void> {
  const dryRun = invocation.has("dry-run");
  const result = await withProgress((hooks) => change({ ...hooks, dryRun }), "Stopping. The table stays valid.");
  if (!dryRun) recordOutcome("the table is changed");
  await (invocation.has("json") ? printJson(result) : print(describe(result)));
}

/** `what` follows the verb, whose two forms are as in "delete" and "Deleted". */
export function describeEdit(result: Edited, [verb, past]: [string, string], what: string): string[] {
  const { dryRun, committed, snapshot, filesAdded, bytesAdded, filesRemoved } = result;
  if (dryRun) return [`Would ${verb} ${what}.`, ...noteLines(result)];
  if (!committed) return [`Nothing to ${verb}.`, ...noteLines(result)];
  const files = `Added ${plural(filesAdded, "file")} (${size(bytesAdded)}) and removed ${count(filesRemoved)}`;
  return [`${past} ${what}: snapshot ${snapshot}. ${files}.`, ...noteLines(result)];
}

export function requiredCondition(invocation: Invocation): string {
  const where = invocation.text("where");
  if (where === undefined) throw usageError("name the rows with --where", "For all of them: --where TRUE");
  return where;
}
