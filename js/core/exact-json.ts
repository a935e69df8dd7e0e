// Parses the JSON of a VARIANT without rounding its numbers.

import type { Value } from "../types.js";

/** A name with its colon, a string, or a number. The core writes no spaces between them. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*":?|-?\d[\d.e+-]*/g;
const MAY_BE_ROUNDED = /[\d.]{16}/;

/** An integer that a `number` cannot hold becomes a `bigint`, and such a decimal a string, as in columns of those types. */
export function parseExactly(json: string): Value {
  if (!MAY_BE_ROUNDED.test(json)) return JSON.parse(json);
  // Strings get an apostrophe, which tells them from the integers that are put in quotes.
  const marked = json.replace(TOKEN, (token) => {
    if (token.startsWith('"')) return token.endsWith(":") ? token : `"'${token.slice(1)}`;
    if (/^-?\d+$/.test(token)) return Number.isSafeInteger(Number(token)) ? token : `"${token}"`;
    const isExact =
      !MAY_BE_ROUNDED.test(token) || token.includes("e") || `${Number(token)}` === token.replace(/\.0$/, "");
    return isExact ? token : `"'${token}"`;
  });
  return JSON.parse(marked, (_, value: Value) => {
    if (typeof value !== "string") return value;
    return value.startsWith("'") ? value.slice(1) : BigInt(value);
  });
}
