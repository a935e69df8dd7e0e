import type { BranchInfo, FileSums, History, SnapshotInfo } from "../../history-types.js";
import { count, size } from "../../wording.js";
import { type Command, JSON_FLAG } from "../command.js";
import { print, printJson } from "../output.js";
import { withProgress } from "../progress.js";
import { noteLines } from "../reports.js";
import { columns, utcTime } from "../text.js";
import { BRANCH_FLAG, nameOf, openBranch } from "../versions.js";

const HEADER = ["Snapshot", "Time", "Kind", "Added", "Removed", "Files", "Size", "Writer", "Tags"];

export const history: Command = {
  name: "history",
  summary: "List the snapshots with what each commit changed, the tags and the branches",
  operands: ["TABLE"],
  flags: { limit: { value: "N", help: "only the newest N snapshots" }, branch: BRANCH_FLAG, json: JSON_FLAG },
  async run(invocation) {
    const limit = invocation.integer("limit");
    const { table } = await openBranch(invocation);
    const found = await withProgress((options) => table.history({ ...options, limit }), "Stopping.");
    await (invocation.has("json") ? printJson(found) : print(describe(nameOf(invocation), found)));
  },
};

function describe(name: string, found: History): string[] {
  const rows = found.snapshots.toReversed().map(cellsOf);
  return [
    ...(rows.length === 0 ? [`${name} has no snapshot yet.`] : columns([HEADER, ...rows], "rllrrrr")),
    ...found.branches.map(describeBranch),
    ...noteLines(found),
  ];
}

function cellsOf({ snapshot, hasExpired, changes, contents, tags, ...commit }: SnapshotInfo): string[] {
  const cell = (sums: FileSums | undefined): string =>
    sums === undefined ? "?" : sums.files === 0 ? "-" : `${count(sums.files)} (${size(sums.bytes)})`;
  return [
    hasExpired ? `(${snapshot})` : String(snapshot),
    utcTime(commit.commitTimeMillis),
    commit.commitKind,
    cell(changes?.added),
    cell(changes?.removed),
    contents ? count(contents.files) : "?",
    contents ? size(contents.bytes) : "?",
    commit.commitUser,
    tags.join(", "),
  ];
}

function describeBranch({ name, snapshot, sharedSnapshot }: BranchInfo): string {
  const state = snapshot === null ? "has no snapshot" : `is at snapshot ${snapshot}`;
  return `Branch ${name} ${state}${sharedSnapshot === null ? "" : `, and shares snapshot ${sharedSnapshot}`}.`;
}
