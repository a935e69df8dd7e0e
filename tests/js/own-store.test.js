// The manual's own store, run from the manual's text, and what a store can declare of itself.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTable, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { conditionalCreate } from "../../dist/stores/shared/conditional.js";
import { example } from "../support/manual.js";
import { collect, fixture } from "../support/tables.js";

const DEFINITION = { schema: "id INT, n INT", primaryKeys: ["id"] };
const ROWS = [1, 2].map((id) => ({ id, n: 3 }));

async function storeOfTheManual() {
  const code = example("stores.md", "checkStore(").replace(/"lithify[^"]*"/g, (name) =>
    JSON.stringify(import.meta.resolve(JSON.parse(name))),
  );
  const module = `const console = { log() {} };\n${code}\nexport { store };`;
  return (await import(`data:text/javascript,${encodeURIComponent(module)}`)).store;
}

async function writtenAndCompacted(store) {
  const table = await createTable(store, DEFINITION);
  for (const n of [1, 2, 3]) {
    const messages = await table.write(ROWS.map((row) => ({ ...row, n })));
    assert.equal((await table.commit(messages)).snapshot, n);
    assert.equal((await table.commit(messages)).committed, false);
  }
  assert.equal((await table.compact({ verify: true })).after.files, 1);
  assert.deepEqual(await collect((await openTable(store)).rows()), ROWS);
  assert.ok((await table.validate({ deep: true })).ok);
  await assert.rejects(createTable(store, DEFINITION), { code: "invalid-input", message: /already/ });
  return table;
}

test("the manual's store keeps the contract, and holds a table through its whole life", async () => {
  const table = await writtenAndCompacted(await storeOfTheManual());
  assert.equal((await table.expire({ retain: 1 })).snapshots, 3);
  assert.equal((await table.clean()).files, 0);
  assert.deepEqual(await collect(table.rows()), ROWS);
});

test("a store that declares that it cannot list is never asked to", async () => {
  let listings = 0;
  const list = async () => assert.fail(`listing ${++listings}`);
  const store = { ...memoryStore(), capabilities: { list: false }, list };
  const table = await writtenAndCompacted(store);
  const before = new Map(store.files);
  await assert.rejects(table.expire({ retain: 1 }), { code: "unsupported", message: /list/ });
  await assert.rejects(table.clean(), { code: "unsupported", message: /list/ });
  assert.deepEqual([listings, store.files], [0, before]);
});

test("a server that ignores conditions refuses only the operations that commit", async () => {
  const inner = fixture("basic/deletes").inMemory();
  const putIfAbsent = (path, bytes) => inner.put(path, bytes).then(() => "created");
  const table = await openTable({
    ...inner,
    ...conditionalCreate({ ...inner, putIfAbsent, condition: "If-None-Match" }),
  });
  const messages = await table.execute();
  assert.equal(messages.length, 1);
  for (const refused of [() => table.commit(messages), () => table.compact()]) {
    await assert.rejects(refused, { code: "unsupported", message: /ignores If-None-Match/ });
  }
  assert.equal((await table.write([{ id: 1 }])).length, 1);
  assert.ok((await table.expire({ retain: 1 })).snapshots > 0);
  assert.equal((await table.clean()).files, 0);
});

test("a dry run on a store that only reads is refused as the real run is", async () => {
  const table = await openTable({ ...fixture("basic/deletes").inMemory(), capabilities: { write: false } });
  for (const method of ["expire", "clean"]) {
    await assert.rejects(table[method]({ dryRun: true }), { code: "unsupported", message: /read-only/ });
  }
});
