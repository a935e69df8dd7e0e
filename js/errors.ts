/** What went wrong, told apart by what to do about it. Later releases may add codes. */
export type ErrorCode =
  /** A file is missing, damaged or at odds with the table. */
  | "corrupt"
  /** An argument is wrong. */
  | "invalid-input"
  /** The location holds no table. */
  | "not-a-table"
  /** The work does not fit in `memoryBytes`. */
  | "memory-limit"
  /** The table uses something that lithify does not implement. Nothing was committed. */
  | "unsupported"
  /** Another writer changed the same files first. Plan again. */
  | "conflict"
  /** The store failed. */
  | "storage"
  /** The signal stopped the operation. Nothing was committed. */
  | "aborted"
  /** A fault in lithify. */
  | "internal";

interface Details {
  file?: string | undefined;
  hint?: string | undefined;
  tables?: readonly string[] | undefined;
  cause?: unknown;
}

/** Every failure that lithify reports. */
export class LithifyError extends Error {
  override readonly name = "LithifyError";
  readonly code: ErrorCode;
  /** The file concerned, relative to the table. */
  readonly file: string | undefined;
  /** What to do about it. */
  readonly hint: string | undefined;
  /** For `not-a-table` at a warehouse or database: the paths of its tables, relative to it. */
  readonly tables: readonly string[];

  constructor(code: ErrorCode, message: string, details: Details = {}) {
    super(message, details.cause === undefined ? undefined : { cause: details.cause });
    this.code = code;
    this.file = details.file;
    this.hint = details.hint;
    this.tables = details.tables ?? [];
  }
}

/** @internal */
export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}
