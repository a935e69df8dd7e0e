// Cuts what a caller gives to `write` into chunks for the core.

import { LithifyError } from "../errors.js";
import type { WriteInput } from "../types.js";
import type { Chunk } from "./protocol.js";

const MOST_ROWS = 4096;
const MOST_BYTES = 1 << 20;
const MOST_DEPTH = 64;

/** Gathers rows of JSON into chunks. */
export class JsonChunker {
  #rows: string[] = [];
  #lines: number[] = [];
  #length = 0;

  constructor(private readonly file?: string) {}

  /** Says whether it is time to `take`. */
  add(json: string, line?: number): boolean {
    if (line !== undefined) this.#lines.push(line);
    this.#length += json.length;
    return this.#rows.push(json) >= MOST_ROWS || this.#length >= MOST_BYTES;
  }

  *take(): Generator<Chunk> {
    if (this.#rows.length === 0) return;
    const bytes = new TextEncoder().encode(this.#rows.splice(0).join("\n"));
    this.#length = 0;
    yield { form: "json", bytes, file: this.file, lines: this.#lines.splice(0) };
  }
}

export async function* chunksOf(input: WriteInput): AsyncGenerator<Chunk> {
  const chunker = new JsonChunker();
  let row = 0;
  const isStream = isObject(input) && !isBytes(input) && (Symbol.asyncIterator in input || Symbol.iterator in input);
  // One array is one item, which spares it a promise for each row.
  for await (const item of isStream && !Array.isArray(input) ? (input as AsyncIterable<unknown>) : [input]) {
    for (const part of Array.isArray(item) ? item.flat() : [item]) {
      if (isBytes(part)) {
        yield* chunker.take();
        const bytes = part instanceof ArrayBuffer ? new Uint8Array(part) : part;
        for (let at = 0; at < bytes.length; at += MOST_BYTES)
          yield { form: "arrow", bytes: bytes.subarray(at, at + MOST_BYTES) };
      } else if (chunker.add(rowJson(part, ++row))) {
        yield* chunker.take();
      }
    }
  }
  yield* chunker.take();
}

function rowJson(row: unknown, number: number): string {
  if (!isObject(row) || Symbol.iterator in row || row instanceof Date) {
    throw new LithifyError("invalid-input", `row ${number}: expected an object, or Arrow IPC in a Uint8Array`);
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
