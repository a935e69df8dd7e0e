// Cuts a file of any format into chunks for the core. `src/input/file.rs` does the same natively.

import type { WriteOptions } from "../../types.js";
import type { Chunk } from "../protocol.js";
import { decodeParquet, type ParquetBuild, type Seekable } from "./parquet.js";
import { joined, PIECE_BYTES, peek, shortened } from "./pieces.js";
import { refusal } from "./refusal.js";
import { decode } from "./text.js";

export const PARQUET_MAGIC = "50415231";
const SIGNATURES: [start: RegExp, format: "parquet" | "arrow"][] = [
  // Text can begin as encrypted Parquet does, but has no NUL.
  [/^(50415231|50415245.{6}00)/, "parquet"],
  [/^(4152524f57310000|ffffffff)/, "arrow"],
];
const UNREAD_SIGNATURES: [start: RegExp, what: string][] = [
  [/^(504b0304|d0cf11e0)/, "a spreadsheet or an archive"],
  [/^(1f8b|28b52ffd)/, "compressed"],
  [/^4f626a01/, "Avro"],
];

export interface InputFile {
  /** For messages. */
  name: string | undefined;
  pieces: AsyncGenerator<Uint8Array>;
  /** Parquet is read from its end. A file that cannot seek keeps `all` its pieces somewhere first. */
  seekable(all: AsyncIterable<Uint8Array>): Promise<Seekable>;
}

export async function* chunksOfFile(file: InputFile, options: WriteOptions): AsyncGenerator<Chunk> {
  const { name } = file;
  const parquet = options.parquet as ParquetBuild | undefined;
  const peeked = await peek(file.pieces);
  const unread = UNREAD_SIGNATURES.find(([signature]) => signature.test(peeked.start));
  if (unread) throw refusal(name, `it is ${unread[1]}`, { hint: "Save it as CSV, JSON Lines, Parquet or Arrow." });
  const byContent = SIGNATURES.find(([signature]) => signature.test(peeked.start))?.[1];
  const format = options.format ?? byContent ?? (/\.parquet$/i.test(name ?? "") ? "parquet" : "text");
  yield { form: "file", name };
  if (format === "parquet" || format === "arrow") {
    const arrow = format === "arrow" ? peeked.all : decodeParquet(await file.seekable(peeked.all), name, parquet);
    for await (const bytes of shortened(arrow)) yield { form: "arrow", bytes };
  } else {
    const utf8 = new TextEncoder();
    for await (const text of decode(peeked, name, options.encoding)) yield { form: "text", bytes: utf8.encode(text) };
  }
}

export function fileOfBlob(blob: Blob & { name?: string }): InputFile {
  const read = async (start: number, end: number) => new Uint8Array(await blob.slice(start, end).arrayBuffer());
  async function* pieces(): AsyncGenerator<Uint8Array> {
    for (let at = 0; at < blob.size; at += PIECE_BYTES) yield read(at, at + PIECE_BYTES);
  }
  let held = { start: 0, bytes: new Uint8Array(0) };
  const seekable: Seekable = {
    size: blob.size,
    async prepare(start, end) {
      held = { start, bytes: await read(start, end) };
    },
    read: (start, end) => held.bytes.subarray(start - held.start, end - held.start),
  };
  return { name: blob.name, pieces: pieces(), seekable: async () => seekable };
}

export function fileOfPieces(pieces: AsyncGenerator<Uint8Array>): InputFile {
  async function seekable(all: AsyncIterable<Uint8Array>): Promise<Seekable> {
    const kept: Uint8Array[] = [];
    for await (const piece of all) kept.push(piece);
    const bytes = joined(kept.splice(0));
    return { size: bytes.length, read: (start, end) => bytes.subarray(start, end) };
  }
  return { name: undefined, pieces, seekable };
}
