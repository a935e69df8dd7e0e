// The memory budget holds for values that are far longer decoded than stored.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { createTable, openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { scratch } from "../support/tables.js";
import { wasmPeakBytes } from "../support/wasm-peak.js";

const java = startOracle();
after(java.stop);

const memoryBytes = 16 << 20;
const LONG = "x".repeat(256 << 10);
const [SHORT_ROWS, LONG_ROWS] = [3000, 120];

/** The long values come in one stretch, so that no average of a page or batch foretells them. */
const textOf = (id) => (id < SHORT_ROWS ? "short" : LONG);
const SHAPES = {
  STRING: textOf,
  "ARRAY<ROW<text STRING>>": (id) => [{ text: textOf(id) }, { text: null }],
};

/** Java then looks at no page's size, so all rows are indices into one small dictionary. */
const ONE_PAGE = { "parquet.page.size.row.check.min": "100000", "parquet.page.size.row.check.max": "100000" };

function assertWithinBudget(operation) {
  const peak = wasmPeakBytes();
  assert.ok(peak > 0 && peak < 1.5 * memoryBytes, `${operation} took ${peak} bytes`);
}

async function assertEveryOperationFits(table, valueAt) {
  const assertReadWhole = async () => {
    let count = 0;
    for await (const { id, v } of table.rows({ memoryBytes })) assert.deepEqual([id, v], [count++, valueAt(id)]);
    assert.equal(count, SHORT_ROWS + LONG_ROWS);
    assertWithinBudget("read");
  };
  await assertReadWhole();
  assert.ok((await table.validate({ deep: true, memoryBytes })).ok);
  assertWithinBudget("validate");
  assert.ok((await table.compact({ strategy: "full", verify: true, memoryBytes })).committed);
  assertWithinBudget("compact");
  await assertReadWhole();
}

for (const [type, valueAt] of Object.entries(SHAPES)) {
  const rows = Array.from({ length: SHORT_ROWS + LONG_ROWS }, (_, id) => ({ id, v: valueAt(id) }));
  const commits = [rows, rows.slice(0, 5)];

  test(`lithify's files of ${type}`, async () => {
    const table = await createTable(fsStore(scratch()), { schema: `id INT, v ${type}`, primaryKeys: ["id"] });
    for (const some of commits) await table.commit(await table.write(some, { memoryBytes }));
    assertWithinBudget("write");
    await assertEveryOperationFits(table, valueAt);
  });

  for (const format of ["parquet", "orc", "avro"]) {
    test(`Java's ${format} files of ${type}`, async () => {
      const folder = await java.build({
        schema: { id: "INT NOT NULL", v: type },
        primaryKeys: ["id"],
        options: { bucket: "1", "write-only": "true", "file.format": format, ...ONE_PAGE },
        steps: commits.map((rows) => ({ op: "write", rows })),
      });
      await assertEveryOperationFits(await openTable(fsStore(folder)), valueAt);
    });
  }
}
