// What a write does with -U and -D rows. tests/interop/retractions.test.js tries random ones against Java.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { collect } from "../support/tables.js";

const using = (name) => ({ "fields.v.aggregate-function": name });
const AGGREGATION = { "merge-engine": "aggregation" };
const GROUP = { "merge-engine": "partial-update", "fields.s.sequence-group": "v" };
const REMOVING = { ...AGGREGATION, "aggregation.remove-record-on-delete": "true" };
const row = (_kind, v, s = null) => ({ _kind, id: 1, v, s });

async function create(type, options) {
  const store = memoryStore();
  const table = await createTable(store, { schema: `id INT, v ${type}, s INT`, primaryKeys: ["id"], options });
  const commit = async (...rows) => table.commit(await table.write(rows));
  return { store, table, commit, values: async () => (await collect(table.rows())).map(({ v }) => v) };
}

for (const [name, type, options, stored, rows, expected] of [
  ["two retractions", "INT", { ...GROUP, ...using("sum") }, 100, [row("-U", 10, 2), row("-U", 20, 3)], 70],
  ["an update", "INT", { ...GROUP, ...using("sum") }, 100, [row("-U", 10, 2), row("+U", 15, 3)], 105],
  ["a delete and an insert", "INT", { ...REMOVING, ...using("sum") }, 100, [row("-D", null), row("+I", 5)], 5],
  ["an updated factor", "INT", { ...AGGREGATION, ...using("product") }, 10, [row("-U", 2), row("+U", 3)], 15],
  ["an update to null", "INT", AGGREGATION, 1, [row("-U", 1), row("+U", null)], null],
  [
    "an updated item",
    "ARRAY<INT>",
    { ...AGGREGATION, ...using("collect") },
    [1],
    [row("-U", [1]), row("+U", [2])],
    [2],
  ],
  ["an update", "INT NOT NULL", AGGREGATION, 1, [row("-U", 1), row("+U", 2)], 2],
]) {
  test(`one write of ${name} changes a stored ${type} as two would`, async () => {
    const { table, commit, values } = await create(type, options);
    await commit(row("+I", stored, 1));
    await commit(...rows);
    assert.deepEqual(await values(), [expected]);
    await table.compact({ verify: true });
    assert.deepEqual(await values(), [expected]);
  });
}

test("thousands of updates of one key take a few files", async () => {
  for (const engine of [AGGREGATION, GROUP]) {
    const { table, commit, values } = await create("ARRAY<INT>", { ...engine, ...using("collect") });
    await commit(row("+I", [-1, 0], 0));
    const updates = Array.from({ length: 3000 }, (_, n) => [row("-U", [n], n), row("+U", [n + 1], n + 1)]);
    await commit(...updates.flat());
    assert.deepEqual([await values(), (await table.info()).files], [[[-1, 3000]], 3]);
  }
});

const NESTED = { ...using("nested_update"), "fields.v.nested-key": "k", "fields.v.nested-key-null-strategy": "error" };
const REMOVING_GROUP = { ...GROUP, "partial-update.remove-record-on-sequence-group": "s" };
const factors = Array.from({ length: 600 }, () => [row("-U", 2), row("+U", 2)]).flat();

for (const [name, type, options, rows, message, code = "invalid-input"] of [
  ["a delete outside every group", "INT", GROUP, [row("-D", 1)], /no effect.*group/],
  ["a delete without values", "INT", { ...AGGREGATION, ...using("sum") }, [row("-D", null)], /no effect.*aggregation/],
  [
    "a delete without its sequence.field",
    "INT",
    { "sequence.field": "s" },
    [row("-D", 1)],
    /no effect.*sequence.field/,
  ],
  [
    "a delete that rowkind.field overrules",
    "STRING",
    { "rowkind.field": "v" },
    [row("-D", "+I")],
    /no effect.*rowkind/,
  ],
  ["a delete that may be late", "INT", { ...REMOVING_GROUP, ...using("max") }, [row("-D", 1, 1)], /cannot take -D/],
  ["a retracted zero", "INT", { ...AGGREGATION, ...using("product") }, [row("-U", 0)], /zero cannot be retracted/],
  ["a null nested key", "ARRAY<ROW<k INT>>", { ...AGGREGATION, ...NESTED }, [row("+I", [{ k: null }])], /nested key/],
  ["a retraction that leaves a null", "INT NOT NULL", AGGREGATION, [row("+I", 1), row("-U", 1)], /"v": it is NOT NULL/],
  ["a long run of factors", "INT", { ...AGGREGATION, ...using("product") }, factors, /1000 files/, "unsupported"],
]) {
  test(`${name} is refused, and leaves no file`, async () => {
    const { store, commit } = await create(type, options);
    await assert.rejects(commit(...rows), { code, message });
    assert.deepEqual([...store.files.keys()], ["schema/schema-0"]);
  });
}

test("a delete without effect is no error where the table says to ignore it", async () => {
  const ignoringEach = { ...AGGREGATION, "fields.v.ignore-retract": "true", "fields.s.ignore-retract": "true" };
  for (const options of [
    { ...GROUP, "ignore-delete": "true" },
    { ...GROUP, "partial-update.ignore-delete": "true" },
    ignoringEach,
  ]) {
    const { commit, values } = await create("INT", options);
    await commit(row("+I", 7, 1));
    await commit(row("-D", null));
    assert.deepEqual(await values(), [7]);
  }
});
