// Reads rows in each of the forms that the core offers.

import { LithifyError } from "../errors.js";
import { checkOptions } from "../rules.js";
import type { Store } from "../store.js";
import type { ReadOptions, Row, Value } from "../types.js";
import { drive } from "./driver.js";
import { READ } from "./options.js";

/** Which JSON values stand for something that JSON lacks. */
type Shape = "plain" | "bigint" | "float" | "bytes" | { items: Shape } | { parts: Part[] };
type Part = [key: string | number, shape: Shape];
type Reviver = (value: Value) => Value;

export interface RowBatch {
  columns: string[];
  rows: Row[];
}

/** The first batch has no rows, so that even an empty table names its columns. */
export async function* readRows(store: Store, options: ReadOptions): AsyncGenerator<RowBatch, void> {
  const decoder = new TextDecoder();
  let columns: string[] = [];
  let revive: Reviver | undefined;
  for await (const item of read<Uint8Array | Part[]>(store, "quotedJson", options)) {
    if (item instanceof Uint8Array) {
      const rows: Row[] = JSON.parse(`[${decoder.decode(item).trimEnd().replaceAll("\n", ",")}]`);
      if (revive) rows.forEach(revive);
      yield { columns, rows };
    } else {
      columns = item.map(([name]) => String(name));
      revive = reviverOf({ parts: item });
      yield { columns, rows: [] };
    }
  }
}

export async function* readJsonLines(store: Store, options: ReadOptions): AsyncGenerator<Uint8Array, void> {
  for await (const item of read(store, "json", options)) {
    if (item instanceof Uint8Array) yield item;
  }
}

/** A whole IPC stream for each batch, or the pieces of one stream. */
export function readArrow(
  store: Store,
  form: "arrowBatches" | "arrowStream",
  options: ReadOptions,
): AsyncGenerator<Uint8Array, void> {
  return read(store, form, options);
}

async function* read<Item>(store: Store, form: string, options: ReadOptions): AsyncGenerator<Item, void> {
  const { snapshot, tag, memoryBytes } = checkOptions(options, READ);
  if (snapshot !== undefined && tag !== undefined) {
    throw new LithifyError("invalid-input", "give a snapshot or a tag, not both");
  }
  yield* drive<void, Item>(store, "read", { form, snapshot, tag, memoryBytes }, options);
}

/** Works in place on values that are not null; `undefined` where JSON already has the right value. */
function reviverOf(shape: Shape): Reviver | undefined {
  if (shape === "plain") return undefined;
  if (shape === "bigint") return (text) => BigInt(text as string);
  if (shape === "float") return Number;
  if (shape === "bytes") return (text) => Uint8Array.from(atob(text as string), (byte) => byte.charCodeAt(0));
  if ("items" in shape) {
    const revive = reviverOf(shape.items);
    return revive && ((items) => (items as Value[]).map((item) => (item === null ? null : revive(item))));
  }
  const parts = shape.parts.flatMap(([key, part]) => {
    const revive = reviverOf(part);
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
