// Indexes that lithify does not build are carried or dropped, and Java's filters lose no row.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { assertSameRows } from "../support/rows.js";
import { filesOf, newest } from "../support/tables.js";

const java = startOracle();
after(java.stop);

const schema = { id: "INT NOT NULL", n: "INT", name: "STRING" };
const random = (seed, commits = 3) => ({ op: "random", seed, commits, rows: 200, keys: 400, edgeRate: 0 });
const indexesOf = async (folder) =>
  (await java.lines("read", folder, "--system", "table_indexes"))
    .filter((index) => index.index_type !== "DELETION_VECTORS")
    .map((index) => index.file_name)
    .sort();

async function compactAndExpire(folder) {
  const table = await openTable(fsStore(folder));
  const expected = await java.text("read", folder);
  const { committed, noteDetails } = await table.compact({ verify: true });
  assert.ok(committed);
  await table.expire({ retain: 1 });
  await table.clean({ olderThanMillis: 0 });
  assertSameRows(newest(filesOf(folder), "schema"), await java.text("read", folder), expected);
  await assertSound(folder);
  return { table, hasNote: noteDetails.some(({ code }) => code === "indexes-left-out") };
}

async function assertSound(folder) {
  assert.deepEqual((await java.json("filters", folder)).wrong, []);
  assert.deepEqual((await (await openTable(fsStore(folder))).validate({ deep: true })).findings, []);
}

test("bsi and range-bitmap are left out of new files", async () => {
  const options = {
    "write-only": "true",
    "file-index.bsi.columns": "n",
    "file-index.range-bitmap.columns": "name",
    "file-index.bitmap.columns": "id",
  };
  const folder = await java.build({ schema, options, steps: [random(1, 6)] });
  const { table, hasNote } = await compactAndExpire(folder);
  assert.ok(hasNote);
  await table.commit(await table.write({ id: 1, n: 1, name: "a" }));
  await java.play(folder, random(2));
  await assertSound(folder);
});

test("a primary-key index goes with the files that it covers, and Java builds it again", async () => {
  const options = {
    bucket: "2",
    "deletion-vectors.enabled": "true",
    "pk-btree.index.columns": "n",
    "pk-bitmap.index.columns": "name",
  };
  const folder = await java.build({
    schema,
    primaryKeys: ["id"],
    options,
    steps: [random(1), { op: "compact" }, random(2, 1)],
  });
  assert.ok((await indexesOf(folder)).length >= 4);
  await assert.rejects((await openTable(fsStore(folder))).erase("id = 1"), {
    code: "unsupported",
    message: /index of type/,
  });
  const { table, hasNote } = await compactAndExpire(folder);
  assert.deepEqual([hasNote, await indexesOf(folder)], [true, []]);

  await java.play(folder, random(3));
  await java.text("compact", folder);
  assert.ok((await indexesOf(folder)).length >= 4);
  const [{ snapshot }, expected] = [await table.info(), await java.text("read", folder)];
  await table.delete("id < 200");
  await assertSound(folder);
  await table.compact();
  await table.rollback({ snapshot });
  assert.equal(await java.text("read", folder), expected);
  await assertSound(folder);
});

test("global indexes are carried, since rows keep their ids", async () => {
  const options = { "row-tracking.enabled": "true", "data-evolution.enabled": "true", "write-only": "true" };
  const steps = [
    random(1, 6),
    { op: "global-index", type: "btree", name: "n" },
    { op: "global-index", type: "bitmap", name: "name" },
  ];
  const folder = await java.build({ schema, options, steps });
  const before = await indexesOf(folder);
  assert.ok(before.length >= 2);
  const { table, hasNote } = await compactAndExpire(folder);
  assert.deepEqual([hasNote, await indexesOf(folder)], [false, before]);
  assert.ok((await table.delete("id < 9")).rows > 0);
  await assertSound(folder);
});

test("row sidecars go with their files", async () => {
  const options = {
    "row-tracking.enabled": "true",
    "data-evolution.enabled": "true",
    "data-evolution.row-sidecar.enabled": "true",
    "write-only": "true",
  };
  const folder = await java.build({ schema, options, steps: [random(1, 6)] });
  const sidecars = () => [...filesOf(folder).keys()].filter((path) => path.endsWith(".row")).length;
  assert.equal(sidecars(), 6);
  const { hasNote } = await compactAndExpire(folder);
  assert.deepEqual([hasNote, sidecars()], [true, 0]);
  await java.play(folder, random(2));
  await assertSound(folder);
});
