// What crosses the boundary to the core. `crates/wasm` is the other side.

import type { Altered, Edited, Erased, Repaired, Rescaled } from "../edit-types.js";
import type { ErrorCode } from "../errors.js";
import type { BranchInfo, History, MaintainResult, Share, Status, StoreAccess } from "../generated.js";
import type { CleanResult, ExpireResult } from "../maintenance-types.js";
import type { CreatedBranch, CreatedTag, Deleted, TagInfo } from "../named-types.js";
import type { CompactionPlan, CompactionResult, EstimatedPlan, FileList } from "../plan-types.js";
import type { CommitMessage, CommitResult, Note, Progress, TableInfo } from "../types.js";
import type { Validation } from "../validate-types.js";

/** Each operation's result, by its name in `crates/wasm/src/operations.rs`. */
export interface Results {
  open: null;
  info: TableInfo;
  files: FileList;
  history: History;
  validate: Validation;
  plan: EstimatedPlan;
  storeAccess: StoreAccess;
  tables: string[];
  status: Status;
  maintain: MaintainResult;
  compact: CompactionResult;
  compactDryRun: CompactionPlan;
  execute: CommitMessage[];
  create: null;
  write: { messages: CommitMessage[]; notes: Note[] };
  writeDryRun: Edited;
  commit: CommitResult;
  overwrite: Edited;
  delete: Edited;
  erase: Erased;
  rollback: Edited;
  alter: Altered;
  rescale: Rescaled;
  repair: Repaired;
  expire: ExpireResult;
  clean: CleanResult;
  tags: TagInfo[];
  createTag: CreatedTag;
  deleteTag: Deleted;
  branches: BranchInfo[];
  createBranch: CreatedBranch;
  deleteBranch: Deleted;
  read: null;
  diff: null;
  toJava: Uint8Array;
  fromJava: CommitMessage[];
}

/** All that begins a job. `setting` is JSON. */
export interface Launch {
  name: keyof Results;
  setting: string;
  arguments: Arguments;
}

export interface Arguments {
  /** JSON. */
  options: string;
  /** What the operation works on: a plan, messages, a condition or a definition as JSON, Java's bytes, or a name: of a tag, a branch or an encoding. */
  operand?: string | Uint8Array | undefined;
  /** The caller's planner selects the files. */
  hasPlanner?: boolean;
}

/**
 * `external` is the index of the store's address in the setting, and `slot` that of a store which `open` asked for.
 * With neither, the request is for the table's store.
 */
export type Request = { id: number; path: string; external?: number; slot?: number } & (
  | { kind: "get" | "size" | "list" | "complete" | "abort" | "delete" | "deleteFolder" }
  | { kind: "getRange"; offset: number; length: number }
  | { kind: "put" | "putPart" | "createIfAbsent"; bytes: Uint8Array }
  | { kind: "wait"; millis: number }
  | { kind: "prepare"; commits: boolean }
  | { kind: "open"; slot: number; access: StoreAccess }
  | ({ kind: "http" } & HttpRequest)
);

export interface HttpRequest {
  method: string;
  url: string;
  headers: [name: string, value: string][];
  bytes: Uint8Array;
}

export type Response =
  | Uint8Array
  | { kind: "done" | "notFound" | "alreadyExists" }
  | { kind: "size"; value: number }
  | { kind: "entries"; value: [name: string, isDirectory: boolean, bytes?: number, modifiedMillis?: number][] }
  | { kind: "http"; value: { status: number; retryAfter: string | null; body: Uint8Array } }
  /** `unsupported` is for what the store never does, as a web server never lists. */
  | { kind: "failed" | "unsupported"; value: string };

export type Answer = [request: number, response: Response];

/** What planning and compacting hand out as items. */
export type Question =
  | { kind: "select"; value: FileList }
  | { kind: "announce"; value: Note[] }
  | { kind: "startThreads"; value: Share[] }
  | { kind: "cores" | "nextReport" | "stopThreads"; value: null };

export type { Share };

/** A thread's progress or its messages, as JSON. With neither, it has failed. */
export interface Report {
  share: number;
  progress?: string;
  messages?: string;
}

export interface WorkerStart {
  module: WebAssembly.Module;
  launch: Launch;
}

export interface ToWorker {
  answers: Answer[];
  isCancelled: boolean;
}

export type FromWorker = Step<unknown, unknown>;

/** What a write is given each time that a step hands out an item. A piece of text or Arrow may end anywhere. */
export type Chunk =
  /** Begins a file. `name` is for messages. */
  | { form: "file"; name: string | undefined }
  /** A piece of CSV or JSON, in whole characters of UTF-8. wasm-bindgen would copy a string one character at a time. */
  | { form: "text"; bytes: Uint8Array }
  /** The caller's rows, as a JSON object on each line. */
  | { form: "objects"; text: string }
  | { form: "arrow"; bytes: Uint8Array }
  | { form: "end" };

export interface Failure {
  code: ErrorCode;
  message: string;
  file?: string;
  hint?: string;
  tables: string[];
  /** The request whose failure led to this. */
  failedRequest?: number;
  /** The message of the error that led to this. */
  source?: string;
}

export type Step<Result, Item> =
  /** `blocked` until some request is answered; `ready` to go on at once. */
  | {
      state: "ready" | "blocked";
      intent: "read" | "write" | "commit";
      requests: Request[];
      item?: Item;
      progress: Progress | null;
    }
  | { state: "done"; value: Result }
  | { state: "failed"; error: Failure };
