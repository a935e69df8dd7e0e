// Reads rows in each of the forms that the core offers.

import type { Encoding } from "../generated.js";
import type { Row, Value } from "../types.js";
import { drive } from "./driver.js";
import { parseExactly } from "./exact-json.js";
import type { Query } from "./queries.js";
import type { OpenedStore } from "./stepping.js";

/** Which JSON values stand for something that JSON lacks. */
type Shape = "plain" | "bigint" | "float" | "bytes" | "variant" | { items: Shape } | { parts: Part[] };
type Part = [key: string | number, shape: Shape];
type Reviver = (value: Value) => Value;

export interface RowBatch {
  columns: string[];
  rows: Row[];
}

/** The first batch has no rows, so that even an empty table names its columns. `variantOf` gets a VARIANT's JSON. */
export async function* readRows(
  opened: OpenedStore,
  query: Query,
  variantOf: (json: string) => Value = parseExactly,
): AsyncGenerator<RowBatch, void> {
  const decoder = new TextDecoder();
  let columns: string[] | undefined;
  let revive: Reviver | undefined;
  for await (const piece of drive(opened, ...query, { operand: "quotedJson" })) {
    const text = decoder.decode(piece);
    if (columns) {
      const rows: Row[] = JSON.parse(`[${text.trimEnd().replaceAll("\n", ",")}]`);
      if (revive) rows.forEach(revive);
      yield { columns, rows };
    } else {
      const parts: Part[] = JSON.parse(text);
      columns = parts.map(([name]) => String(name));
      revive = reviverOf({ parts }, variantOf);
      yield { columns, rows: [] };
    }
  }
}

export function readEncoded(opened: OpenedStore, encoding: Encoding, query: Query): AsyncGenerator<Uint8Array, void> {
  return drive(opened, ...query, { operand: encoding });
}

/** Works in place on values that are not null; `undefined` where JSON already has the right value. */
function reviverOf(shape: Shape, variantOf: (json: string) => Value): Reviver | undefined {
  if (shape === "plain") return undefined;
  if (shape === "bigint") return (text) => BigInt(text as string);
  if (shape === "float") return Number;
  if (shape === "variant") return (json) => variantOf(json as string);
  if (shape === "bytes") return (text) => Uint8Array.from(atob(text as string), (byte) => byte.charCodeAt(0));
  if ("items" in shape) {
    const revive = reviverOf(shape.items, variantOf);
    return revive && ((items) => (items as Value[]).map((item) => (item === null ? null : revive(item))));
  }
  const parts = shape.parts.flatMap(([key, part]) => {
    const revive = reviverOf(part, variantOf);
    return revive ? [{ key, revive }] : [];
  });
  if (parts.length === 0) return undefined;
  return (value) => {
    const row = value as Row;
    for (const { key, revive } of parts) {
      const part = row[key] ?? null;
      if (part !== null) row[key] = revive(part);
    }
    return row;
  };
}
