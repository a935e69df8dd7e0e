// Work that began before a rollback, and is committed after it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTable, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { collect } from "../support/tables.js";

const SCHEMA = "p INT, id INT";
const idsOf = async (table) => (await collect(table.rows())).map(({ id }) => id);

async function tableOf(definition, ...commits) {
  const store = memoryStore();
  const table = await createTable(store, { schema: SCHEMA, ...definition });
  for (const rows of commits) await table.commit(await table.write(rows));
  return { store, table };
}

for (const [kind, definition] of Object.entries({
  "an append table": {},
  "another partition": { partitionKeys: ["p"], primaryKeys: ["p", "id"], options: { bucket: 1 } },
})) {
  test(`a delete also judges the rows that a rollback has meanwhile brought back to ${kind}`, async () => {
    const { store, table } = await tableOf(
      definition,
      [{ p: 0, id: 1 }],
      [
        { p: 1, id: 2 },
        { p: 1, id: 3 },
      ],
    );
    await table.delete("p = 0");
    let rollback;
    const overtaken = await openTable({
      ...store,
      async put(path, ...rest) {
        rollback ??= table.rollback({ snapshot: 2 });
        await rollback;
        return store.put(path, ...rest);
      },
    });
    const { rows } = await overtaken.delete("id < 3");
    assert.deepEqual([(await rollback).committed, rows, await idsOf(table)], [true, 2, [3]]);
  });
}

test("in a bucket that keeps its order, a write is not put before the older rows that a rollback has brought back", async () => {
  const commits = [1, 2, 3].map((id) => [{ p: 0, id }]);
  const { table } = await tableOf({ options: { bucket: 1, "bucket-key": "p" } }, ...commits);
  await table.rollback({ snapshot: 1 });
  const messages = await table.write([{ p: 0, id: 4 }]);
  await table.rollback({ snapshot: 3 });
  await assert.rejects(table.commit(messages), { code: "conflict", message: /snapshot 5/ });
  await table.commit(await table.write([{ p: 0, id: 4 }]));
  assert.deepEqual(await idsOf(table), [1, 2, 3, 4]);
});

test("an update by row id does not bring back a value that a rollback has undone", async () => {
  const options = { "row-tracking.enabled": true, "data-evolution.enabled": true };
  const { table } = await tableOf({ options }, [
    { p: 0, id: 1 },
    { p: 0, id: 2 },
  ]);
  // Spark's updates are files that begin at the id of a stored row.
  const update = async (...ids) => {
    const messages = await table.write(ids.map((id) => ({ p: 0, id })));
    messages[0].dataIncrement.newFiles[0].firstRowId = 0;
    return messages;
  };
  await table.commit(await update(10, 2));
  assert.deepEqual(await idsOf(table), [10, 2]);
  const messages = await update(10, 20);
  await table.rollback({ snapshot: 1 });
  await assert.rejects(table.commit(messages), { code: "conflict", message: /brought back/ });
  assert.deepEqual(await idsOf(table), [1, 2]);
});
