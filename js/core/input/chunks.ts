// Cuts what a caller gives to `write` into chunks for the core.

import { LithifyError } from "../../errors.js";
import type { WriteInput, WriteOptions } from "../../types.js";
import type { Chunk } from "../protocol.js";
import { chunksOfFile, fileOfBlob, fileOfPieces, PARQUET_MAGIC } from "./files.js";
import { hexOf } from "./pieces.js";

const MOST_ROWS = 4096;
const MOST_CHARACTERS = 1 << 20;
const MOST_DEPTH = 64;

export async function* chunksOf(input: WriteInput, options: WriteOptions): AsyncGenerator<Chunk> {
  const parts = new Parts(input);
  try {
    let rows = 0;
    while (await parts.refill()) {
      if (parts.next instanceof Blob) {
        yield* chunksOfFile(fileOfBlob(parts.take() as Blob), options);
      } else if (isBytes(parts.next)) {
        yield* chunksOfFile(fileOfPieces(piecesOfFile(parts)), options);
      } else {
        const lines: string[] = [];
        let characters = 0;
        while (lines.length < MOST_ROWS && characters < MOST_CHARACTERS && (parts.hasNext || (await parts.refill()))) {
          if (parts.next instanceof Blob || isBytes(parts.next)) break;
          const json = rowJson(parts.take(), ++rows);
          lines.push(json);
          characters += json.length;
        }
        yield { form: "objects", text: lines.join("\n") };
      }
    }
  } finally {
    await parts.close();
  }
}

/** The rows, bytes and blobs of an input, in order. An array is taken at once, which spares a promise for each row. */
class Parts {
  readonly #items: AsyncGenerator<unknown>;
  #ready: unknown[] = [];
  #position = 0;
  /** Whether the parts are made one by one, perhaps in one buffer that is used again. */
  readonly isStream: boolean;

  constructor(input: WriteInput) {
    const isIterable = isObject(input) && (Symbol.asyncIterator in input || Symbol.iterator in input);
    const isStream = isIterable && !isBytes(input) && !Array.isArray(input);
    this.isStream = isStream;
    this.#items = (async function* () {
      yield* isStream ? (input as AsyncIterable<unknown>) : [input];
    })();
  }

  get hasNext(): boolean {
    return this.#position < this.#ready.length;
  }

  get next(): unknown {
    return this.#ready[this.#position];
  }

  take(): unknown {
    return this.#ready[this.#position++];
  }

  /** Waits for a next part, and says whether there is one. */
  async refill(): Promise<boolean> {
    while (!this.hasNext) {
      const { done, value } = await this.#items.next();
      if (done) return false;
      this.#ready = Array.isArray(value) ? value.flat() : [value];
      this.#position = 0;
    }
    return true;
  }

  async close(): Promise<void> {
    await this.#items.return(undefined);
  }
}

/** Bytes that follow each other are pieces of one file, unless a Parquet file ends with one and another begins. */
async function* piecesOfFile(parts: Parts): AsyncGenerator<Uint8Array> {
  let previous: Uint8Array | undefined;
  while ((await parts.refill()) && isBytes(parts.next)) {
    const given = parts.next instanceof ArrayBuffer ? new Uint8Array(parts.next) : parts.next;
    const piece = parts.isStream ? new Uint8Array(given) : given;
    // Parquet's last eight bytes are the footer's length, whose high byte is a NUL that text lacks, and the magic.
    const isAtEnd = previous && hexOf(previous.subarray(-5)) === `00${PARQUET_MAGIC}`;
    if (isAtEnd && hexOf(piece.subarray(0, 4)) === PARQUET_MAGIC) return;
    parts.take();
    previous = piece;
    yield piece;
  }
}

function rowJson(row: unknown, number: number): string {
  if (!isObject(row) || Symbol.iterator in row || row instanceof Date) {
    throw new LithifyError("invalid-input", `row ${number}: expected an object, or a file in a Uint8Array or a Blob`);
  }
  const member = ([name, value]: [string, unknown]): string => {
    const refuse = (what: string): never => {
      throw new LithifyError("invalid-input", `row ${number}: column ${JSON.stringify(name)}: ${what}`);
    };
    return `${JSON.stringify(name)}:${valueJson(value, 0, refuse)}`;
  };
  return `{${Object.entries(row).map(member).join(",")}}`;
}

function valueJson(value: unknown, depth: number, refuse: (what: string) => never): string {
  if (value === null || value === undefined) return "null";
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "boolean" || typeof value === "bigint") return String(value);
  if (typeof value === "number") return numberJson(value);
  if (!isObject(value)) return refuse(`a ${typeof value} cannot be written`);
  if (depth > MOST_DEPTH) return refuse(`it is nested more than ${MOST_DEPTH} deep`);
  if (value instanceof Date)
    return Number.isNaN(value.getTime()) ? refuse("the Date is invalid") : JSON.stringify(value);
  if (isBytes(value)) return `"${base64(new Uint8Array(value))}"`;
  const inner = (part: unknown): string => valueJson(part, depth + 1, refuse);
  if (Symbol.iterator in value) return `[${Array.from(value as Iterable<unknown>, inner).join(",")}]`;
  return `{${Object.entries(value).map(([name, part]) => `${JSON.stringify(name)}:${inner(part)}`)}}`;
}

function numberJson(value: number): string {
  if (!Number.isFinite(value)) return `"${value}"`;
  if (Object.is(value, -0)) return "-0.0";
  // Beyond 2^53 digits may be lost already. In this form only a floating-point column takes the number.
  return Number.isInteger(value) && !Number.isSafeInteger(value) ? value.toExponential() : String(value);
}

function base64(bytes: Uint8Array): string {
  let text = "";
  for (let at = 0; at < bytes.length; at += 8192) text += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return btoa(text);
}

function isObject(value: unknown): value is object {
  return typeof value === "object" && value !== null;
}

function isBytes(value: unknown): value is Uint8Array | ArrayBuffer {
  return value instanceof Uint8Array || value instanceof ArrayBuffer;
}
