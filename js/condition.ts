// Conditions on rows, whose values travel apart from their SQL.

import { LithifyError } from "./errors.js";

/** A value to compare a column with. Decimals, dates and times may be text, in the form in which they are read. */
export type Literal = null | boolean | number | bigint | string | Date | Uint8Array;

/** SQL, or SQL in which each `?` stands for one of `params`. */
export type Condition = string | { readonly sql: string; readonly params: readonly Literal[] };

/** Makes a condition in which each `${value}` stays a value. An array is a list, as in `id IN (${ids})`. */
export function sql(parts: TemplateStringsArray, ...values: (Literal | readonly Literal[])[]): Condition {
  const marks = values.map((value) => (Array.isArray(value) ? value.map(() => "?").join(", ") : "?"));
  return { sql: String.raw({ raw: parts }, ...marks), params: values.flat() };
}

/** @internal */
export function conditionJson(condition: Condition): object {
  if (typeof condition === "string") return { sql: condition, params: [] };
  if (typeof condition?.sql !== "string" || !Array.isArray(condition.params)) {
    throw new LithifyError("invalid-input", "a condition must be SQL in a string, or made with sql`…`");
  }
  return { sql: condition.sql, params: Array.from(condition.params, literalJson) };
}

/** @internal */
export function literalJson(value: Literal): unknown {
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number" || typeof value === "bigint") return { number: String(value) };
  if (value instanceof Date && !Number.isNaN(value.getTime())) return value.toISOString();
  if (value instanceof Uint8Array)
    return { bytes: btoa(Array.from(value, (byte) => String.fromCharCode(byte)).join("")) };
  throw new LithifyError("invalid-input", "a value must be null, a boolean, a number, a string, a Date or bytes");
}
