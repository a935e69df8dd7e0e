// Deletion vectors, changelogs and record expiry, on tables that Java wrote and compacted.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTable, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { viaJava } from "../support/messages.js";
import { assertSameRows } from "../support/rows.js";
import { collect, fixture, newest, setOptions } from "../support/tables.js";

const KEYED = [
  "deletion-vectors",
  "deletion-vectors-64",
  "deletion-vectors-level-0",
  "dv-index-left-after-full-compaction",
  "dv-late-row-with-sequence-field",
  "changelog-input",
  "changelog-lookup",
  "changelog-full-compaction",
  "record-expiry",
];

async function opened(name) {
  const { inMemory, ...answers } = fixture(`features/${name}`);
  const store = inMemory();
  const table = await openTable(store);
  const assertRows = async (rows) => assertSameRows(newest(store.files, "schema"), await collect(table.rows()), rows);
  return { ...answers, store, table, assertRows };
}

async function filesIn(table) {
  return (await table.files()).buckets.flatMap((bucket) => bucket.files);
}

for (const name of KEYED) {
  test(`${name} reads, compacts and reports as in Java`, async () => {
    const { store, table, facts, expected, expectedCompacted, assertRows } = await opened(name);
    await assertRows(expected);
    await table.compact({ verify: true });
    await assertRows(expectedCompacted);
    const snapshot = newest(store.files, "snapshot");
    assert.equal(snapshot.totalRecordCount, facts.compacted.totalRecordCount);
    assert.equal(snapshot.changelogRecordCount ?? 0, facts.compacted.changelogRecordCount ?? 0);
    assert.equal((await table.compact()).committed, false);
  });

  test(`${name} reaches the same rows by tiers, in stages`, async () => {
    const { table, expectedCompacted, assertRows } = await opened(name);
    for (const strategy of ["tiered", "deletes", "full"]) {
      await table.commit(JSON.parse(JSON.stringify(await table.execute({ strategy, verify: true }))));
    }
    await assertRows(expectedCompacted);
  });
}

for (const name of ["append-deletion-vectors", "append-dv-partial-compaction"]) {
  test(`${name} keeps its deleted rows deleted, and then stores none`, async () => {
    const { table, facts, expected, assertRows } = await opened(name);
    await assertRows(expected);
    const deleted = Object.fromEntries((await filesIn(table)).map((file) => [file.name, file.deletedRecords]));
    assert.deepEqual(
      deleted,
      Object.fromEntries(facts.stored.files.map((file) => [file.file, file.dvCardinality ?? 0])),
    );
    await table.compact({ strategy: { name: "binpack", deletedShare: 1 }, verify: true });
    await assertRows(expected);
    await table.compact({ strategy: "deletes", verify: true });
    await assertRows(expected);
    assert.equal((await table.info()).records, expected.trim().split("\n").length);
  });
}

test("the plan names the rows that appear or expire", async () => {
  const notesOf = async (name) => (await (await opened(name)).table.plan()).notes.join("\n");
  assert.match(await notesOf("deletion-vectors-level-0"), /makes the rows there visible/);
  assert.match(await notesOf("record-expiry"), /record-level.expire-time are dropped/);
  assert.equal(await notesOf("changelog-lookup"), "");
});

for (const name of ["deletion-vectors", "deletion-vectors-64"]) {
  test(`in ${name}, a damaged index file is named, or does no harm`, async () => {
    const { store, expected, assertRows } = await opened(name);
    let named = 0;
    for (const [path, whole] of [...store.files].filter(([path]) => path.startsWith("index/"))) {
      const flipped = (at) => Buffer.from(whole).fill(whole[at] ^ 0x10, at, at + 1);
      const places = [1, 4, 5, 9, 13, whole.length >> 1, whole.length - 1].filter((at) => at < whole.length);
      for (const damaged of [whole.subarray(0, 0), whole.subarray(0, -3), ...places.map(flipped)]) {
        store.files.set(path, damaged);
        await assertRows(expected).catch((error) => {
          assert.deepEqual([error.code, error.file], ["corrupt", path], error.message);
          named++;
        });
      }
      store.files.set(path, whole);
    }
    assert.ok(named >= 9, `${named}`);
  });
}

test("vectors count only while the option is on, and their files are then not compacted", async () => {
  const { store, table, facts } = await opened("append-deletion-vectors");
  setOptions(store, { "deletion-vectors.enabled": "false" });
  assert.equal((await collect(table.rows())).length, facts.stored.totalRecordCount);
  await assert.rejects(table.compact(), { code: "unsupported", message: /deletion-vectors.enabled is off/ });
});

test("a message that loses the vector of a file that stays is refused", async () => {
  const { table } = await opened("append-dv-partial-compaction");
  const messages = await table.execute({ strategy: { name: "binpack", deletedShare: 1 } });
  const edited = structuredClone(messages);
  assert.equal(edited[0].compactIncrement.newIndexFiles.splice(0).length, 1);
  await assert.rejects(table.commit(edited), { code: "invalid-input", message: /loses the deletion vector/ });
  assert.ok((await table.commit(messages)).committed);
});

async function created(schema, options) {
  const table = await createTable(memoryStore(), { schema, primaryKeys: ["id"], options: { bucket: "1", ...options } });
  return { table, write: async (rows) => table.commit(await table.write(rows)) };
}

/** Brings level 0 to this level, and leaves the rest. */
function lifting(outputLevel) {
  const plan = ({ buckets }) => [{ files: buckets[0].files.filter((file) => file.level === 0), outputLevel }];
  return { strategy: plan, verify: true };
}

for (const bitmap64 of ["false", "true"]) {
  test(`marks reach across batches, files and levels (bitmap64=${bitmap64})`, async () => {
    const { table, write } = await created("id INT NOT NULL, n BIGINT", {
      "deletion-vectors.enabled": "true",
      "deletion-vectors.bitmap64": bitmap64,
      "merge-engine": "aggregation",
      "fields.n.aggregate-function": "sum",
    });
    const sums = new Map();
    for (const [level, ids] of [
      [5, Array.from({ length: 150_000 }, (_, id) => id)],
      [4, Array.from({ length: 72_000 }, (_, at) => at + 1000)],
      [3, Array.from({ length: 9000 }, (_, at) => at * 17)],
      [2, [0, 1001, 149_999, 200_000]],
    ]) {
      await write(ids.map((id) => ({ id, n: level })));
      for (const id of ids) sums.set(id, (sums.get(id) ?? 0) + level);
      await table.compact({ ...lifting(level), execution: { targetFileRows: 100_000 } });
      const live = (await filesIn(table)).reduce((sum, file) => sum + file.records - file.deletedRecords, 0);
      assert.equal(live, sums.size, "each key has one live record");
    }
    const rows = await collect(table.rows());
    assert.equal(rows.length, sums.size);
    assert.equal(
      rows.find(({ id, n }) => Number(n) !== sums.get(id)),
      undefined,
    );
  });
}

for (const [what, rival] of [
  ["as many other rows", 2],
  ["rows of another file alone", 3],
]) {
  test(`a stale binary message whose vectors delete ${what} is a conflict`, async () => {
    const { table, write } = await created("id INT NOT NULL, n INT", { "deletion-vectors.enabled": "true" });
    await write([1, 2, 3, 4].map((id) => ({ id, n: 0 })));
    await table.compact({ strategy: { name: "full", rewriteAll: true }, execution: { targetFileRows: 2 } });
    for (const id of [1, rival]) await write({ id, n: 1 });
    async function lift(id, outputLevel) {
      const isChosen = (file) => file.level === 0 && file.minKey === `${id}`;
      const strategy = ({ buckets }) => [{ files: buckets[0].files.filter(isChosen), outputLevel }];
      return viaJava(await table.execute({ strategy }));
    }
    const stale = await lift(rival, 3);
    await table.commit(await lift(1, 4));
    await assert.rejects(table.commit(stale), { code: "conflict", message: /has deleted rows of bucket-0/ });
    await table.commit(await lift(rival, 3));
    const live = (await filesIn(table)).reduce((sum, file) => sum + file.records - file.deletedRecords, 0);
    assert.deepEqual([live, (await table.validate({ deep: true })).findings], [4, []]);
  });
}

test("a plan that moves level 0 past the records that it must be folded into is refused", async () => {
  const options = { "force-lookup": "true", "merge-engine": "aggregation", "fields.n.aggregate-function": "sum" };
  const { table, write } = await created("id INT NOT NULL, n INT", options);
  await write([{ id: 1, n: 1 }]);
  await table.compact();
  await write([{ id: 1, n: 2 }]);
  const plan = await table.plan({ strategy: lifting(4).strategy });
  Object.assign(plan.tasks[0], { moves: plan.tasks[0].rewrites[0], rewrites: [] });
  await assert.rejects(table.compact({ plan }), { code: "invalid-input", message: /must be rewritten, not moved/ });
});

test("a row that supersedes an expired one marks it, so that its key is not there twice", async () => {
  const { store, table } = await opened("deletion-vectors-level-0");
  await table.compact();
  const [row] = await collect(table.rows());
  await table.commit(await table.write([{ ...row, qty: 5 }]));
  await table.compact();
  await table.commit(await table.write([{ ...row, qty: null }]));
  setOptions(store, { "record-level.expire-time": "1 d", "record-level.time-field": "qty" });
  await table.compact(lifting(4));
  assert.deepEqual(
    (await filesIn(table)).map((file) => [file.level, file.deletedRecords]),
    [
      [4, 0],
      [8, 1],
    ],
  );
});

test("binpack and deletes rewrite a big file once its deleted share passes the threshold", async () => {
  const { store, table, facts } = await opened("append-dv-partial-compaction");
  const big = facts.stored.files.reduce((a, b) => (a.rowCount > b.rowCount ? a : b));
  const share = big.dvCardinality / big.rowCount;
  const isRewritten = async (strategy) =>
    (await table.plan({ strategy })).tasks.some((task) => task.rewrites.flat().some((file) => file.name === big.file));
  for (const [threshold, expected] of [
    [share * 0.99, true],
    [share * 1.01, false],
  ]) {
    for (const name of ["binpack", "deletes"])
      assert.equal(await isRewritten({ name, deletedShare: threshold }), expected);
    setOptions(store, { "compaction.delete-ratio-threshold": `${threshold}` });
    assert.equal(await isRewritten("binpack"), expected);
  }
});

test("level 0 is lifted by way of spills when its files do not fit the memory", async () => {
  const store = memoryStore();
  const options = {
    bucket: "1",
    "deletion-vectors.enabled": "true",
    "changelog-producer": "lookup",
    "merge-engine": "aggregation",
    "fields.n.aggregate-function": "sum",
  };
  const table = await createTable(store, {
    schema: "id INT NOT NULL, n INT, text STRING",
    primaryKeys: ["id"],
    options,
  });
  const rows = (count) => Array.from({ length: count }, (_, id) => ({ id, n: 1, text: `${id} `.repeat(200) }));
  await table.commit(await table.write(rows(150)));
  await table.compact();
  const messages = [];
  for (let file = 0; file < 60; file++) messages.push(...(await table.write(rows(100))));
  await table.commit(messages);
  const paths = [];
  const watched = await openTable({ ...store, put: (path, ...rest) => paths.push(path) && store.put(path, ...rest) });
  await watched.compact({ ...lifting(4), memoryBytes: 1 << 20 });
  assert.ok(paths.some((path) => path.includes("spill-")));
  assert.deepEqual(
    (await collect(table.rows())).map(({ n }) => n),
    [...Array(100).fill(61), ...Array(50).fill(1)],
  );
  assert.deepEqual(
    (await filesIn(table)).map((file) => file.deletedRecords),
    [0, 100],
  );
  assert.equal(newest(store.files, "snapshot").changelogRecordCount, 200);
});
