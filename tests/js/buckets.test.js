// What can go wrong with dynamic and postponed buckets. tests/interop/buckets.test.js has Java judge the rest.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTable, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { assertSameRows } from "../support/rows.js";
import { collect, fixture, newest, setOptions } from "../support/tables.js";

async function dynamic() {
  const store = memoryStore();
  const options = { bucket: -1, "dynamic-bucket.target-row-num": 2 };
  const definition = { schema: "p INT, id INT", primaryKeys: ["p", "id"], partitionKeys: ["p"], options };
  const table = await createTable(store, definition);
  return { store, table, write: (p, ...ids) => table.write(ids.map((id) => ({ p, id }))) };
}

test("two writes that add keys to one partition's dynamic buckets conflict, apart or together", async () => {
  const { table, write } = await dynamic();
  const [first, second, elsewhere] = [await write(1, 1, 2, 3), await write(1, 3), await write(2, 3)];
  await assert.rejects(table.commit([...first, ...second]), { code: "conflict" });
  await table.commit(first);
  await assert.rejects(table.commit(second), { code: "conflict", message: /dynamic buckets/ });
  await table.commit(elsewhere);
  const [update, other] = [await write(1, 3), await write(1, 1)];
  await table.compact();
  for (const messages of [update, other]) assert.ok((await table.commit(messages)).committed);
  assert.equal((await collect(table.rows())).length, 4);
});

test("a hash index that is cut short is named, and nothing is written", async () => {
  const { store, table, write } = await dynamic();
  await table.commit(await write(1, 1, 2));
  const file = [...store.files.keys()].find((path) => path.startsWith("index/"));
  store.files.set(file, store.files.get(file).slice(0, 4));
  const before = new Map(store.files);
  await assert.rejects(write(1, 2), { code: "corrupt", file });
  assert.deepEqual(store.files, before);
});

const { inMemory, expected, expectedCompacted, facts } = fixture("features/postpone-bucket");
const schema = newest(inMemory().files, "schema");

test("postponed rows show once they are placed, which the plan says", async () => {
  const table = await openTable(inMemory());
  assertSameRows(schema, await collect(table.rows()), expected);
  const plan = await table.plan();
  assert.match(plan.notes.join(), /skip postponed rows/);
  const { after } = await table.compact({ plan, verify: true });
  assert.deepEqual([after.files, after.records], [facts.compacted.files.length, facts.compacted.totalRecordCount]);
  assert.deepEqual([plan.after.files, plan.after.maxSortedRuns], [after.files, 1]);
  assertSameRows(schema, await collect(table.rows()), expectedCompacted);
});

test("postponed files are replayed by time, however a plan lists them", async () => {
  const table = await openTable(inMemory());
  const plan = await table.plan();
  const [waiting] = (await table.files()).buckets;
  const oldestFirst = waiting.files.toSorted((a, b) => a.createdMillis - b.createdMillis);
  const names = (files) => files.map((file) => file.name);
  assert.deepEqual(names(plan.tasks[0].rewrites[0]), names(oldestFirst));
  plan.tasks[0].rewrites[0].reverse();
  await table.compact({ plan });
  assertSameRows(schema, await collect(table.rows()), expectedCompacted);
});

test("a plan that leaves an older postponed file waiting is refused", async () => {
  const table = await openTable(inMemory());
  const plan = await table.plan();
  plan.tasks[0].rewrites[0].shift();
  await assert.rejects(table.compact({ plan }), { code: "invalid-input", message: /oldest first/ });
});

test("a postponed file is not placed twice", async () => {
  const table = await openTable(inMemory());
  const plan = await table.plan();
  plan.tasks[0].rewrites[0].push(plan.tasks[0].rewrites[0][0]);
  await assert.rejects(table.compact({ plan }), { code: "invalid-input", message: /oldest first/ });
});

test("the messages of a placing are committed together", async () => {
  const table = await openTable(inMemory());
  const messages = await table.execute();
  assert.equal(messages.length, 3);
  for (const lost of messages) {
    const some = messages.filter((message) => message !== lost);
    await assert.rejects(table.commit(some), { code: "invalid-input", message: /committed together/ });
  }
  const rival = await table.execute({ strategy: "tiered" });
  await table.commit(messages.reverse());
  await assert.rejects(table.commit(rival), { code: "conflict" });
  assertSameRows(schema, await collect(table.rows()), expectedCompacted);
});

test("a write into the real buckets since the plan is a conflict for placing", async () => {
  const store = inMemory();
  const table = await openTable(store);
  const placing = await table.execute();
  setOptions(store, { bucket: "2" });
  await table.commit(await table.write({ id: 1 }));
  setOptions(store, { bucket: "-2" });
  await assert.rejects(table.commit(placing), { code: "conflict", message: /postponed rows were placed in/ });
});

test("a table with data evolution reads and compacts to Java's rows", async () => {
  const evolved = fixture("features/data-evolution");
  const store = evolved.inMemory();
  const table = await openTable(store);
  for (const [strategy, files] of [
    ["deletes", 6],
    ["horizontal", 3],
    ["binpack", 1],
  ]) {
    assert.equal((await table.compact({ strategy, verify: true })).after.files, files);
    assertSameRows(newest(store.files, "schema"), await collect(table.rows()), evolved.expected);
  }
  const plain = await openTable(fixture("append/unaware").inMemory());
  await assert.rejects(plain.plan({ strategy: "horizontal" }), { code: "invalid-input", message: /data-evolution/ });
});
