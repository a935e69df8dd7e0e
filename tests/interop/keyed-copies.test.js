// Pages of a keyed table that no other file overlaps are copied undecoded. Java must read, filter and carry on as before.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { python } from "../support/python.js";
import { copyOf } from "../support/tables.js";

const java = startOracle();
after(java.stop);

const SCHEMA = {
  id: "BIGINT NOT NULL",
  few: "STRING",
  note: "STRING",
  n: "BIGINT",
  money: "DECIMAL(20, 2)",
  day: "DATE",
};
const COLUMNS = { few: { values: ["a", "é", "z"] }, note: { min: 40, max: 90 }, n: { min: 1, max: 1e12 } };
const rows = (step) => ({ op: "random", edgeRate: 0, nullRate: 0.1, columns: COLUMNS, ...step });

/** One file of a megabyte, and changes to a few keys in its middle. */
function build(options, changes = {}) {
  const sizes = { "file.block-size": "1200 kb", "parquet.page.row.count.limit": "500" };
  return java.build({
    schema: SCHEMA,
    primaryKeys: ["id"],
    options: { bucket: "1", "write-only": "true", ...sizes, ...options },
    steps: [
      rows({ seed: 1, rows: 16_000, keys: 40_000 }),
      { op: "compact", mode: "full" },
      rows({ seed: 2, commits: 2, rows: 200, firstKey: 20_000, keys: 300, ...changes }),
    ],
  });
}

/** Compacts, has Java agree, and gives the number of row groups in the new file. */
async function compact(folder) {
  const [table, javas] = [await openTable(fsStore(folder)), copyOf(folder)];
  const matches = await java.text("matches", folder);
  await java.text("compact", javas);
  assert.ok((await table.compact({ verify: true })).committed);
  assert.ok((await java.text("read", folder)) === (await java.text("read", javas)), "Java reads other rows");
  assert.equal(await java.text("matches", folder), matches);
  assert.deepEqual((await table.validate({ deep: true })).findings, []);
  const [ours, theirs] = [
    await java.text("read", folder, "--system", "files"),
    await java.text("read", javas, "--system", "files"),
  ];
  for (const part of [
    "record_count",
    "min_key",
    "max_key",
    "null_value_counts",
    "min_value_stats",
    "max_value_stats",
    "min_sequence_number",
    "max_sequence_number",
  ]) {
    assert.deepEqual(JSON.parse(ours)[part] ?? assert.fail(part), JSON.parse(theirs)[part], part);
  }
  const [{ path }] = (await table.files()).buckets[0].files;
  const layout = await python("parquet_files.py", "layout", join(folder, path));
  return Object.keys(layout).filter((chunk) => chunk.endsWith(" id")).length;
}

const COPIED = {
  "updates and deletes": [{}, { deleteRate: 0.3 }],
  sums: [{ "merge-engine": "aggregation", "fields.n.aggregate-function": "sum" }],
  "partial updates": [{ "merge-engine": "partial-update" }],
  "a sequence field": [{ "sequence.field": "n" }],
  "files without copies of their keys": [{ "data-file.thin-mode": "true" }],
};
for (const [name, settings] of Object.entries(COPIED)) {
  test(`the pages on both sides of ${name} are copied`, async () => {
    const folder = await build(...settings);
    assert.equal(await compact(folder), 3);
    await java.play(folder, rows({ seed: 3, rows: 100, keys: 40_000 }));
    const before = await java.text("read", folder);
    await java.text("compact", folder);
    assert.ok((await java.text("read", folder)) === before, "Java's next compaction changes the rows");
  });
}

test("nothing is copied where records expire, or a changelog is owed", async () => {
  const expiring = { "record-level.expire-time": "1 d", "record-level.time-field": "n" };
  const never = { ...COLUMNS, n: { min: 4e12, max: 5e12, nullRate: 0 } };
  assert.equal(await compact(await build({ "changelog-producer": "full-compaction" })), 1);
  const folder = await java.build({
    schema: SCHEMA,
    primaryKeys: ["id"],
    options: { bucket: "1", "write-only": "true", "file.block-size": "1200 kb", ...expiring },
    steps: [
      rows({ seed: 1, rows: 16_000, keys: 40_000, columns: never }),
      rows({ seed: 2, rows: 9, firstKey: 50_000, keys: 9, columns: never }),
    ],
  });
  assert.equal(await compact(folder), 1);
});
