import type { ErrorCode } from "./generated.js";

export type { ErrorCode };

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
