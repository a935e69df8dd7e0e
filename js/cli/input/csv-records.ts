// Cuts CSV into records, and stops reading at one that never ends.

import { finished } from "node:stream/promises";
import { CsvError, type Options, parse } from "csv-parse";
import { countLines, ensureRowWithin, inputError } from "./dialect.js";

/** More than a table has columns. The rest of a row stays one cell, so that endless separators take little memory. */
const MOST_CELLS = 1 << 16;
const UNCLOSED = "a quote is never closed";

export const LENIENT: Options = {
  record_delimiter: ["\r\n", "\n", "\r"],
  relax_column_count: true,
  relax_quotes: true,
  trim: true,
  ignore_last_delimiters: MOST_CELLS,
};

export interface CsvRecord {
  record: string[];
  /** As the file spells it. */
  raw: string;
  /** Where it begins. */
  line: number;
}

/** Gives the records that end in each piece of the text. */
export async function* csvRecords(
  file: string,
  text: AsyncIterable<string>,
  delimiter: string,
): AsyncGenerator<CsvRecord[]> {
  const records: CsvRecord[] = [];
  let line = 1;
  const on_record = ({ record, raw }: CsvRecord): void => {
    ensureRowWithin(Buffer.byteLength(raw), { file, line }, UNCLOSED);
    records.push({ record, raw, line });
    line += countLines(raw);
  };
  const parser = parse({ ...LENIENT, delimiter, raw: true, on_record } as unknown as Options);
  // The parser's error is taken from the call that caused it.
  parser.on("error", () => {}).resume();
  let unendedBytes = 0;
  try {
    for await (const piece of text) {
      await new Promise<void>((resolve, reject) => parser.write(piece, (error) => (error ? reject(error) : resolve())));
      unendedBytes = records.length > 0 ? 0 : unendedBytes + Buffer.byteLength(piece);
      ensureRowWithin(unendedBytes, { file, line }, UNCLOSED);
      yield records.splice(0);
    }
    await finished(parser.end());
    yield records;
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw inputError({ file, line }, error.code === "CSV_QUOTE_NOT_CLOSED" ? UNCLOSED : "its quotes are misplaced");
  }
}
