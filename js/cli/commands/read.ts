import { readEncoded, readRows } from "../../core/rows.js";
import type { OpenedStore } from "../../core/stepping.js";
import type { ReadOptions } from "../../types.js";
import { type Command, MEMORY_FLAG, usageError } from "../command.js";
import { write } from "../output.js";
import { alignedTable, csv } from "../row-formats.js";
import { openBranch, VERSION_FLAGS, versionOf } from "../versions.js";

type Format = (opened: OpenedStore, options: ReadOptions) => AsyncIterable<string | Uint8Array>;

const FORMATS = new Map<string, Format>([
  ["table", (opened, options) => alignedTable(readRows(opened, options))],
  ["jsonl", (opened, options) => readEncoded(opened, "json", options)],
  ["csv", (opened, options) => csv(readRows(opened, options), process.stdout.isTTY)],
  ["arrow", (opened, options) => readEncoded(opened, "arrowStream", options)],
  ["parquet", (opened, options) => readEncoded(opened, "parquet", options)],
]);

export const read: Command = {
  name: "read",
  summary: "Print the merged rows",
  operands: ["TABLE"],
  flags: {
    format: { value: "FORMAT", help: "table (the default), jsonl, csv, parquet, or arrow (an IPC stream)" },
    ...VERSION_FLAGS,
    memory: MEMORY_FLAG,
  },
  async run(invocation) {
    const name = invocation.text("format") ?? "table";
    const format = FORMATS.get(name);
    if (!format) throw usageError(`there is no format "${name}"`, `The formats are ${[...FORMATS.keys()].join(", ")}.`);
    const isBinary = name === "arrow" || name === "parquet";
    if (isBinary && process.stdout.isTTY) throw usageError(`${name} is binary`, "Send it to a file or a pipe.");
    const options = {
      ...versionOf(invocation),
      memoryBytes: invocation.size("memory"),
    };
    for await (const chunk of format((await openBranch(invocation)).opened, options)) await write(chunk);
  },
};
