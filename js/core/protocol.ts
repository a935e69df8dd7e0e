// What crosses the boundary to the core. `src/wasm/` is the other side.

import type { ErrorCode } from "../errors.js";
import type { Progress } from "../types.js";

export type Request = { id: number; path: string } & (
  | { kind: "get" | "size" | "list" | "complete" | "abort" | "delete" }
  | { kind: "getRange"; offset: number; length: number }
  | { kind: "put" | "putPart" | "createIfAbsent"; bytes: Uint8Array }
  | { kind: "wait"; millis: number }
);

export type Response =
  | Uint8Array
  | "done"
  | "notFound"
  | "alreadyExists"
  | { size: number }
  | { entries: [name: string, isDirectory: boolean, bytes: number | undefined, modifiedMillis: number | undefined][] }
  | { failed: string }
  /** The store never does this, as a web server never lists. */
  | { unsupported: string };

/** What a write is given each time that a step hands out an item. `file` is for messages. */
export type Chunk =
  /** One object on each line; `lines` says where each stood in the file. */
  | { form: "json"; bytes: Uint8Array; file: string | undefined; lines: number[] }
  | { form: "arrow"; bytes: Uint8Array; file?: string }
  /** Read through the store. */
  | { form: "parquet"; path: string; size: number; file: string }
  /** The end of one file, and of all input. */
  | { form: "break" | "end" };

export interface Failure {
  code: ErrorCode;
  message: string;
  file?: string;
  hint?: string;
  tables: string[];
}

export type Step<Result, Item> =
  /** `blocked` until some request is answered; `ready` to go on at once. */
  | { state: "ready" | "blocked"; requests: Request[]; item?: Item; progress: Progress | null }
  | { state: "done"; value: Result }
  | { state: "failed"; error: Failure };
