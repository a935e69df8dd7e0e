// After an erasure, the value is in no byte of the store. Nothing is compressed here, so that a plain search tells.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { createTable, sql } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { memoryStore } from "lithify/stores/memory";
import { KINDS } from "../support/kinds.js";
import { CLI, collect, scratch } from "../support/tables.js";

const SECRET = "zz-secret";
const WHERE = sql`name = ${SECRET}`;
const PLAIN = { "manifest.compression": "null", "file.compression": "none" };
const holders = ({ files }) =>
  [...files]
    .filter(([path, bytes]) => path.includes(SECRET) || Buffer.from(bytes).includes(SECRET))
    .map(([path]) => path);
const append = async (table, rows) => table.commit(await table.write(rows));

async function given({ options, ...keys } = KINDS.deduplicate, store = memoryStore()) {
  const table = await createTable(store, {
    schema: "p INT, id INT, name STRING, n INT",
    ...keys,
    options: { ...PLAIN, ...options },
  });
  await append(
    table,
    [1, 2, 3].map((id) => ({ p: 1, id, name: id === 2 ? SECRET : "kept", n: id })),
  );
  await append(table, [
    { p: 1, id: 4, name: "kept", n: 4 },
    { p: 2, id: 5, name: SECRET, n: 5 },
  ]);
  await table.compact();
  await append(table, [{ p: 2, id: 6, name: "kept", n: 6 }]);
  return { store, table };
}

for (const [name, kind] of Object.entries(KINDS)) {
  test(name, async () => {
    const { store, table } = await given(kind);
    // This one is hidden already, but still stored.
    await table.delete("id = 5");
    const before = [...store.files];
    const foreseen = await table.erase(WHERE, { dryRun: true });
    assert.deepEqual([...store.files], before);
    assert.ok(holders(store).length > 1 && foreseen.snapshots > 0);
    assert.equal((await table.erase(WHERE)).rows, 1);
    assert.deepEqual(holders(store), []);
    await table.compact();
    assert.deepEqual((await collect(table.rows())).map(({ id }) => id).sort(), [1, 3, 4, 6]);
    assert.deepEqual((await table.validate({ deep: true })).findings, []);
  });
}

test("a key is erased with all its older versions", async () => {
  const { store, table } = await given();
  await append(table, [
    { p: 1, id: 2, name: "later", n: 0 },
    { p: 2, id: 5, name: "later", n: 0 },
  ]);
  assert.equal((await table.erase("name = 'later'")).rows, 2);
  assert.deepEqual(holders(store), []);
});

test("a partition's value leaves the names of its folders too", async () => {
  const { store, table } = await given({ partitionKeys: ["name"] });
  await table.erase(WHERE);
  assert.deepEqual(holders(store), []);
});

test("a tag, a branch or a consumer that holds a copy is named, and goes only if told to", async () => {
  for (const [hold, message, allowed] of [
    [({ table }) => table.createTag("audit"), /the tag audit/, { dropTags: true }],
    [({ table }) => table.createBranch("dev"), /the branch dev/, { dropTags: true, dropBranches: true }],
    [
      ({ store }) => store.put("consumer/consumer-etl", Buffer.from('{"nextSnapshot":1}')),
      /the consumer etl/,
      { dropConsumers: true },
    ],
  ]) {
    const { store, table } = await given();
    await hold({ store, table });
    const before = [...store.files];
    await assert.rejects(table.erase(WHERE), { code: "invalid-input", message });
    assert.deepEqual([...store.files], before);
    await table.erase(WHERE, allowed);
    assert.deepEqual(holders(store), []);
  }
});

test("an orphan that holds a copy goes only once no writer can commit it", async () => {
  const { store, table } = await given();
  await table.write([{ p: 1, id: 9, name: SECRET }]);
  await table.write([{ p: 1, id: 8, name: "kept" }]);
  await assert.rejects(table.erase(WHERE), { code: "conflict", file: /data-/ });
  assert.equal((await table.erase(WHERE, { olderThanMillis: 0 })).orphans.length, 1);
  assert.deepEqual(holders(store), []);
  assert.equal((await table.clean({ olderThanMillis: 0, dryRun: true })).files, 1);
});

test("on a terminal it says what goes, and asks first", async () => {
  const folder = join(scratch(), "table");
  const { table } = await given(undefined, fsStore(folder));
  const onTerminal = (input) => {
    const words = [process.execPath, CLI, "erase", folder, "--where", "id = 2"];
    const program = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
    return spawnSync("python3", ["-c", program, ...words], { input, encoding: "utf8" });
  };
  const refused = onTerminal("\n");
  assert.match(refused.stdout, /Would erase 1 row[\s\S]*4 snapshots of its history[\s\S]*Erase\? \[y\/N\]/);
  assert.deepEqual([refused.status, (await table.info()).snapshot], [130, 4]);
  assert.equal(onTerminal("y\n").status, 0);
  assert.equal(await table.get({ p: 1, id: 2 }), undefined);
});

test("a version that shows the row only by merging its records goes too, though the row is gone", async () => {
  const store = memoryStore();
  const options = { ...PLAIN, bucket: 1, "merge-engine": "partial-update" };
  const table = await createTable(store, { schema: "id INT, name STRING, n INT", primaryKeys: ["id"], options });
  await append(table, [{ id: 1, name: SECRET }]);
  await append(table, [{ id: 1, n: 7 }]);
  await table.createTag("merged");
  await table.overwrite([{ id: 2, name: "kept", n: 7 }]);
  const where = sql`name = ${SECRET} AND n = 7`;
  await assert.rejects(table.erase(where), { code: "invalid-input", message: /held by the tag .*merged/ });
  await table.erase(where, { dropTags: true });
  const { snapshots } = await table.history();
  assert.deepEqual([snapshots.map(({ snapshot }) => snapshot), await table.tags()], [[3], []]);
  assert.deepEqual(await collect(table.rows()), [{ id: 2, name: "kept", n: 7 }]);
});

test("a bucket that an expiry has removed does not hide the merged row of another", async () => {
  const store = memoryStore();
  const options = { ...PLAIN, bucket: 1, "merge-engine": "partial-update" };
  const keys = { primaryKeys: ["p", "id"], partitionKeys: ["p"] };
  const table = await createTable(store, { schema: "p INT, id INT, name STRING, n INT", ...keys, options });
  await append(table, [{ p: 2, id: 1, name: SECRET }]);
  await append(table, [{ p: 2, id: 1, n: 7 }]);
  const before = new Set(store.files.keys());
  await append(table, [{ p: 1, id: 1, name: "zzz", n: 7 }]);
  await append(table, [{ p: 1, id: 2, name: "a", n: 7 }]);
  await table.createTag("partly-gone");
  await table.overwrite([1, 2].map((p) => ({ p, id: 3, name: "kept", n: 7 })));
  const { files } = store;
  const stale = [...files.keys()].filter((path) => path.startsWith("p=1/") && !before.has(path)).slice(0, 2);
  for (const path of stale) files.delete(path);
  await assert.rejects(table.erase(sql`name = ${SECRET} AND n = 7`), { message: /held by the tag .*partly-gone/ });
});

test("a version whose records cannot be merged is not taken to be clean", async () => {
  const options = { ...PLAIN, bucket: 1, "merge-engine": "aggregation", "fields.n.aggregate-function": "sum" };
  const table = await createTable(memoryStore(), { schema: "id INT, n INT", primaryKeys: ["id"], options });
  for (const n of [2 ** 31 - 1, 1]) await append(table, [{ id: 1, n }]);
  await table.overwrite([{ id: 2, n: 0 }]);
  await assert.rejects(table.erase("n = 7"), { code: "corrupt", message: /bucket-0.*overflow/ });
});
