// What happens between a plan and its commit. tests/interop/conflicts.test.js has Java do it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTable, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { viaJava } from "../support/messages.js";
import { alter, collect, newest } from "../support/tables.js";

const SUM = { "merge-engine": "aggregation", "fields.n.aggregate-function": "sum" };

/** Keys 1 and 9 each get 1 and then 2, in four files. */
async function summing(options) {
  const store = memoryStore();
  const definition = { schema: "id INT, n INT", primaryKeys: ["id"], options: { ...SUM, ...options } };
  const table = await createTable(store, definition);
  const add = async (rows) => table.commit(await table.write(rows));
  for (const n of [1, 2]) for (const id of [1, 9]) await add({ id, n });
  const sums = async () => (await collect(table.rows())).map(({ n }) => n);
  const ofKey = (key) =>
    table.execute({ strategy: ({ buckets }) => [{ files: buckets[0].files.filter((f) => f.minKey === key) }] });
  return { store, table, add, sums, ofKey };
}

test("two compactions of one bucket conflict, although their inputs are disjoint", async () => {
  const { table, sums, ofKey } = await summing();
  const [low, high] = [await ofKey("1"), await ofKey("9")];
  await table.commit(low);
  await assert.rejects(table.commit(high), { code: "conflict", message: /at level 5/ });
  // Java's form has lost the snapshot, so only Java's checks apply.
  assert.ok((await table.commit(await viaJava(high))).committed);
  assert.deepEqual(await sums(), [3, 3]);
});

test("a column that is added between plan and commit is not lost", async () => {
  const { store, table, add } = await summing();
  const messages = await table.execute();
  alter(store, (schema) => schema.fields.push({ id: ++schema.highestFieldId, name: "late", type: "STRING" }));
  await add({ id: 1, n: 4, late: "kept" });
  await table.commit(messages);
  assert.equal(newest(store.files, "snapshot").schemaId, 1);
  await table.compact();
  assert.deepEqual(await collect(table.rows()), [
    { id: 1, n: 7, late: "kept" },
    { id: 9, n: 3, late: null },
  ]);
});

test("a mixed commit is an APPEND and then a COMPACT, and a retry finishes the second", async () => {
  const { store, table, sums } = await summing();
  const messages = [...(await table.execute()), ...(await table.write({ id: 1, n: 10 }))];
  const put = store.put;
  store.put = (path, bytes) =>
    store.files.has("snapshot/snapshot-5") ? Promise.reject(new Error("full")) : put(path, bytes);
  await assert.rejects(table.commit(messages), { code: "storage", hint: /in snapshot 5; the compaction is not/ });
  store.put = put;
  for (const committed of [true, false]) {
    assert.deepEqual(await table.commit(messages).then((r) => [r.committed, r.snapshot]), [committed, 6]);
  }
  const kindOf = (id) => JSON.parse(Buffer.from(store.files.get(`snapshot/snapshot-${id}`))).commitKind;
  assert.deepEqual([5, 6].map(kindOf), ["APPEND", "COMPACT"]);
  assert.deepEqual(await sums(), [13, 3]);
});

for (const [form, convert] of [
  ["JSON", async (messages) => messages],
  ["binary version 12", (messages) => viaJava(messages, 12)],
  ["binary version 14", (messages) => viaJava(messages, 14)],
]) {
  test(`messages in ${form} commit once, also after their files have been compacted away`, async () => {
    const { store, table, add, sums } = await summing();
    const written = await convert(await table.write({ id: 1, n: 10 }));
    await table.commit(written);
    const compacted = await convert(await table.execute());
    await table.commit(compacted);
    await add({ id: 1, n: 100 });
    await table.compact();
    for (const [messages, snapshot] of [
      [written, 5],
      [compacted, 6],
    ]) {
      assert.deepEqual(await table.commit(messages).then((r) => [r.committed, r.snapshot]), [false, snapshot]);
    }
    for (const path of [...store.files.keys()]) {
      if (/snapshot-[1-7]$/.test(path) || path.endsWith(written[0].dataIncrement.newFiles[0].name)) {
        store.files.delete(path);
      }
    }
    await assert.rejects(table.commit(written), { code: "conflict" });
    assert.deepEqual(await sums(), [113, 3]);
  });
}

test("a binary message whose file only a branch still holds is not committed again", async () => {
  const { store, table, sums } = await summing();
  const written = await viaJava(await table.write({ id: 1, n: 10 }));
  await table.commit(written);
  for (const path of ["schema/schema-0", "snapshot/snapshot-5"]) {
    store.files.set(`branch/branch-b/${path}`, store.files.get(path));
  }
  await table.compact();
  await table.commit(await table.write({ id: 9, n: 1 }));
  await table.expire({ retain: 1 });
  await assert.rejects(table.commit(written), { code: "conflict", message: /in branch\/branch-b\// });
  assert.deepEqual(await sums(), [13, 4]);
});

for (const [form, convert] of Object.entries({ JSON: (messages) => messages, binary: viaJava })) {
  test(`a ${form} message that lands and expires while its repeat stalls is a conflict, not bad input`, async () => {
    const { store, table, sums } = await summing();
    const written = await convert(await table.write({ id: 1, n: 10 }));
    const size = async (path) => {
      if (path.endsWith(".parquet")) {
        await table.commit(written);
        await table.compact();
        await table.expire({ retain: 1 });
      }
      return store.size(path);
    };
    await assert.rejects((await openTable({ ...store, size })).commit(written), { code: "conflict" });
    assert.deepEqual(await sums(), [13, 3]);
  });
}

test("moving a file that is replaced and expires during the commit is a conflict, not bad input", async () => {
  const { store, table, add, sums } = await summing();
  await table.compact();
  await add({ id: 5, n: 1 });
  const strategy = ({ buckets }) => [{ files: buckets[0].files.filter((file) => file.level === 0), outputLevel: 4 }];
  const plan = await table.plan({ strategy });
  plan.tasks[0].moves = plan.tasks[0].rewrites.splice(0).flat();
  const moving = await table.execute({ plan });
  const size = async (path) => {
    if (path.endsWith(".parquet")) {
      await table.compact();
      await table.expire({ retain: 1 });
    }
    return store.size(path);
  };
  await assert.rejects((await openTable({ ...store, size })).commit(moving), { code: "conflict" });
  assert.deepEqual(await sums(), [3, 1, 3]);
});

test("a message's number of buckets wins over the table's", async () => {
  const { store, table, sums } = await summing();
  const messages = await table.execute();
  alter(store, (schema) => Object.assign(schema.options, { bucket: "4" }));
  await table.commit(messages);
  const [{ totalBuckets }] = await table.execute({ strategy: { name: "full", rewriteAll: true } });
  assert.deepEqual([totalBuckets, await sums()], [1, [3, 3]]);
});

test("manifests stay few through many commits", async () => {
  const { store, table, add, sums } = await summing({ "manifest.merge-min-count": 5 });
  for (let round = 1; round <= 60; round++) await (round % 4 ? add({ id: 1, n: 1 }) : table.compact());
  const [get, read] = [store.get, []];
  store.get = (path, range) => read.push(path) && get(path, range);
  await table.info();
  const manifests = read.filter((path) => /manifest-(?!list)/.test(path)).length;
  assert.ok(manifests > 0 && manifests <= 6, `${manifests} manifests`);
  assert.deepEqual(await sums(), [48, 3]);
});
