// Tables of 100 small files, in the shapes that make a reader wait in different ways.

import { createTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";

const [FILES, ROWS_PER_FILE] = [100, 50];
const KEYED = { primaryKeys: ["id"], options: { bucket: 1 } };

/** @type {Record<string, { id: (file: number, row: number) => number, parts?: number, table: object }>} */
export const SHAPES = {
  "overlapping keys": { id: (file, row) => row * 7 + (file % 7), table: KEYED },
  "rising keys": { id: (file, row) => file * ROWS_PER_FILE + row, table: KEYED },
  "no key": { id: (_, row) => row, table: {} },
  "20 partitions": {
    id: (file, row) => row * 7 + (file % 7),
    parts: 20,
    table: { ...KEYED, primaryKeys: ["part", "id"], partitionKeys: ["part"] },
  },
  "100 manifests": {
    id: (file, row) => row * 7 + (file % 7),
    table: { ...KEYED, options: { bucket: 1, "manifest.merge-min-count": 1000 } },
  },
};

/**
 * The files of a table with one commit for each data file, and the rows that it must have.
 * @param {(typeof SHAPES)[string]} shape
 */
export async function smallFiles({ id, parts = 1, table: definition }) {
  const store = memoryStore();
  const table = await createTable(store, { schema: "part INT, id INT, file INT", ...definition });
  const model = new Map();
  for (let file = 0; file < FILES; file++) {
    const rows = Array.from({ length: ROWS_PER_FILE }, (_, row) => ({ part: file % parts, id: id(file, row), file }));
    await table.commit(await table.write(rows));
    for (const row of rows) model.set("primaryKeys" in definition ? `${row.part} ${row.id}` : row, row);
  }
  return { files: store.files, rows: [...model.values()] };
}
