// Merges large enough for the fast paths: counted sorts, copied stretches, sparse columns and folded checksums.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { assertSameRows } from "../support/rows.js";
import { filesOf, newest } from "../support/tables.js";

const java = startOracle();
after(java.stop);

const VALUES = { n: "INT", real: "DOUBLE", tag: "STRING", text: "STRING", flag: "BOOLEAN", items: "ARRAY<STRING>" };
const COLUMNS = {
  n: { min: -900, max: 900 },
  real: { min: 1, max: 5000 },
  // Dictionary entries that differ only in their middle, or only in their length.
  tag: { values: ["", "\0", "a", "a\0", "the same start 1 the same end", "the same start 2 the same end"] },
  text: { min: 0, max: 70 },
};
const random = (seed, more) => ({ op: "random", seed, rows: 3000, keys: 6000, nullRate: 0.2, ...more });
const only = (...names) =>
  Object.fromEntries(Object.keys(VALUES).map((name) => [name, { nullRate: names.includes(name) ? 0.1 : 1 }]));
const functions = (byColumn) =>
  Object.fromEntries(Object.entries(byColumn).map(([name, what]) => [`fields.${name}.aggregate-function`, what]));

const CASES = {
  "dense keys with deletes": { steps: [random(1, { commits: 4, deleteRate: 0.1 })] },
  "keys in clusters far apart": {
    steps: [0, 1, 2, 3].map((seed) => random(seed, { firstKey: seed % 2 ? 2 ** 50 : -3000 })),
  },
  "string keys": { key: { id: "STRING NOT NULL" }, steps: [random(2, { commits: 3, edgeRate: 0.05 })] },
  "keys of two columns": {
    key: { few: "STRING NOT NULL", id: "INT NOT NULL" },
    steps: [random(3, { commits: 3, columns: { few: COLUMNS.tag } })],
  },
  "a sequence field": { options: { "sequence.field": "n" }, steps: [random(4, { commits: 3 })] },
  "a few updates to a compacted bucket": {
    steps: [random(5, { rows: 9000 }), { op: "compact" }, random(6, { commits: 2, rows: 20, deleteRate: 0.3 })],
  },
  "partial updates of a few columns each": {
    options: { "merge-engine": "partial-update" },
    steps: [["n"], ["text", "flag"], ["n", "items"], ["tag"]].map((names, seed) =>
      random(seed, { columns: only(...names) }),
    ),
  },
  "aggregates without retractions": {
    options: {
      "merge-engine": "aggregation",
      ...functions({ n: "sum", real: "sum", tag: "min", text: "max", flag: "last_value" }),
      ...functions({ items: "first_non_null_value" }),
    },
    steps: [random(7, { commits: 4 })],
  },
};

for (const [name, { key = { id: "BIGINT NOT NULL" }, options, steps }] of Object.entries(CASES)) {
  test(name, async () => {
    const narrowed = ({ columns = {}, ...step }) => {
      const names = Object.keys({ ...COLUMNS, ...columns });
      return { ...step, columns: Object.fromEntries(names.map((at) => [at, { ...COLUMNS[at], ...columns[at] }])) };
    };
    const table = await java.build({
      schema: { ...key, ...VALUES },
      primaryKeys: Object.keys(key),
      options: { bucket: "1", "write-only": "true", "file.format": "parquet", ...options },
      steps: steps.map(narrowed),
    });
    const expected = await java.text("read", table);
    assert.ok((await (await openTable(fsStore(table))).compact()).committed);
    assertSameRows(newest(filesOf(table), "schema"), await java.text("read", table), expected);
    assert.deepEqual((await java.json("filters", table)).wrong, []);
  });
}
