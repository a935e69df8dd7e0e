// Compacting append tables.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { test } from "node:test";
import { createTable, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { assertSameRows } from "../support/rows.js";
import { collect, fixture, fixtureNames, newest } from "../support/tables.js";

for (const name of fixtureNames("append")) {
  test(`${name} compacts to Java's rows and number of files`, async () => {
    const { inMemory, expected, facts } = fixture(name);
    const store = inMemory();
    const table = await openTable(store);
    const { snapshot, after } = await table.compact({ verify: true });
    assert.deepEqual([snapshot, after.files], [facts.compacted.snapshot, facts.compacted.files.length]);
    assertSameRows(newest(store.files, "schema"), await collect(table.rows()), expected);
    assert.equal((await table.compact()).committed, false);
  });
}

/** A table of one ordered bucket. A file of `write(true)` is big, and rows are numbered as they are written. */
async function ordered() {
  const options = { bucket: 1, "bucket-key": "id", "target-file-size": "20kb" };
  const table = await createTable(memoryStore(), { schema: "id INT, pad BYTES", options });
  let count = 0;
  const write = (isBig) => table.write({ id: count++, pad: randomBytes(isBig ? 30_000 : 1) });
  const commit = async (...sizes) => {
    for (const size of sizes) await table.commit(await write(size === "big"));
  };
  const assertInOrder = async () =>
    assert.deepEqual(
      (await collect(table.rows())).map(({ id }) => id),
      [...Array(count).keys()],
    );
  return { table, write, commit, assertInOrder };
}

test("small neighbours are joined around a big file, and rows keep their order", async () => {
  const { table, commit, assertInOrder } = await ordered();
  await commit("small", "small", "small", "big", "small", "big", "small", "small", "small", "small");
  assert.deepEqual(
    (await table.plan()).tasks[0].rewrites.map((group) => group.length),
    [3, 4],
  );
  assert.equal((await table.compact({ verify: true })).after.files, 5);
  await commit("small");
  await assertInOrder();
});

test("files whose sequence numbers tie are joined together or not at all", async () => {
  const { table, write, assertInOrder } = await ordered();
  // Writers that begin from one snapshot all count from 0.
  const writes = [await write(), await write(), await write(), await write(true), await write()];
  for (const messages of writes.slice(0, 4)) await table.commit(messages);
  const plan = await table.plan();
  const [task] = plan.tasks;
  assert.equal(task.rewrites[0].length, 4);
  const shortened = { ...plan, tasks: [{ ...task, rewrites: [task.rewrites[0].slice(0, 3)] }] };
  await assert.rejects(table.compact({ plan: shortened }), { code: "invalid-input", message: /would move ahead/ });
  await table.commit(writes[4]);
  await assert.rejects(table.compact({ plan }), { code: "conflict" });
  assert.ok((await table.compact()).committed);
  await assertInOrder();
});

test("a plan that would reorder rows is refused, and an append after the plan is no conflict", async () => {
  const { table, commit, assertInOrder } = await ordered();
  await commit("small", "small", "small");
  const plan = await table.plan();
  const [a, b, c] = plan.tasks[0].rewrites[0];
  for (const change of [
    { rewrites: [[a, c]] },
    { rewrites: [[b, a]] },
    {
      rewrites: [
        [a, b],
        [b, c],
      ],
    },
    { outputLevel: 1 },
  ]) {
    const edited = { ...plan, tasks: [{ ...plan.tasks[0], ...change }] };
    await assert.rejects(table.compact({ plan: edited }), { code: "invalid-input" });
  }
  await commit("small");
  assert.equal((await table.compact({ plan })).after.files, 2);
  await assertInOrder();
});

test("each strategy names the other where it does not apply", async () => {
  const [append, keyed] = await Promise.all(
    ["append/unaware", "basic/deletes"].map((name) => openTable(fixture(name).inMemory())),
  );
  await assert.rejects(append.compact({ strategy: "full" }), { code: "invalid-input", message: /use binpack/ });
  await assert.rejects(keyed.plan({ strategy: "binpack" }), { code: "invalid-input", message: /use full/ });
});
