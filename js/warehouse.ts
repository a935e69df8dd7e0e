// The calls on all the tables of a warehouse, a database or a catalog. A store that holds one table will do too.

import type { Catalog } from "./catalog.js";
import { run } from "./core/driver.js";
import { plainOptions } from "./core/options.js";
import { whole } from "./inspect.js";
import { checkOptions, FUNCTION } from "./rules.js";
import type { Store } from "./store.js";
import type { ListOptions, MaintainOptions, MaintainResult, Status, TableReport } from "./warehouse-types.js";

/** The tables' names, as `db.table`. */
export async function listTables(where: Store | Catalog, options: ListOptions = {}): Promise<string[]> {
  return run(whole(where), "tables", options);
}

/** Each table's health, and what is due. It reads only metadata. A table that cannot be read does not reject. */
export async function status(where: Store | Catalog, options: ListOptions = {}): Promise<Status> {
  return run(whole(where), "status", options);
}

/** Does all that each table's options ask for, on every branch. A table that fails does not reject: see `outcome`. */
export async function maintain(where: Store | Catalog, given: MaintainOptions = {}): Promise<MaintainResult> {
  const { onTable, ...options } = plainOptions(given);
  checkOptions({ onTable }, { onTable: FUNCTION });
  return run(whole(where), "maintain", options, { answer: async (report: TableReport) => onTable?.(report) });
}
