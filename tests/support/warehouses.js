// Warehouses in memory, under a clock that a test moves.

import { createTable, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { collect } from "./tables.js";

export const [HOUR, DAY] = [3_600_000, 86_400_000];
export const KEYED = { schema: "id INT, n INT", primaryKeys: ["id"] };
export const DAILY = { schema: "day STRING, id INT", partitionKeys: ["day"] };

/** Stops `Date.now` at noon on 10 March 2026 until the test ends, and gives the means to move it. */
export function clockOf(t) {
  let now = Date.UTC(2026, 2, 10, 12);
  // A mock would remember each call.
  const real = Date.now;
  Date.now = () => now;
  t.after(() => {
    Date.now = real;
  });
  return {
    advance(millis) {
      now += millis;
    },
  };
}

/** The store whose root is a folder of another. */
export function within(store, folder) {
  const method =
    (name) =>
    (path, ...rest) =>
      store[name](path === "" ? folder : `${folder}/${path}`, ...rest);
  return Object.fromEntries(METHODS.map((name) => [name, method(name)]));
}

const METHODS = ["get", "size", "list", "put", "createIfAbsent", "delete"];

/** A store that awaits `hear(method, path)` before each request. */
export function watched(store, hear) {
  const method =
    (name) =>
    async (path, ...rest) => {
      await hear(name, path);
      return store[name](path, ...rest);
    };
  return Object.fromEntries(METHODS.map((name) => [name, method(name)]));
}

export function folderOf(name) {
  return name.replace(".", ".db/");
}

export function warehouse() {
  const store = memoryStore();
  const at = (name) => within(store, folderOf(name));
  return {
    store,
    at,
    /** Creates `db.table`, and commits each batch of rows. */
    async create(name, definition, options = {}, ...batches) {
      const table = await createTable(at(name), { ...definition, options });
      for (const rows of batches) await append(table, rows);
      return table;
    },
    rows: async (name, options) => collect((await openTable(at(name), options)).rows()),
    /** The names in one of a table's folders. */
    names: async (name, folder) => (await at(name).list(folder)).map((entry) => entry.name).sort(),
    json: (name, path) => JSON.parse(Buffer.from(store.files.get(`${folderOf(name)}/${path}`))),
  };
}

export async function append(table, rows) {
  return table.commit(await table.write(rows));
}

/** So many commits, each of which overwrites the same few keys. */
export function upserts(commits, keys = 3) {
  return Array.from({ length: commits }, (_, n) => Array.from({ length: keys }, (_, id) => ({ id, n })));
}

/** By name, one field of each table in a result. */
export function byName({ tables }, field) {
  return Object.fromEntries(tables.map((table) => [table.name, table[field]]));
}
