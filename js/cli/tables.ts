// The operand and flags that choose many tables.

import { resolve } from "node:path";
import type { Catalog } from "../catalog.js";
import { LithifyError } from "../errors.js";
import type { Store } from "../store.js";
import type { ListOptions } from "../warehouse-types.js";
import { placeOf } from "./catalog.js";
import { type Flag, type Invocation, usageError } from "./command.js";
import { folderOf, isLocal, shown } from "./location.js";

export const TABLES_FLAGS: Record<string, Flag> = {
  include: { value: "GLOB", repeats: true, help: "only the tables whose DB.TABLE matches, such as 'shop.*'" },
  exclude: { value: "GLOB", repeats: true, help: "none of the tables that match" },
};

export async function tablesOf(invocation: Invocation, command: string): Promise<[Store | Catalog, ListOptions]> {
  const where = invocation.table;
  if (where === "" && !invocation.has("catalog")) {
    throw usageError(`${command} needs WHERE or --catalog`, `See lithify ${command} --help.`);
  }
  const place = await placeOf(invocation);
  return [
    place,
    {
      include: invocation.all("include"),
      exclude: invocation.all("exclude"),
      path: isLocal(where) ? resolve(folderOf(where)) : shown(where),
      timeZone: invocation.text("time-zone"),
      jdk: invocation.integer("jdk"),
    },
  ];
}

/** The core does not know the operand that led nowhere. */
export function namingWhere(invocation: Invocation, error: unknown): unknown {
  if (!(error instanceof LithifyError && error.code === "not-a-table") || invocation.table === "") return error;
  return new LithifyError(error.code, `${shown(invocation.table)}: ${error.message}`, { hint: error.hint });
}

/** The lines under a table's own: why it failed, and its notes. */
export function remarks({
  error,
  notes,
}: {
  error: { message: string; hint: string | null } | null;
  notes: string[];
}): string[] {
  return [error?.message, error?.hint, ...notes].flatMap((line) => (line ? [`    ${line}`] : []));
}
