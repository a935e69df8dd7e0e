// How `read` spells a CSV cell so that `src/input/text/csv.rs` takes it back.

/** Null, when it has no quotes. So is an empty cell. */
export const NULL_CELL = "\\N";

/** What a spreadsheet would run as a formula, also behind apostrophes, so that the guard can be taken off again. */
const FORMULA = /^'*(?!-\d+(\.\d+)?$)[=+\-@\t\r]/;

export function guardFormula(text: string): string {
  return FORMULA.test(text) ? `'${text}` : text;
}
