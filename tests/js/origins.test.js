// Plans and messages are refused where the numbers that they began from stand for something else.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTable, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { viaJava } from "../support/messages.js";
import { alter, collect } from "../support/tables.js";

const DYNAMIC = { bucket: -1, "dynamic-bucket.target-row-num": 2 };
const ROLLED_BACK = { code: "conflict", message: /rolled back/ };

async function tableWith(options, ...ids) {
  const store = memoryStore();
  const table = await createTable(store, { schema: "id INT, v STRING", primaryKeys: ["id"], options });
  const write = (...keys) => table.write(keys.map((id) => ({ id, v: "x" })));
  const append = async (...keys) => table.commit(await write(...keys));
  const rollBackTo = (kept) => {
    for (let id = kept + 1; store.files.delete(`snapshot/snapshot-${id}`); id++);
    store.files.set("snapshot/LATEST", Buffer.from(String(kept)));
  };
  const keys = async () => (await collect(table.rows())).map(({ id }) => id).sort();
  for (const id of ids) await append(id);
  return { store, table, write, append, rollBackTo, keys };
}

async function assertRefused(store, work, refusal) {
  const before = new Map(store.files);
  await assert.rejects(work(), refusal);
  assert.deepEqual(store.files, before);
}

function branchOff(store, name) {
  for (const [path, bytes] of [...store.files].filter(([path]) => /^(schema|snapshot)\//.test(path))) {
    store.files.set(`branch/branch-${name}/${path}`, bytes);
  }
  return openTable(store, { branch: name });
}

test("work is committed only to the branch that it began on, even while the branches are the same", async () => {
  const { store, table: main } = await tableWith({}, 1, 2);
  const dev = await branchOff(store, "dev");
  for (const [own, other, named] of [
    [dev, main, /branch "dev", not on "main"/],
    [main, dev, /branch "main", not on "dev"/],
  ]) {
    const [plan, written, compacted] = [await own.plan(), await own.write({ id: 3 }), await own.execute()];
    const refusal = { code: "invalid-input", message: named };
    await assertRefused(store, () => other.compact({ plan }), refusal);
    await assertRefused(store, () => other.execute({ plan }), refusal);
    for (const messages of [written, compacted]) await assertRefused(store, () => other.commit(messages), refusal);
    assert.ok((await own.commit([...written, ...compacted])).committed);
  }
});

for (const later of [[4], [4, 5]]) {
  test(`work from a snapshot that was rolled back is refused after ${later.length} more commits`, async () => {
    const { store, table, write, append, rollBackTo } = await tableWith({}, 1, 2, 3);
    const [plan, written, compacted] = [await table.plan(), await write(9), await table.execute()];
    rollBackTo(2);
    for (const id of later) await append(id);
    await assertRefused(store, () => table.compact({ plan }), ROLLED_BACK);
    for (const messages of [written, compacted]) await assertRefused(store, () => table.commit(messages), ROLLED_BACK);
  });
}

test("a rollback that leaves the snapshot which the work began from is no conflict", async () => {
  const { table, write, append, rollBackTo, keys } = await tableWith({}, 1, 2);
  const [plan, written] = [await table.plan(), await write(9)];
  await table.commit(written);
  rollBackTo(2);
  await append(3);
  await table.compact({ plan });
  assert.ok((await table.commit(written)).committed);
  assert.deepEqual(await keys(), [1, 2, 3, 9]);
});

test("a rollback while a compaction runs is a conflict", async () => {
  const { store, append, rollBackTo, keys } = await tableWith({}, 1, 1, 3);
  let rolledBack;
  const put = async (path, bytes) => {
    rolledBack ??= rollBackTo(2) ?? append(4);
    await rolledBack;
    return store.put(path, bytes);
  };
  const strategy = ({ buckets }) => [{ files: buckets[0].files.slice(1) }];
  await assert.rejects((await openTable({ ...store, put, upload: undefined })).compact({ strategy }), ROLLED_BACK);
  assert.deepEqual(await keys(), [1, 4]);
});

test("work under a schema whose number has been used again is refused", async () => {
  const { store, table } = await tableWith({}, 1, 2);
  const addColumn = (name) => alter(store, ({ fields }) => fields.push({ id: fields.length, name, type: "INT" }));
  addColumn("age");
  const [plan, written] = [await table.plan(), await table.write({ id: 3, age: 42 })];
  store.files.delete("schema/schema-1");
  for (const name of ["price", "later"]) {
    addColumn(name);
    const refusal = { code: "conflict", message: /schema 1 is not the one/ };
    await assertRefused(store, () => table.compact({ plan }), refusal);
    await assertRefused(store, () => table.commit(written), refusal);
  }
});

test("another table's work is refused although its files have been copied over", async () => {
  const [ours, theirs] = [await tableWith({}, 1), await tableWith({}, 1)];
  const messages = await theirs.write(2);
  for (const [path, bytes] of theirs.store.files) if (path.startsWith("bucket-")) ours.store.files.set(path, bytes);
  await assertRefused(ours.store, () => ours.table.commit(messages), { code: "conflict", message: /another table/ });
});

test("a plan of version 2 needs its origin", async () => {
  const { table } = await tableWith({}, 1, 2);
  const { origin: _, ...plan } = await table.plan();
  await assert.rejects(table.compact({ plan }), { code: "invalid-input", message: /origin/ });
});

for (const [form, carry] of [
  ["Java's version 12", (messages) => viaJava(messages, 12)],
  ["Java's version 14", (messages) => viaJava(messages, 14)],
  ["version 1", (messages) => messages.map(({ origin, schemaId, ...rest }) => ({ ...rest, version: 1 }))],
]) {
  const refusal = { code: "conflict", message: /dynamic bucket/ };

  test(`in ${form}, no two writes put a key into two dynamic buckets or drop one from an index`, async () => {
    for (const [first, second] of [
      [[2, 3], [3]],
      [[3], [2, 3]],
      [[2], [3]],
    ]) {
      const { store, table, write } = await tableWith(DYNAMIC, 1);
      const [early, late] = [await carry(await write(...first)), await carry(await write(...second))];
      await assertRefused(store, () => table.commit([...early, ...late]), refusal);
      await table.commit(early);
      await assertRefused(store, () => table.commit(late), refusal);
    }
  });

  test(`in ${form}, a key that a rollback has moved to another dynamic bucket is a conflict`, async () => {
    // The stale write adds its key to an index, or finds it there.
    for (const [stale, since] of [
      [3, [3]],
      [2, [3, 2]],
    ]) {
      const { store, table, write, append, rollBackTo } = await tableWith(DYNAMIC, 1, 2);
      const messages = await carry(await write(stale));
      rollBackTo(1);
      await append(...since);
      await assertRefused(store, () => table.commit(messages), refusal);
    }
  });

  test(`in ${form}, a known key whose partition has been dropped with its index is a conflict`, async () => {
    const store = memoryStore();
    const definition = { schema: "p INT, id INT", primaryKeys: ["p", "id"], partitionKeys: ["p"], options: DYNAMIC };
    const table = await createTable(store, definition);
    await table.commit(await table.write([{ p: 0, id: 1 }]));
    const messages = await carry(await table.write([{ p: 0, id: 1 }]));
    await table.delete("p = 0");
    await assertRefused(store, () => table.commit(messages), refusal);
  });

  test(`in ${form}, a key that may change partition never ends up in two`, async () => {
    const store = memoryStore();
    const definition = { schema: "p INT, id INT", primaryKeys: ["id"], partitionKeys: ["p"], options: DYNAMIC };
    const table = await createTable(store, definition);
    const write = async (...rows) => carry(await table.write(rows));
    const [here, there] = [await write({ p: 0, id: 1 }), await write({ p: 1, id: 1 })];
    await assertRefused(store, () => table.commit([...here, ...there]), { code: "conflict" });
    await table.commit(here);
    await assertRefused(store, () => table.commit(there), { code: "conflict" });

    const staleDelete = await write({ p: 0, id: 1, _kind: "-D" });
    await table.commit(await write({ p: 1, id: 1 }, { p: 0, id: 2 }));
    await assertRefused(store, () => table.commit(staleDelete), { code: "conflict" });
    assert.deepEqual(await collect(table.rows()), [
      { p: 0, id: 2 },
      { p: 1, id: 1 },
    ]);

    await table.delete("p = 0");
    const afterDrop = await write({ p: 1, id: 2 });
    await table.rollback({ snapshot: 2 });
    await assertRefused(store, () => table.commit(afterDrop), { code: "conflict" });
  });

  test(`in ${form}, writes to dynamic buckets that agree on their keys are committed`, async () => {
    const { table, write, keys } = await tableWith(DYNAMIC, 1, 2, 3);
    const [update, addition] = [await carry(await write(1, 3)), await carry(await write(2, 4, 5))];
    for (const messages of [update, addition]) assert.ok((await table.commit(messages)).committed);
    assert.deepEqual(await keys(), [1, 2, 3, 4, 5]);
  });
}
