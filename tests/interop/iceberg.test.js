// Iceberg's readers see what lithify publishes, and Java Paimon carries on with it.

import assert from "node:assert/strict";
import { cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startIceberg } from "../iceberg/reader.js";
import { startOracle } from "../support/oracle.js";
import { python } from "../support/python.js";
import { copyOf, filesOf, lithify, output, scratch } from "../support/tables.js";

const [java, iceberg] = [startOracle(), startIceberg()];
after(java.stop);
after(iceberg.stop);

const STORAGE = "metadata.iceberg.storage";
const schema = { id: "INT NOT NULL", p: "STRING NOT NULL", n: "INT" };
const columns = { p: { values: ["a", "b c", "é"] } };
const random = (seed, commits = 2, more = {}) => ({
  op: "random",
  seed,
  commits,
  rows: 60,
  keys: 150,
  columns,
  ...more,
});

/** `published` is the folder that Iceberg's readers are given. */
async function build({ options, steps = [random(1, 6)], ...scenario }) {
  const warehouse = scratch();
  const all = { [STORAGE]: "table-location", "write-only": "true", ...options };
  const folder = await java.build({ schema, options: all, steps, ...scenario }, join(warehouse, "db.db/t"));
  const published = all[STORAGE] === "hadoop-catalog" ? join(warehouse, "iceberg/db/t") : folder;
  return { warehouse, folder, published, table: await openTable(fsStore(folder)) };
}

const plain = (rows, names) => rows.map((row) => JSON.stringify(names.map((name) => row[name] ?? null))).sort();
const paimonRows = async (folder, ...view) => plain(await java.lines("read", folder, ...view), ["id", "p", "n"]);
const icebergRows = ({ rows }) => plain(rows.map(JSON.parse), [0, 1, 2]);

async function assertPublished({ folder, published }, { withPython = false } = {}) {
  const [expected, seen] = [await paimonRows(folder), await iceberg.read(published)];
  assert.deepEqual(icebergRows(seen), expected);
  if (!withPython) return seen;
  const [rows] = await python("iceberg_rows.py", published);
  assert.deepEqual(plain(rows.map(JSON.parse), ["id", "p", "n"]), expected);
  return seen;
}

for (const kind of ["table-location", "hadoop-catalog"]) {
  test(`${kind}: an append table is followed through every change, under one uuid`, async () => {
    const built = await build({ partitionKeys: ["p"], options: { [STORAGE]: kind } });
    const { table, folder, published } = built;
    const { uuid } = await assertPublished(built);
    for (const change of [
      () => table.compact(),
      async () => table.commit(await table.write([{ id: 1, p: "new", n: 2 }])),
      () => java.play(folder, random(2)),
      () => java.text("compact", folder),
      () => table.delete("id < 40"),
      () => table.rollback({ snapshot: 3 }),
      () => table.expire({ retain: 2 }),
      () => table.clean({ olderThanMillis: 0 }),
      () => java.play(folder, random(3)),
      () => java.text("compact", folder),
      () => java.text("expire", folder, "--retain", 1),
      () => table.expire({ retain: 1 }),
    ]) {
      await change();
      assert.equal((await assertPublished(built)).uuid, uuid, `${change}`);
    }
    await table.commit(await table.write([{ id: 2, p: "a", n: null }]));
    await table.expire({ retain: 1 });
    const { snapshots } = await assertPublished(built, { withPython: true });
    assert.deepEqual(snapshots, [(await table.info()).snapshot]);
    assert.equal(readdirSync(join(published, "metadata")).filter((name) => name.startsWith("snap-")).length, 1);
    assert.deepEqual((await table.validate({ deep: true })).findings, []);
  });

  test(`${kind}: a full compaction publishes a table with a primary key`, async () => {
    const options = { [STORAGE]: kind, bucket: "2" };
    const built = await build({ primaryKeys: ["id"], options, steps: [random(1, 4, { deleteRate: 0.2 })] });
    assert.deepEqual((await iceberg.read(built.published)).rows, []);
    output("compact", built.folder);
    await assertPublished(built, { withPython: true });
    const before = await paimonRows(built.folder);
    await built.table.commit(await built.table.write([{ id: 1, p: "later", n: 0 }]));
    assert.deepEqual(icebergRows(await iceberg.read(built.published)), before);
    await java.play(built.folder, random(2));
    await java.text("compact", built.folder);
    await assertPublished(built);
  });
}

test("every type, as a column and as a partition, reads and filters as under Java's metadata", async () => {
  const types = {
    flag: "BOOLEAN",
    small: "SMALLINT",
    big: "BIGINT",
    single: "FLOAT",
    wide: "DOUBLE",
    price: "DECIMAL(9, 2)",
    total: "DECIMAL(30, 6)",
    name: "STRING",
    bytes: "BYTES",
    day: "DATE",
    at: "TIMESTAMP(6)",
    instant: "TIMESTAMP(6) WITH LOCAL TIME ZONE",
    list: "ARRAY<STRING>",
    pairs: "MAP<INT NOT NULL, BIGINT>",
    nested: "ROW<a INT, b STRING>",
  };
  const filters = {
    "flag = true": { type: "eq", term: "flag", value: true },
    "small < 0": { type: "lt", term: "small", value: 0 },
    "big > 5": { type: "gt", term: "big", value: 5 },
    "wide >= 0.5": { type: "gt-eq", term: "wide", value: 0.5 },
    "price < 0": { type: "lt", term: "price", value: "0.00" },
    "total > 1": { type: "gt", term: "total", value: "1.000000" },
    "name > 'a shared prefix longer than'": { type: "gt", term: "name", value: "a shared prefix longer than" },
    "name is null": { type: "is-null", term: "name" },
    "day < '2000-01-01'": { type: "lt", term: "day", value: "2000-01-01" },
    "at > '2000-01-01T00:00:00'": { type: "gt", term: "at", value: "2000-01-01T00:00:00" },
  };
  // In a file that it does not skip, Iceberg's Java library takes a null for less than any value.
  const withSqlNulls = (filter) =>
    filter.type === "lt" ? { type: "and", left: { type: "not-null", term: filter.term }, right: filter } : filter;
  const readByPython = (folder) => python("iceberg_rows.py", folder, ...Object.keys(filters));
  const readByJava = async (folder) => {
    const reads = [];
    for (const filter of [undefined, ...Object.values(filters).map(withSqlNulls)]) {
      reads.push((await iceberg.read(folder, { filter })).rows);
    }
    return reads;
  };
  const steps = [{ op: "random", seed: 1, commits: 8, rows: 3, edgeRate: 0.3, nullRate: 0.2 }];
  const javas = await build({ schema: types, steps });
  const rows = await java.text("read", javas.folder);
  const [byJava, byPython] = [await readByJava(javas.folder), await readByPython(javas.folder)];
  assert.deepEqual([byJava[0].length, byPython[0].length], [24, 24]);
  for (const partitionKeys of [[], ["flag", "big", "name", "day", "at"], ["price"]]) {
    const { table, folder } = await build({ schema: types, partitionKeys, steps: [] });
    await java.write(folder, rows);
    rmSync(join(folder, "metadata"), { recursive: true });
    await table.compact({ strategy: { name: "sort", columns: ["small"] }, execution: { targetFileRows: 2 } });
    assert.deepEqual(await readByJava(folder), byJava);
    // pyiceberg misreads the only form of a decimal partition that Java Paimon can carry on with.
    if (!partitionKeys.includes("price")) assert.deepEqual(await readByPython(folder), byPython);
    await java.write(folder, rows);
    await java.text("compact", folder);
    assert.equal((await iceberg.read(folder)).rows.length, 48);
  }
});

test("metadata that a crash left behind catches up, and before anything expires", async () => {
  const built = await build({ options: { [STORAGE]: "hadoop-catalog" } });
  const { table, folder, published, warehouse } = built;
  const [{ uuid }, old] = [await assertPublished(built), copyOf(published)];
  await table.compact();
  const fallBack = () => {
    rmSync(published, { recursive: true });
    cpSync(old, published, { recursive: true });
  };
  await java.play(folder, random(2, 1));
  fallBack();
  const [report] = JSON.parse(output("maintain", warehouse, "--json")).tables;
  assert.equal(report.done.icebergPublished, true);
  assert.equal((await assertPublished(built)).uuid, uuid);
  fallBack();
  await table.expire({ retain: 1 });
  assert.equal((await assertPublished(built)).uuid, uuid);
});

test("a tag is a ref, which outlives its snapshot and goes with the tag", async () => {
  const built = await build({});
  const { table, folder, published } = built;
  await table.createTag("audit", { snapshot: 2 });
  await table.compact();
  await table.expire({ retain: 1 });
  const tagged = await iceberg.read(published, { ref: "audit" });
  assert.deepEqual([icebergRows(tagged), tagged.snapshots], [await paimonRows(folder, "--tag", "audit"), [2, 7]]);
  await table.deleteTag("audit");
  assert.deepEqual((await assertPublished(built)).snapshots, [7]);
});

test("readers follow a change of the columns", async () => {
  const built = await build({});
  output("alter", built.folder, "--add", "extra STRING", "--rename", "n=m");
  await built.table.commit(await built.table.write([{ id: 1, p: "a", m: 5, extra: "x" }]));
  const [expected, [rows]] = [await java.lines("read", built.folder), await python("iceberg_rows.py", built.folder)];
  assert.deepEqual(plain(rows.map(JSON.parse), ["id", "m", "extra"]), plain(expected, ["id", "m", "extra"]));
  await java.play(built.folder, random(2));
  await java.text("compact", built.folder);
  assert.equal((await iceberg.read(built.folder)).rows.length, expected.length + 120);
});

for (const primaryKeys of [["id"], []]) {
  test(`version 3 shows deletion vectors, with ${primaryKeys.length} key columns`, async () => {
    const options = {
      "metadata.iceberg.format-version": "3",
      "deletion-vectors.enabled": "true",
      "deletion-vectors.bitmap64": "true",
      ...(primaryKeys.length > 0 && { bucket: "1" }),
    };
    const built = await build({ primaryKeys, options });
    const { table, folder } = built;
    await table.compact();
    await table.delete("id < 10");
    if (primaryKeys.length > 0) {
      await table.commit(await table.write([20, 21, 22].map((id) => ({ id, p: "later", n: id }))));
      await table.compact({ strategy: "tiered" });
    }
    assert.ok((await java.lines("files", folder)).some((file) => file.dvCardinality > 0));
    await assertPublished(built);
    await java.play(folder, random(2));
    await java.text("compact", folder);
    await table.compact();
    await assertPublished(built);
  });
}

test("without published vectors, a delete does not use them", async () => {
  const built = await build({ options: { "deletion-vectors.enabled": "true" } });
  assert.ok((await built.table.delete("id < 10")).rows > 0);
  await assertPublished(built);
});

test("a copy of a table does not publish over the original's address", async () => {
  const copy = copyOf((await build({})).folder);
  const [before, refused] = [filesOf(copy), lithify("compact", copy)];
  assert.match(refused.stderr, /Iceberg metadata places it at .* lithify\.iceberg-location=ADDRESS/s);
  assert.deepEqual([refused.status, filesOf(copy)], [3, before]);
  output("alter", copy, "--set", `lithify.iceberg-location=${copy}`);
  output("compact", copy);
  await assertPublished({ folder: copy, published: copy });
});
