// Commits beside a writer that, like Java and pypaimon, has found a number free and is about to rename its file onto it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTable, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { viaJava } from "../support/messages.js";
import { collect } from "../support/tables.js";

const UUID = "12345678-5d1a-4c55-9c39-2f6f0f6c7a11";
const NAMES = [`.NAME.${UUID}.tmp`, `NAME.${UUID}.tmp`, `NAME${UUID}.tmp`];
const [MINUTE, DAY] = [60_000, 86_400_000];

const append = async (store, id) => {
  const table = await openTable(store);
  return table.commit(await table.write({ id }));
};
const idsOf = async (store) => (await collect((await openTable(store)).rows())).map(({ id }) => id).sort();

async function tableWith(...ids) {
  const store = memoryStore();
  await createTable(store, { schema: "id INT", primaryKeys: ["id"] });
  for (const id of ids) await append(store, id);
  return store;
}

/** Does `work` on a copy of the table, and brings over all that it wrote but its last snapshot or schema, `path`. */
async function preparedBy(store, path, work) {
  const copy = memoryStore(new Map(store.files));
  await work(copy);
  for (const [other, bytes] of copy.files) {
    if (!store.files.has(other) && other !== path && !other.endsWith("LATEST")) store.files.set(other, bytes);
  }
  return copy.files.get(path);
}

/**
 * Leaves a rival's temporary file for `path`. Through the store that this gives, its rename lands once that file has
 * been asked for three times, if it is still there. `modifiedMillis` gives each listed file's time by its name.
 */
async function withRival(store, path, work, { name = NAMES[0], modifiedMillis = () => Date.now(), before } = {}) {
  const [folder, target] = path.split("/");
  const temporary = `${folder}/${name.replace("NAME", target)}`;
  store.files.set(temporary, await preparedBy(store, path, work));
  let looks = 0;
  return {
    ...store,
    temporary,
    list: async (listed) =>
      (await store.list(listed)).map((entry) => ({ ...entry, modifiedMillis: modifiedMillis(entry.name) })),
    async size(asked) {
      if (asked === temporary && ++looks === 3) {
        await before?.();
        store.files.set(path, store.files.get(temporary));
        store.files.delete(temporary);
      }
      return store.size(asked);
    },
  };
}

for (const name of NAMES) {
  test(`a write that ${name} replaces is committed again`, async () => {
    const store = await withRival(await tableWith(1), "snapshot/snapshot-2", (copy) => append(copy, 2), { name });
    assert.equal((await append(store, 3)).snapshot, 3);
    assert.deepEqual(await idsOf(store), [1, 2, 3]);
  });

  test(`a table whose schema ${name} replaces is not reported as created`, async () => {
    const create = (store, schema) => createTable(store, { schema });
    const store = await withRival(memoryStore(), "schema/schema-0", (copy) => create(copy, "theirs INT"), { name });
    await assert.rejects(create(store, "ours INT"), { code: "invalid-input", message: /already/ });
    assert.equal((await (await openTable(store)).info()).columns[0].name, "theirs");
  });
}

for (const [clock, modifiedMillis] of [
  ["is a day behind", () => Date.now() - DAY],
  ["is a day ahead", () => Date.now() + DAY],
  ["is not told", () => undefined],
]) {
  test(`a live rival is waited for although the store's time ${clock}`, async () => {
    const store = await withRival(await tableWith(1), "snapshot/snapshot-2", (c) => append(c, 2), { modifiedMillis });
    await append(store, 3);
    assert.deepEqual(await idsOf(store), [1, 2, 3]);
  });
}

test("a compaction that is replaced is committed again", async () => {
  const store = await withRival(await tableWith(1, 2), "snapshot/snapshot-3", (copy) => append(copy, 3));
  const { snapshot, after } = await (await openTable(store)).compact({ strategy: { name: "full", rewriteAll: true } });
  assert.deepEqual([snapshot, after.files], [4, 2]);
  assert.deepEqual(await idsOf(store), [1, 2, 3]);
});

/** Snapshot 2 holds the row 3, from a committer that died before it could read that back. A rival will replace it. */
async function withDoomedSnapshot() {
  const plain = await tableWith(1);
  const messages = await (await openTable(plain)).write({ id: 3 });
  const doomed = await preparedBy(plain, "snapshot/snapshot-2", async (copy) =>
    (await openTable(copy)).commit(messages),
  );
  const other = await (await openTable(plain)).write({ id: 4 });
  const store = await withRival(plain, "snapshot/snapshot-2", (copy) => append(copy, 2));
  store.files.set("snapshot/snapshot-2", doomed);
  return { store, table: await openTable(store), messages, other };
}

test("no commit builds on a snapshot that is about to be replaced", async () => {
  const { store, table, other } = await withDoomedSnapshot();
  await table.commit(other);
  assert.deepEqual(await idsOf(store), [1, 2, 4]);
});

test("a repeat is not recognised in a snapshot that is about to be replaced", async () => {
  const { store, table, messages } = await withDoomedSnapshot();
  assert.equal((await table.commit(messages)).committed, true);
  assert.deepEqual(await idsOf(store), [1, 2, 3]);
});

test("an expiry does not trust a snapshot that is about to be replaced", async () => {
  const plain = await tableWith(1, 2);
  const compact = async (copy) => (await openTable(copy)).compact({ strategy: { name: "full", rewriteAll: true } });
  const doomed = await preparedBy(plain, "snapshot/snapshot-3", compact);
  const store = await withRival(plain, "snapshot/snapshot-3", (copy) => append(copy, 3));
  store.files.set("snapshot/snapshot-3", doomed);
  await (await openTable(store)).expire({ retain: 1 });
  assert.deepEqual(await idsOf(store), [1, 2, 3]);
});

test("a replaced write that a third writer has built on is not committed again", async () => {
  const plain = await tableWith(1);
  const buildOnOurs = async () => {
    const third = await preparedBy(plain, "snapshot/snapshot-3", (copy) => {
      copy.files.delete(store.temporary);
      return append(copy, 4);
    });
    plain.files.set("snapshot/snapshot-3", third);
  };
  const store = await withRival(plain, "snapshot/snapshot-2", (copy) => append(copy, 2), { before: buildOnOurs });
  const { committed, snapshot } = await append(store, 3);
  assert.deepEqual([committed, snapshot], [true, 3]);
  // Those two writers have replaced each other's work, as they can without lithify.
  assert.deepEqual(await idsOf(store), [1, 3, 4]);
});

const aged = (millis) => ({ modifiedMillis: (name) => Date.now() - (name.endsWith(".tmp") ? millis : 0) });

test("a dead writer's file is removed, so that its rename could not land later", async () => {
  const store = await withRival(await tableWith(1), "snapshot/snapshot-2", (copy) => append(copy, 2), aged(MINUTE));
  assert.equal((await append(store, 3)).snapshot, 2);
  assert.equal(store.files.has(store.temporary), false);
});

test("a file that never goes is waited for until it is 30 seconds old", async () => {
  const plain = await tableWith(1);
  const rival = await withRival(plain, "snapshot/snapshot-2", (copy) => append(copy, 2), aged(29_900));
  let looks = 0;
  const size = (path) => {
    looks += Number(path === rival.temporary);
    return plain.size(path);
  };
  assert.equal((await append({ ...rival, size }, 3)).snapshot, 2);
  assert.ok(looks > 2 && !plain.files.has(rival.temporary), `${looks} looks`);
});

test("if a dead writer's file cannot be removed, the outcome is unknown and every file stays", async () => {
  const plain = await tableWith(1);
  const rival = await withRival(plain, "snapshot/snapshot-2", (copy) => append(copy, 2), aged(DAY));
  const store = { ...rival, size: plain.size, delete: () => Promise.reject(new Error("forbidden")) };
  await assert.rejects(append(store, 3), { code: "storage", file: rival.temporary, hint: /may or may not/ });
  assert.deepEqual(await idsOf(plain), [1, 3]);
});

test("a write does not number its records from a compaction that is about to be replaced", async () => {
  const plain = await tableWith(1, 2, 3);
  const other = await openTable(plain);
  await other.commit(await other.write({ id: 3, _kind: "-D" }));
  const store = await withRival(plain, "snapshot/snapshot-5", (copy) => append(copy, 4));
  // It drops the delete, whose number the rival's snapshot still holds.
  plain.files.set(
    "snapshot/snapshot-5",
    await preparedBy(plain, "snapshot/snapshot-5", async (copy) => {
      copy.files.delete(store.temporary);
      await (await openTable(copy)).compact();
    }),
  );
  const table = await openTable(store);
  await table.commit(await viaJava(await table.write({ id: 3 }), 12));
  assert.deepEqual(await idsOf(store), [1, 2, 3, 4]);
});

test("postponed rows are not placed after a compaction that is about to be replaced", async () => {
  const plain = memoryStore();
  const other = await createTable(plain, { schema: "id INT", primaryKeys: ["id"], options: { bucket: -2 } });
  await append(plain, 3);
  const placed = await other.execute();
  await other.commit(await other.write({ id: 3, _kind: "-D" }));
  const store = await withRival(plain, "snapshot/snapshot-3", (copy) => append(copy, 4));
  // In the rival's snapshot the row is still postponed, so placing the delete alone would bring the row back.
  plain.files.set(
    "snapshot/snapshot-3",
    await preparedBy(plain, "snapshot/snapshot-3", async (copy) => {
      copy.files.delete(store.temporary);
      await (await openTable(copy)).commit(placed);
    }),
  );
  const table = await openTable(store);
  await assert.rejects(table.execute(), { code: "conflict", message: /snapshot 3 has been replaced/ });
  await table.commit(await viaJava(await table.execute(), 14));
  assert.deepEqual(await idsOf(store), [4]);
});
