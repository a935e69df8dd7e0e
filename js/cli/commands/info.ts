import type { BucketInfo, TableInfo } from "../../types.js";
import { count, size, sums } from "../../wording.js";
import { type Command, JSON_FLAG } from "../command.js";
import { print, printJson } from "../output.js";
import { columns, utcTime } from "../text.js";
import { nameOf, openBranch, VERSION_FLAGS, versionOf } from "../versions.js";

const MOST_NAMED = 10;

export const info: Command = {
  name: "info",
  summary: "Show the schema, options, snapshot, and files by bucket and level",
  operands: ["TABLE"],
  flags: { ...VERSION_FLAGS, json: JSON_FLAG },
  async run(invocation) {
    const found = await (await openBranch(invocation)).table.info(versionOf(invocation));
    await (invocation.has("json") ? printJson(found) : print(describeTable(nameOf(invocation), found)));
  },
};

export function describeTable(name: string, table: TableInfo): string[] {
  const time = utcTime(table.commitTimeMillis ?? 0);
  const snapshot = table.snapshot === null ? "none yet" : `${table.snapshot} (${table.commitKind}, ${time})`;
  const roles = (column: string): string =>
    [table.primaryKeys.includes(column) && "primary key", table.partitionKeys.includes(column) && "partition"]
      .filter(Boolean)
      .join(", ");
  const section = (title: string, rows: string[][], alignment?: string): string[] =>
    rows.length === 0 ? [] : ["", title, ...columns(rows, alignment)];
  const buckets = table.buckets.map(bucketRow);
  return [
    name,
    ...columns([
      ["Snapshot", snapshot],
      ["Data", sums(table)],
      ...(table.maxSortedRuns > 0 ? [["Sorted runs", `at most ${count(table.maxSortedRuns)} in a bucket`]] : []),
      ...names("Tags", table.tags),
      ...names("Branches", table.branches),
    ]),
    ...section(
      `Columns (schema ${table.schemaId})`,
      table.columns.map((column) => [column.name, column.type, roles(column.name)]),
    ),
    ...section("Options", Object.entries(table.options)),
    ...section(
      "Buckets",
      buckets.length === 0 ? [] : [["Folder", "Runs", "Size", "Records", "Files by level"], ...buckets],
      "lrrr",
    ),
  ];
}

function names(title: string, all: string[] | null): string[][] {
  if (!all?.length) return [];
  const more = all.length > MOST_NAMED ? ` and ${count(all.length - MOST_NAMED)} more` : "";
  return [[title, all.slice(0, MOST_NAMED).join(", ") + more]];
}

function bucketRow({ directory, sortedRuns, levels }: BucketInfo): string[] {
  return [
    directory,
    count(sortedRuns),
    size(levels.reduce((sum, level) => sum + level.bytes, 0)),
    count(levels.reduce((sum, level) => sum + level.records, 0)),
    levels.map(({ level, files }) => `L${level}: ${count(files)}`).join(", "),
  ];
}
