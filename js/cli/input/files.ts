// Turns the files that `write` is given into chunks for the core.

import { createReadStream, createWriteStream } from "node:fs";
import { mkdtemp, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { JsonChunker } from "../../core/chunks.js";
import type { Chunk } from "../../core/protocol.js";
import { LithifyError, messageOf } from "../../errors.js";
import type { Store } from "../../store.js";
import { fsStore } from "../../stores/fs.js";
import { type Column, type Dialect, inputError, type TextRow } from "./dialect.js";
import { decode, detectEncoding, PIECE_BYTES } from "./encoding.js";
import { jsonRows } from "./json.js";
import { Spellings } from "./spellings.js";

export const FORMATS = ["jsonl", "json", "csv", "parquet", "arrow"] as const;
type Format = (typeof FORMATS)[number];

/** No path within a table starts with this. */
const OUTSIDE = "\0";
const SIGNATURES: [start: RegExp, format: Format][] = [
  [/^50415231/, "parquet"],
  [/^(4152524f57310000|ffffffff)/, "arrow"],
];
const UNREAD: [start: RegExp, what: string][] = [
  [/^(504b0304|d0cf11e0)/, "a spreadsheet or an archive"],
  [/^(1f8b|28b52ffd)/, "compressed"],
  [/^4f626a01/, "Avro"],
];

export class Inputs {
  readonly notes: string[] = [];
  #spool: string | undefined;

  constructor(
    private readonly operands: string[],
    private readonly columns: Column[],
    private readonly dialect: Dialect & { format: Format | undefined },
  ) {}

  /** The table's store, through which the core can also read a Parquet input by ranges. */
  beside(store: Store): Store {
    const get: Store["get"] = (path, range) => {
      const outside = path.slice(OUTSIDE.length);
      return path.startsWith(OUTSIDE)
        ? fsStore(dirname(outside)).get(basename(outside), range)
        : store.get(path, range);
    };
    return { ...store, get };
  }

  async *chunks(): AsyncGenerator<Chunk> {
    for (const operand of this.operands) {
      const file = operand === "-" ? "stdin" : operand;
      try {
        yield* this.#chunksOf(await this.#rereadable(operand), file);
      } catch (error) {
        if (error instanceof LithifyError) throw error;
        const isMissing = (error as NodeJS.ErrnoException).code === "ENOENT";
        throw inputError({ file }, isMissing ? "there is no such file" : `cannot read it: ${messageOf(error)}`);
      }
      yield { form: "break" };
    }
  }

  async close(): Promise<void> {
    if (this.#spool) await rm(this.#spool, { recursive: true, force: true });
  }

  /** A pipe is first copied to a file, since telling its format and encoding means reading it twice. */
  async #rereadable(operand: string): Promise<string> {
    if (operand !== "-" && (await stat(operand)).isFile()) return operand;
    this.#spool ??= await mkdtemp(join(tmpdir(), "lithify-input-"));
    const path = join(this.#spool, "input");
    await pipeline(operand === "-" ? process.stdin : createReadStream(operand), createWriteStream(path));
    return path;
  }

  async *#chunksOf(path: string, file: string): AsyncGenerator<Chunk> {
    const head = Buffer.concat(await createReadStream(path, { end: 7 }).toArray());
    const start = head.toString("hex");
    const unread = UNREAD.find(([signature]) => signature.test(start));
    if (unread) throw inputError({ file }, `it is ${unread[1]}`, "Save it as CSV, JSON Lines, Parquet or Arrow.");
    const format =
      this.dialect.format ?? SIGNATURES.find(([signature]) => signature.test(start))?.[1] ?? formatByName(file);
    if (format === "parquet") {
      yield { form: "parquet", path: OUTSIDE + path, size: (await stat(path)).size, file };
    } else if (format === "arrow") {
      for await (const bytes of createReadStream(path, { highWaterMark: PIECE_BYTES }))
        yield { form: "arrow", bytes, file };
    } else {
      const chunker = new JsonChunker(file);
      const encoding = this.dialect.encoding ?? (await detectEncoding(path, file, head));
      for await (const [json, line] of this.#textRows(() => decode(path, file, encoding), file, format)) {
        if (chunker.add(json, line)) yield* chunker.take();
      }
      yield* chunker.take();
    }
  }

  async *#textRows(
    text: () => AsyncGenerator<string>,
    file: string,
    format: Format | undefined,
  ): AsyncGenerator<TextRow> {
    let head = "";
    for await (const piece of text()) {
      head += piece;
      if (head.trim()) break;
    }
    if (!head.trim()) this.notes.push(`${file} is empty.`);
    const [columns, notes, spellings] = [this.columns, this.notes, new Spellings(this.dialect)];
    const isJson = format ? format !== "csv" : /^\s*(\{|\[\s*[{\]])/.test(head);
    if (!head.trim()) return;
    if (isJson) return yield* jsonRows(file, text(), columns, spellings);
    // Loading the parser would cost every other command 10 ms.
    const { csvRows } = await import("./csv.js");
    yield* csvRows({ file, head, text: text(), columns, spellings, notes });
  }
}

/** Only for a file whose first bytes have said nothing, such as a Parquet file that is damaged. */
function formatByName(file: string): Format | undefined {
  return /\.parquet$/i.test(file) ? "parquet" : /\.(jsonl?|ndjson)$/i.test(file) ? "json" : undefined;
}
