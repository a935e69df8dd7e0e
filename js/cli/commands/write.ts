import { Catalog } from "../../catalog.js";
import type { Chunk } from "../../core/protocol.js";
import { ensureWritable } from "../../core/requests.js";
import type { OpenedStore } from "../../core/stepping.js";
import { feed, overwriteWith, writeChunks } from "../../core/write.js";
import type { Edited } from "../../edit-types.js";
import { tableIn } from "../../table.js";
import type { Note, WriteOptions } from "../../types.js";
import { plural, size } from "../../wording.js";
import { type Command, type Invocation, MEMORY_FLAG, usageError } from "../command.js";
import { ENCODING_FLAG } from "../documents.js";
import { describeEdit, EDIT_FLAGS, edit } from "../edits.js";
import { holdSignals, recordCommit } from "../outcome.js";
import { print, printJson } from "../output.js";
import { PARTITION_FLAG, partitionsOf } from "../partitions.js";
import { withProgress } from "../progress.js";
import { noteLines } from "../reports.js";
import { nameOf, openBranch } from "../versions.js";

export const write: Command = {
  name: "write",
  summary: "Commit rows from JSON Lines, JSON, CSV, Parquet or Arrow files as one snapshot; - is stdin",
  operands: ["TABLE", "FILE…"],
  flags: {
    overwrite: { help: "replace the partitions that get rows or, without partitions, the whole table" },
    partition: { ...PARTITION_FLAG, help: "with --overwrite, replace exactly these partitions" },
    format: { value: "FORMAT", help: "jsonl, json, csv, parquet or arrow (default: by each file's content)" },
    "date-order": { value: "ORDER", help: "dmy, mdy or ymd, for dates such as 03/04/26" },
    "earliest-year": { value: "YEAR", help: "the earliest year that two digits can mean, such as 1950" },
    decimal: { value: "MARK", help: "point or comma, for numbers such as 1,234" },
    spaces: { value: "RULE", help: "keep or trim, for spaces around unquoted text in CSV" },
    encoding: ENCODING_FLAG,
    memory: MEMORY_FLAG,
    ...EDIT_FLAGS,
  },
  async run(invocation) {
    const options: WriteOptions = {
      format: invocation.choice("format", ["jsonl", "json", "csv", "parquet", "arrow"]),
      dateOrder: invocation.choice("date-order", ["dmy", "mdy", "ymd"]),
      earliestYear: invocation.integer("earliest-year"),
      decimal: invocation.choice("decimal", ["point", "comma"]),
      spaces: invocation.choice("spaces", ["keep", "trim"]),
      encoding: invocation.text("encoding"),
      memoryBytes: invocation.size("memory"),
    };
    const partitions = partitionsOf(invocation);
    if (partitions && !invocation.has("overwrite")) throw usageError("--partition needs --overwrite");
    const { opened } = await openBranch(invocation);
    if (!(opened.store instanceof Catalog || invocation.has("dry-run")))
      await ensureWritable(opened.store, { commits: true });
    // Other commands start sooner without this code.
    const { InputFiles } = await import("../input-files.js");
    const inputs = new InputFiles(invocation.operands.slice(1));
    const chunks = inputs.chunks(options);
    const what = ({ rows }: Edited): string => `${nameOf(invocation)} with ${plural(rows, "row")}`;
    try {
      if (invocation.has("overwrite")) {
        await edit(
          invocation,
          (call) => overwriteWith(opened, chunks, { ...options, ...call, partitions }),
          (result) => describeEdit(result, ["overwrite", "Overwrote"], what(result)),
        );
      } else if (invocation.has("dry-run")) {
        await edit(
          invocation,
          ({ signal, onProgress }) => feed(opened, "writeDryRun", chunks, { ...options, signal, onProgress }),
          (result) => describeEdit(result, ["write to", "Wrote to"], what(result)),
        );
      } else {
        await append(invocation, opened, chunks, options);
      }
    } finally {
      await inputs.close();
    }
  },
};

async function append(
  invocation: Invocation,
  opened: OpenedStore,
  chunks: AsyncGenerator<Chunk>,
  options: WriteOptions,
): Promise<void> {
  let notes: Note[] = [];
  let rows = 0;
  const committed = await withProgress(async ({ signal, onProgress }) => {
    const messages = await writeChunks(opened, chunks, {
      ...options,
      signal,
      onNotes(heard) {
        notes = heard;
      },
      onProgress(progress) {
        rows = progress.done;
        onProgress?.(progress);
      },
    });
    holdSignals();
    return tableIn(opened).commit(messages, { onProgress });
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
}
