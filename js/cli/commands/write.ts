import { Catalog } from "../../catalog.js";
import { ensureWritable } from "../../core/requests.js";
import { writeChunks } from "../../core/write.js";
import type { Note, WriteOptions } from "../../types.js";
import { plural, size } from "../../wording.js";
import { type Command, JSON_FLAG, MEMORY_FLAG } from "../command.js";
import { ENCODING_FLAG } from "../documents.js";
import { holdSignals, recordCommit } from "../outcome.js";
import { print, printJson } from "../output.js";
import { withProgress } from "../progress.js";
import { noteLines } from "../reports.js";
import { BRANCH_FLAG, nameOf, openBranch } from "../versions.js";

export const write: Command = {
  name: "write",
  summary: "Commit rows from JSON Lines, JSON, CSV, Parquet or Arrow files as one snapshot; - is stdin",
  operands: ["TABLE", "FILE…"],
  flags: {
    format: { value: "FORMAT", help: "jsonl, json, csv, parquet or arrow (default: by each file's content)" },
    "date-order": { value: "ORDER", help: "dmy, mdy or ymd, for dates such as 03/04/26" },
    "earliest-year": { value: "YEAR", help: "the earliest year that two digits can mean, such as 1950" },
    decimal: { value: "MARK", help: "point or comma, for numbers such as 1,234" },
    encoding: ENCODING_FLAG,
    memory: MEMORY_FLAG,
    branch: BRANCH_FLAG,
    json: JSON_FLAG,
  },
  async run(invocation) {
    const options: WriteOptions = {
      format: invocation.choice("format", ["jsonl", "json", "csv", "parquet", "arrow"]),
      dateOrder: invocation.choice("date-order", ["dmy", "mdy", "ymd"]),
      earliestYear: invocation.integer("earliest-year"),
      decimal: invocation.choice("decimal", ["point", "comma"]),
      encoding: invocation.text("encoding"),
      memoryBytes: invocation.size("memory"),
    };
    const { table, opened } = await openBranch(invocation);
    if (!(opened.store instanceof Catalog)) await ensureWritable(opened.store, { commits: true });
    // Other commands start sooner without this code.
    const { InputFiles } = await import("../input-files.js");
    const inputs = new InputFiles(invocation.operands.slice(1));
    let notes: Note[] = [];
    let rows = 0;
    const committed = await withProgress(async ({ signal, onProgress }) => {
      const messages = await writeChunks(opened, inputs.chunks(options), {
        ...options,
        signal,
        onNotes(heard) {
          notes = heard;
        },
        onProgress(progress) {
          rows = progress.done;
          onProgress?.(progress);
        },
      }).finally(() => inputs.close());
      holdSignals();
      return table.commit(messages, { onProgress });
    });
    recordCommit(committed);
    const noteDetails = [...notes, ...committed.noteDetails];
    const result = { rows, ...committed, notes: noteDetails.map((note) => note.message), noteDetails };
    if (invocation.has("json")) return printJson(result);
    const stored = `${plural(result.records, "record")} in ${plural(result.files, "file")}, ${size(result.bytes)}`;
    const summary = result.committed
      ? `Wrote ${plural(rows, "row")} to ${nameOf(invocation)}: snapshot ${result.snapshot}, ${stored}.`
      : `Nothing to write: ${rows === 0 ? "the input has no rows" : "the table's options ignore every row"}.`;
    await print([summary, ...noteLines(result)]);
  },
};
