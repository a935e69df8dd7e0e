// Turns the files that `write` is given into chunks for the core.

import { createReadStream, createWriteStream } from "node:fs";
import { mkdtemp, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { JsonChunker } from "../../core/chunks.js";
import type { Chunk } from "../../core/protocol.js";
import { LithifyError, messageOf } from "../../errors.js";
import type { Store } from "../../store.js";
import { fsStore } from "../../stores/fs.js";
import { type Column, type Dialect, inputError, type TextRow } from "./dialect.js";
import { jsonRows } from "./json.js";
import { PIECE_BYTES, peek, piecesOf } from "./pieces.js";
import { Spellings } from "./spellings.js";
import { decode } from "./text.js";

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
  readonly #spellings: Spellings;
  #stream: Readable | undefined;
  #spool: string | undefined;

  constructor(
    private readonly operands: string[],
    private readonly columns: Column[],
    private readonly dialect: Dialect & { format: Format | undefined },
  ) {
    this.#spellings = new Spellings(dialect);
  }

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
        yield* this.#chunksOf(operand, file);
      } catch (error) {
        if (error instanceof LithifyError) throw error;
        const isMissing = (error as NodeJS.ErrnoException).code === "ENOENT";
        throw inputError({ file }, isMissing ? "there is no such file" : `cannot read it: ${messageOf(error)}`);
      }
      yield { form: "break" };
    }
  }

  async close(): Promise<void> {
    this.#stream?.destroy();
    // A copy that stays in the temporary folder is no reason to fail the write.
    if (this.#spool) await rm(this.#spool, { recursive: true, force: true }).catch(() => {});
  }

  async *#chunksOf(operand: string, file: string): AsyncGenerator<Chunk> {
    this.#stream?.destroy();
    this.#stream = operand === "-" ? process.stdin : createReadStream(operand, { highWaterMark: PIECE_BYTES });
    const { first, all: pieces } = await peek(piecesOf(this.#stream));
    const start = first?.toString("hex", 0, 8) ?? "";
    const unread = UNREAD.find(([signature]) => signature.test(start));
    if (unread) throw inputError({ file }, `it is ${unread[1]}`, "Save it as CSV, JSON Lines, Parquet or Arrow.");
    const format =
      this.dialect.format ?? SIGNATURES.find(([signature]) => signature.test(start))?.[1] ?? formatByName(file);
    if (format === "parquet") {
      const path = await this.#seekable(operand, pieces);
      yield { form: "parquet", path: OUTSIDE + path, size: (await stat(path)).size, file };
    } else if (format === "arrow") {
      for await (const bytes of pieces) yield { form: "arrow", bytes, file };
    } else {
      const chunker = new JsonChunker(file);
      for await (const [json, line] of this.#textRows(pieces, file, format)) {
        if (chunker.add(json, line)) yield* chunker.take();
      }
      yield* chunker.take();
    }
  }

  /** Parquet is read from its end, so a pipe is first copied to a file. */
  async #seekable(operand: string, pieces: AsyncIterable<Buffer>): Promise<string> {
    if (operand !== "-" && (await stat(operand)).isFile()) return operand;
    this.#spool ??= await mkdtemp(join(tmpdir(), "lithify-input-"));
    const path = join(this.#spool, "input");
    await pipeline(pieces, createWriteStream(path));
    return path;
  }

  async *#textRows(pieces: AsyncIterable<Buffer>, file: string, format: Format | undefined): AsyncGenerator<TextRow> {
    const { first: head = "", all: text } = await peek(decode(pieces, file, this.dialect.encoding));
    const [columns, notes, spellings] = [this.columns, this.notes, this.#spellings];
    const isBlank = head.trim() === "";
    const isJson = format ? format !== "csv" : /^\s*(\{|\[\s*[{\]])/.test(head);
    // No header lies behind a blank head, and the reader of JSON passes over any amount of white space.
    if (isJson || isBlank) {
      let isEmpty = isBlank;
      for await (const row of jsonRows(file, text, columns, spellings)) {
        isEmpty = false;
        yield row;
      }
      if (isEmpty) notes.push(`${file} is empty.`);
      return;
    }
    // Loading the parser would cost every other command 10 ms.
    const { csvRows } = await import("./csv.js");
    yield* csvRows({ file, head, text, columns, spellings, notes });
  }
}

/** Only for a file whose first bytes have said nothing, such as a Parquet file that is damaged. */
function formatByName(file: string): Format | undefined {
  return /\.parquet$/i.test(file) ? "parquet" : /\.(jsonl?|ndjson)$/i.test(file) ? "json" : undefined;
}
