// What `tag` and `branch` share: their three actions, and the report of a deletion.

import type { Deleted } from "../named-types.js";
import type { Table } from "../table.js";
import type { OperationOptions } from "../types.js";
import { plural, size } from "../wording.js";
import { type Command, DRY_RUN_FLAG, type Flag, type Invocation, JSON_FLAG, usageError } from "./command.js";
import { recordOutcome } from "./outcome.js";
import { print, printJson } from "./output.js";
import { withProgress } from "./progress.js";
import { noteLines } from "./reports.js";
import { openBranch } from "./versions.js";

interface Report {
  json: object;
  lines: string[];
}

type Options = OperationOptions & { dryRun: boolean };

interface Kind {
  name: "tag" | "branch";
  summary: string;
  flags: Record<string, Flag>;
  /** The flags that only `create` takes. */
  createFlags: Record<string, Flag>;
  list(table: Table): Promise<Report>;
  create(table: Table, name: string, invocation: Invocation, options: Options): Promise<Report>;
  delete(table: Table, name: string, options: Options): Promise<Deleted>;
}

export function commandFor(kind: Kind): Command {
  return {
    name: kind.name,
    summary: kind.summary,
    operands: ["list|create|delete", "TABLE", "[NAME]"],
    flags: { ...kind.createFlags, "dry-run": DRY_RUN_FLAG, ...kind.flags, json: JSON_FLAG },
    async run(whole) {
      const [action, invocation] = [whole.operands[0], whole.afterAction()];
      const { json, lines } = await act(kind, action, invocation);
      await (invocation.has("json") ? printJson(json) : print(lines));
    },
  };
}

async function act(kind: Kind, action: string | undefined, invocation: Invocation): Promise<Report> {
  const [name, dryRun] = [invocation.operands[1], invocation.has("dry-run")];
  if (action !== "list" && action !== "create" && action !== "delete") {
    throw usageError(`${kind.name} takes list, create or delete before the table`);
  }
  const misplaced = Object.keys(kind.createFlags).find((flag) => invocation.has(flag) && action !== "create");
  if (misplaced) throw usageError(`--${misplaced} is only for ${kind.name} create`);
  if ((name === undefined) !== (action === "list")) {
    throw usageError(`${kind.name} ${action} ${action === "list" ? "takes no" : "needs a"} NAME`);
  }
  const { table } = await openBranch(invocation);
  if (name === undefined) return kind.list(table);
  const report = await withProgress(async (hooks) => {
    if (action === "create") return kind.create(table, name, invocation, { ...hooks, dryRun });
    return describeDeleted(`the ${kind.name} ${name}`, await kind.delete(table, name, { ...hooks, dryRun }));
  }, "Stopping. The table stays valid.");
  if (!dryRun) recordOutcome(`the ${kind.name} is ${action}d`);
  return report;
}

function describeDeleted(what: string, result: Deleted): Report {
  const { dryRun, paths, bytes, files } = result;
  const summary = `${dryRun ? "Would delete" : "Deleted"} ${what}, freeing ${size(bytes)} in ${plural(files, "file")}.`;
  return { json: result, lines: [...(dryRun ? paths : []), summary, ...noteLines(result)] };
}
