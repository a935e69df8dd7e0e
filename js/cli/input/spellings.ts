// Rewrites the usual spellings of numbers, dates and booleans in the form that the core reads.
// What it does not recognise goes on as it is, for the core to refuse.

import { Convention, type Example } from "./convention.js";
import { type Column, type Dialect, inputError, type Place } from "./dialect.js";

type Mark = "point" | "comma";
type DateOrder = "dmy" | "mdy";

const INTEGER = /^(TINYINT|SMALLINT|INT|BIGINT)\b/;
const NUMBER = /^(TINYINT|SMALLINT|INT|BIGINT|FLOAT|DOUBLE|DECIMAL)\b/;
const SCALAR = /^(BOOLEAN|DATE|TIME|TIMESTAMP)\b/;
const MONTHS = "january february march april may june july august september october november december".split(" ");
const CLOCK = /^(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?([ap]m)? ?(z|utc|gmt|[+-]\d\d(?::?\d\d)?)?$/i;
/** A number with each mark as its decimal mark, and anything else between its thousands. */
const WITH_MARK: Record<Mark, RegExp> = {
  point: /^([+-]?(?:\d*|[1-9]\d{0,2}([, '’])\d{3}(?:\2\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3}))(?:\.(\d*))?(e[+-]?\d+)?$/i,
  comma: /^([+-]?(?:\d*|[1-9]\d{0,2}([. '’])\d{3}(?:\2\d{3})*))(?:,(\d*))?(e[+-]?\d+)?$/i,
};
const DECIMAL_HINT = "Say which with --decimal point or --decimal comma.";
const MIXED_MARKS_HINT = "A column has one decimal mark in all the files of a write. Spell its numbers alike.";
const MIXED_ORDERS_HINT = "A column has one date order in all the files of a write. Spell its dates alike.";

/** Whether the column holds something that has spellings, rather than text, bytes or nested values. */
export function isSpelt({ type }: Column): boolean {
  return NUMBER.test(type) || SCALAR.test(type);
}

/** One for the whole input, since a value can only be judged beside the others. */
export class Spellings {
  /** By file: its first number that was taken to have a decimal point, although it reads otherwise with a comma. */
  readonly #assumedPoints = new Map<string, Example>();
  readonly #filesWithDecimalCommas = new Set<string>();
  readonly #marks = new Convention<Mark>({ point: "a decimal point", comma: "a decimal comma" }, MIXED_MARKS_HINT);
  readonly #orders = new Convention<DateOrder>({ dmy: "the day first", mdy: "the month first" }, MIXED_ORDERS_HINT);

  constructor(private readonly dialect: Dialect) {}

  /** For a column that `isSpelt`. */
  respell(given: string, column: Column, place: Place): string | null {
    const text = /^[!-~]+$/.test(given)
      ? given
      : given
          .replace(/[０-９．，－：／]/g, (wide) => wide.normalize("NFKC"))
          .replace(/\s+/g, " ")
          .trim();
    if (/^(null)?$/i.test(text)) return null;
    if (NUMBER.test(column.type)) return this.#number(text, INTEGER.test(column.type), place);
    if (column.type.startsWith("BOOLEAN")) {
      return /^(true|t|yes|y|1)$/i.test(text) ? "true" : /^(false|f|no|n|0)$/i.test(text) ? "false" : text;
    }
    return (/^TIME\b/.test(column.type) ? clock(text) : this.#moment(text, place)) ?? text;
  }

  #number(given: string, isInteger: boolean, place: Place): string {
    if (/^-?\d+$/.test(given)) return given;
    const text = given.replace("−", "-").replace(/^\((\d.*)\)$|^(\d.*)-$/, "-$1$2");
    const [point, comma] = (["point", "comma"] as const).map((mark) => {
      const [, whole, , fraction, exponent = ""] = WITH_MARK[mark].exec(text) ?? [];
      return whole === undefined
        ? undefined
        : `${whole.replace(/[^\d+-]/g, "")}${fraction ? `.${fraction}` : ""}${exponent}`;
    });
    const { decimal } = this.dialect;
    if (decimal) {
      const chosen = decimal === "point" ? point : comma;
      if (chosen === undefined && (point ?? comma))
        throw inputError(place, `"${given}" is not a number with a decimal ${decimal}`);
      return chosen ?? given;
    }
    if (point === comma) return point ?? given;
    const example = { place, text: given };
    if (point === undefined) {
      this.#filesWithDecimalCommas.add(place.file);
    } else if (comma !== undefined) {
      // 1.234 is a plain fraction and 1,234 a plain integer. In the other kind of column each is a guess.
      if (text.includes(".") === isInteger)
        throw inputError(place, `"${given}" is ambiguous: it could be ${point} or ${comma}`, DECIMAL_HINT);
      if (!this.#assumedPoints.has(place.file)) this.#assumedPoints.set(place.file, example);
    }
    const doubted = this.#assumedPoints.get(place.file);
    if (doubted && this.#filesWithDecimalCommas.has(place.file)) {
      const cause = `"${doubted.text}" is ambiguous, since the file also has decimal commas`;
      throw inputError(doubted.place, cause, DECIMAL_HINT);
    }
    this.#marks.observe(point === undefined ? "comma" : "point", example);
    return point ?? comma ?? given;
  }

  #moment(text: string, place: Place): string | undefined {
    if (/^\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d(\.\d+)?Z?)?$/.test(text)) return text;
    const [, day = text, time] = /^(.*?),?[ Tt](\d\d?:\d\d.*)$/.exec(text) ?? [];
    const parts = this.#dateParts(day, place);
    const timeOfDay = time === undefined ? "00:00" : clock(time);
    return (
      parts &&
      timeOfDay &&
      `${parts.map((part) => String(part).padStart(2, "0")).join("-")}${time ? `T${timeOfDay}` : ""}`
    );
  }

  #dateParts(text: string, place: Place): (string | number)[] | undefined {
    const yearFirst = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$/.exec(text) ?? /^((?:19|20)\d\d)(\d\d)(\d\d)$/.exec(text);
    if (yearFirst) return yearFirst.slice(1);
    const named = (
      /^(?<day>\d\d?)\.?[ -](?<month>[a-z]{3,})\.?,?[ -](?<year>\d{4})$/i.exec(text) ??
      /^(?<month>[a-z]{3,})\.? (?<day>\d\d?)(?:st|nd|rd|th)?,? (?<year>\d{4})$/i.exec(text)
    )?.groups;
    if (named) {
      const month = MONTHS.findIndex((name) => name.startsWith(named.month?.toLowerCase() ?? "?"));
      return month < 0 ? undefined : [named.year ?? "", month + 1, named.day ?? ""];
    }
    const [, first, separator, second, year] = /^(\d\d?)([-/.])(\d\d?)\2(\d{4})$/.exec(text) ?? [];
    if (year === undefined) return undefined;
    const [a, b] = [Number(first), Number(second)];
    // Points between the parts are only used day first.
    const order =
      this.dialect.dateOrder ?? (separator === "." || a > 12 || a === b ? "dmy" : b > 12 ? "mdy" : undefined);
    if (!order) {
      throw inputError(
        place,
        `"${text}" is ambiguous: the day or the month could be first`,
        "Say which with --date-order dmy or --date-order mdy.",
      );
    }
    if (a !== b) this.#orders.observe(order, { place, text });
    return order === "dmy" ? [year, b, a] : [year, a, b];
  }
}

function clock(text: string): string | undefined {
  const [, hours, minutes, seconds = "00", fraction, half, zone = ""] = CLOCK.exec(text) ?? [];
  if (hours === undefined || (half && !(Number(hours) >= 1 && Number(hours) <= 12))) return undefined;
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
  return `${String(hour).padStart(2, "0")}:${minutes}:${seconds}${fraction ? `.${fraction}` : ""}${/^[a-z]/i.test(zone) ? "Z" : zone}`;
}
