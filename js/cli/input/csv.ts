// Rows from CSV as people save it: any usual separator, a title above the header, empty rows.

import { parse } from "csv-parse/sync";
import { NULL_CELL, unguardFormula } from "../csv-cells.js";
import { csvRecords, LENIENT } from "./csv-records.js";
import { type Column, columnFinder, inputError, type Place, type TextRow } from "./dialect.js";
import { isSpelt, type Spellings } from "./spellings.js";

const SEPARATORS = [",", ";", "\t", "|"];
const MOST_ROWS_ABOVE_HEADER = 30;

export interface CsvFile {
  file: string;
  /** The start of the text, and all of it. */
  head: string;
  text: AsyncIterable<string>;
  columns: Column[];
  spellings: Spellings;
  notes: string[];
}

export async function* csvRows({ file, head, text, columns, spellings, notes }: CsvFile): AsyncGenerator<TextRow> {
  const { delimiter, rowsAbove } = findHeader(file, head, columns);
  let index = 0;
  let header: CellWriter[] = [];
  let allQuoted = false;
  for await (const records of csvRecords(file, text, delimiter)) {
    for (const { record, raw, line } of records) {
      if (index === rowsAbove) {
        allQuoted = raw.trimStart().startsWith('"') && /^\w+$/.test(record[0] ?? "");
        header = cellWriters({ file, line }, record, columns, spellings);
        if (head.split(/\r\n|\r|\n/, line - 1).some((above) => above.trim()))
          notes.push(`${file}: the header is on line ${line}; what stands above it was skipped.`);
      } else if (index > rowsAbove && !isEmptyRow(record, raw, allQuoted)) {
        yield [rowJson(header, withNulls(record, raw, delimiter), { file, line }), line];
      }
      index++;
    }
  }
}

/** Gives a cell as a member of a JSON object, or nothing for null. */
type CellWriter = (cell: string, line: number) => string | undefined;

/** The separator and row that name the most columns. */
function findHeader(file: string, head: string, columns: Column[]): { delimiter: string; rowsAbove: number } {
  const find = columnFinder(columns);
  let best = { named: 0, delimiter: ",", rowsAbove: 0, rows: [] as string[][] };
  for (const delimiter of SEPARATORS) {
    const rows: string[][] = parse(head, {
      ...LENIENT,
      delimiter,
      to: MOST_ROWS_ABOVE_HEADER,
      skip_records_with_error: true,
    });
    for (const [rowsAbove, row] of rows.entries()) {
      const named = new Set(row.flatMap((cell) => (cell && find(unguardFormula(cell))) || [])).size;
      if (named > best.named) best = { named, delimiter, rowsAbove, rows };
    }
  }
  const hint = `The header must name some of: ${columns.map((column) => column.name).join(", ")}.`;
  if (best.named === 0) throw inputError({ file, line: 1 }, "found no header", hint);
  const filled = best.rows.map((row) => row.filter(Boolean).length);
  const width = filled[best.rowsAbove] ?? 0;
  const dataRow = filled.slice(0, best.rowsAbove).findIndex((cells) => cells > 2 && cells >= width);
  if (dataRow >= 0)
    throw inputError({ file, line: dataRow + 1 }, "this looks like a row of data, but stands above the header", hint);
  return best;
}

function cellWriters(header: Place, names: string[], columns: Column[], spellings: Spellings): CellWriter[] {
  const [find, seen, { file }] = [columnFinder(columns), new Set<Column>(), header];
  return names.map((name, position): CellWriter => {
    if (name === "")
      return (cell, line) =>
        cell === "" ? undefined : fail({ file, line }, `cell ${position + 1} has a value but no header`);
    const column = find(unguardFormula(name));
    if (!column)
      return fail(
        { ...header, column: name },
        "there is no such column",
        `The columns are ${columns.map((known) => known.name).join(", ")}.`,
      );
    if (seen.has(column)) return fail({ ...header, column: name }, "it is given twice");
    seen.add(column);
    const [key, hasSpellings, isNested] = [JSON.stringify(column.name), isSpelt(column), column.type.includes("<")];
    return (cell, line) => {
      const place = { file, line, column: column.name };
      if (isNested) return cell === "" ? undefined : `${key}:${oneLineOfJson(cell, place)}`;
      if (cell === "" && column.name === "_kind") return undefined;
      return `${key}:${JSON.stringify(hasSpellings ? spellings.respell(cell, column, place) : unguardFormula(cell))}`;
    };
  });
}

function rowJson(header: CellWriter[], cells: (string | null)[], place: Required<Omit<Place, "column">>): string {
  if (cells.length < header.length || cells.slice(header.length).some(Boolean)) {
    fail(
      place,
      `it has ${cells.length} cells, but the header has ${header.length}`,
      "A value that holds the separator needs quotes.",
    );
  }
  const members = header.map((write, position) =>
    typeof cells[position] === "string" ? write(cells[position], place.line) : undefined,
  );
  return `{${members.filter(Boolean).join(",")}}`;
}

/** `""` is empty text, and so a value, unless the file quotes every cell. */
function isEmptyRow(record: string[], raw: string, allQuoted: boolean): boolean {
  return !record.some(Boolean) && (allQuoted || !raw.includes('"'));
}

/** Asking the parser about quotes is slow, so only a row in which they can matter is parsed again. */
function withNulls(record: string[], raw: string, delimiter: string): (string | null)[] {
  const isNull = (cell: string): boolean => cell === "" || cell === NULL_CELL;
  if (!raw.includes('""') && !raw.includes(`"${NULL_CELL}"`)) return record.map((cell) => (isNull(cell) ? null : cell));
  return (
    parse(raw, { ...LENIENT, delimiter, cast: (cell, { quoting }) => (!quoting && isNull(cell) ? null : cell) })[0] ??
    []
  );
}

function oneLineOfJson(cell: string, place: Place): string {
  try {
    JSON.parse(cell);
  } catch {
    fail(place, "a nested value must be JSON");
  }
  return cell.replace(/[\r\n]/g, " ");
}

function fail(place: Place, cause: string, hint?: string): never {
  throw inputError(place, cause, hint);
}
