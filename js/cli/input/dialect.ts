// What the readers of text share.

import { LithifyError } from "../../errors.js";

const MOST_ROW_BYTES = 64 << 20;

export interface Dialect {
  dateOrder: "dmy" | "mdy" | undefined;
  decimal: "point" | "comma" | undefined;
  encoding: string | undefined;
}

export interface Column {
  name: string;
  /** In SQL. */
  type: string;
}

/** One row as a JSON object on one line, and the line of the file on which it began. */
export type TextRow = [json: string, line: number];

export interface Place {
  file: string;
  line?: number;
  column?: string;
}

export function inputError({ file, line, column }: Place, cause: string, hint?: string): LithifyError {
  const parts = [file, line && `line ${line}`, column !== undefined && `column ${JSON.stringify(column)}`, cause];
  return new LithifyError("invalid-input", parts.filter(Boolean).join(": "), { file, hint });
}

/** `suspicion` names the slip that makes a row of this format run on. */
export function ensureRowWithin(bytes: number, place: Place, suspicion: string): void {
  if (bytes <= MOST_ROW_BYTES) return;
  const cause = `the row is past the limit of ${MOST_ROW_BYTES} bytes (64 MiB); perhaps ${suspicion}`;
  throw inputError(place, cause, "Larger rows can be written from Parquet or Arrow.");
}

/** Finds a column by a name whose case and spacing may differ, where that leaves no doubt. */
export function columnFinder(columns: Column[]): (name: string) => Column | undefined {
  const fold = (name: string): string => name.replace(/[\s_-]/g, "").toLowerCase();
  const [exact, loose] = [new Map<string, Column>(), new Map<string, Column | undefined>()];
  for (const column of columns) {
    exact.set(column.name, column);
    loose.set(fold(column.name), loose.has(fold(column.name)) ? undefined : column);
  }
  const kind = { name: "_kind", type: "STRING" };
  return (name) => exact.get(name) ?? (name.trim().toLowerCase() === kind.name ? kind : loose.get(fold(name)));
}

export function countLines(text: string): number {
  return text.match(/\r\n|\r|\n/g)?.length ?? 0;
}
