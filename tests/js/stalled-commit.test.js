// A commit that stalls until its snapshot's number has been used and has expired.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTable, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { collect, wholeBuckets } from "../support/tables.js";

test("a delete does not take a compaction of its file for its own success", async () => {
  const store = memoryStore();
  const other = await createTable(store, { schema: "id INT" });
  const append = async (id) => other.commit(await other.write([{ id }]));
  await append(1);
  await append(2);
  let hasStalled = false;
  async function createIfAbsent(path, bytes) {
    if (path === "snapshot/snapshot-3" && !hasStalled) {
      hasStalled = true;
      await other.compact({ strategy: wholeBuckets });
      await append(3);
      await append(4);
      await other.expire({ retain: 1 });
    }
    return store.createIfAbsent(path, bytes);
  }
  const stalling = await openTable({ ...store, createIfAbsent });
  await assert.rejects(stalling.delete("id = 1"), { code: "conflict", message: /moved on/ });
  assert.deepEqual((await collect(other.rows())).map(({ id }) => id).sort(), [1, 2, 3, 4]);
});

test("a commit that makes its expired snapshot again removes it, even where the hint is too low to tell", async () => {
  const store = memoryStore();
  const other = await createTable(store, { schema: "id INT" });
  await other.commit(await other.write([{ id: 1 }]));
  let hasStalled = false;
  async function createIfAbsent(path, bytes) {
    const isCreated = await store.createIfAbsent(path, bytes);
    if (path !== "snapshot/snapshot-2" || hasStalled) return isCreated;
    hasStalled = true;
    await other.overwrite([{ id: 3 }]);
    await other.expire({ retain: 1 });
    // A slower expiry leaves this.
    store.files.set("snapshot/EARLIEST", Buffer.from("1"));
    throw new Error("the reply was lost");
  }
  const stalling = await openTable({ ...store, createIfAbsent });
  await assert.rejects(stalling.commit(await other.write([{ id: 2 }])), { code: "conflict" });
  assert.deepEqual(
    [...store.files.keys()].filter((path) => path.includes("/snapshot-")),
    ["snapshot/snapshot-3"],
  );
});
