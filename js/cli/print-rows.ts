// Prints the rows of a query, in the format that was asked for.

import type { Query } from "../core/queries.js";
import { readEncoded, readRows } from "../core/rows.js";
import type { OpenedStore } from "../core/stepping.js";
import { type Flag, type Invocation, usageError } from "./command.js";
import { write } from "./output.js";
import { alignedTable, asSpelt, csv } from "./row-formats.js";
import { openBranch } from "./versions.js";

type Format = (opened: OpenedStore, query: Query) => AsyncIterable<string | Uint8Array>;

const FORMATS = new Map<string, Format>([
  ["table", (opened, query) => alignedTable(readRows(opened, query, asSpelt))],
  ["jsonl", (opened, query) => readEncoded(opened, "json", query)],
  ["csv", (opened, query) => csv(readRows(opened, query, asSpelt), process.stdout.isTTY)],
  ["arrow", (opened, query) => readEncoded(opened, "arrowStream", query)],
  ["parquet", (opened, query) => readEncoded(opened, "parquet", query)],
]);

export const FORMAT_FLAGS: Record<string, Flag> = {
  format: { value: "FORMAT", help: "table (the default), jsonl, csv, parquet, or arrow (an IPC stream)" },
  json: { help: "the same as --format jsonl" },
};

export async function printRows(invocation: Invocation, query: Query): Promise<void> {
  const name = invocation.text("format") ?? (invocation.has("json") ? "jsonl" : "table");
  if (invocation.has("json") && name !== "jsonl") throw usageError("give --json or --format, not both");
  const format = FORMATS.get(name);
  if (!format) throw usageError(`there is no format "${name}"`, `The formats are ${[...FORMATS.keys()].join(", ")}.`);
  const isBinary = name === "arrow" || name === "parquet";
  if (isBinary && process.stdout.isTTY) throw usageError(`${name} is binary`, "Send it to a file or a pipe.");
  for await (const chunk of format((await openBranch(invocation)).opened, query)) await write(chunk);
}
