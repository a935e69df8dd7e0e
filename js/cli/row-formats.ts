// Rows as CSV and as an aligned table.

import type { RowBatch } from "../core/rows.js";
import type { Value } from "../types.js";
import { plural, printable } from "../wording.js";
import { guardFormula, NULL_CELL } from "./csv-cells.js";
import { pad, widthOf } from "./text.js";

const MOST_PADDED_WIDTH = 48;

/** A VARIANT is printed as the JSON that the core spelt, so that its strings stay apart from its numbers. */
class Spelt {
  constructor(readonly json: string) {}
}

export function asSpelt(json: string): Value {
  return new Spelt(json) as unknown as Value;
}

/** Null is an empty cell; empty text is `""`. */
export async function* csv(batches: AsyncIterable<RowBatch>, forTerminal: boolean): AsyncGenerator<string> {
  const cell = (value: Value = null): string => {
    if (value === null) return "";
    let text = typeof value === "string" || value instanceof Uint8Array ? guardFormula(textOf(value)) : textOf(value);
    if (forTerminal) text = printable(text);
    return text === NULL_CELL || /^$|^[\s\x85]|[\s\x85]$|[",;|\t\r\n]/.test(text)
      ? `"${text.replaceAll('"', '""')}"`
      : text;
  };
  let isFirst = true;
  for await (const { columns, rows } of batches) {
    if (isFirst) yield `${columns.map(cell).join(",")}\n`;
    isFirst = false;
    const lines = rows.map((row) => columns.map((name) => cell(row[name])).join(","));
    // A row of nothing but nulls would pass for an empty row, so its first null is spelt out.
    yield lines.map((line) => `${/^,*$/.test(line) ? NULL_CELL : ""}${line}\n`).join("");
  }
}

/** The first thousand or so rows set the widths, so that the rest can stream. */
export async function* alignedTable(batches: AsyncIterable<RowBatch>): AsyncGenerator<string> {
  let header: string[] = [];
  let held: string[][] = [];
  let widths: number[] | undefined;
  let total = 0;
  const isNumber: boolean[] = [];
  const line = (cells: string[]): string =>
    `${cells.map((cell, index) => pad(cell, widths?.[index] ?? 0, isNumber[index] ?? false)).join("  ")}`.trimEnd();
  const flush = (): string => {
    const lines = held;
    held = [];
    if (!widths) {
      const widest = (index: number): number => Math.max(0, ...lines.map((cells) => widthOf(cells[index] ?? "")));
      widths = header.map((name, index) => Math.max(widthOf(name), Math.min(MOST_PADDED_WIDTH, widest(index))));
      lines.unshift(
        header,
        widths.map((width) => "─".repeat(width)),
      );
    }
    return lines.map((cells) => `${line(cells)}\n`).join("");
  };
  for await (const { columns, rows } of batches) {
    header = columns.map(printable);
    total += rows.length;
    for (const row of rows) {
      const cells = columns.map((name, index) => {
        const value = row[name] ?? null;
        isNumber[index] ||= !widths && (typeof value === "number" || typeof value === "bigint");
        return value === null ? "NULL" : printable(textOf(value));
      });
      if (held.push(cells) === 1000) yield flush();
    }
  }
  yield `${flush()}(${plural(total, "row")})\n`;
}

function textOf(value: Value): string {
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  if (Object.is(value, -0)) return "-0.0";
  return typeof value === "object" ? jsonOf(value) : String(value);
}

function jsonOf(value: Value): string {
  if (value instanceof Spelt) return value.json;
  if (Array.isArray(value)) return `[${value.map(jsonOf).join(",")}]`;
  if (value === null) return "null";
  if (typeof value === "object" && !(value instanceof Uint8Array)) {
    return `{${Object.entries(value).map(([name, part]) => `${JSON.stringify(name)}:${jsonOf(part)}`)}}`;
  }
  const isBare = typeof value === "boolean" || typeof value === "bigint" || Number.isFinite(value);
  return isBare ? textOf(value) : JSON.stringify(textOf(value));
}
