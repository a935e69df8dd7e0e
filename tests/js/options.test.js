// Options that Java rejects, or knows by an older name. tests/interop/definitions.test.js tries many more on Java.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTable, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { collect, setOptions } from "../support/tables.js";

const definition = { schema: "id INT, w INT", primaryKeys: ["id"] };

/** A table of two writes, whose options somebody has then changed. */
async function altered(options) {
  const store = memoryStore();
  const table = await createTable(store, definition);
  for (const w of [10, 20]) await table.commit(await table.write({ id: 1, w }));
  setOptions(store, options);
  return openTable(store);
}

async function findingOf(table) {
  return (await table.validate()).findings.find(({ code }) => code === "option-invalid")?.message;
}

test("a value that Java parses only once it needs it is refused by create, and reported", async () => {
  for (const [key, value] of [
    ["snapshot.time-retained", "1 fortnight"],
    ["commit.max-retries", "3000000000"],
    ["tag.automatic-creation", "daily"],
    ["changelog-producer.lookup-wait", "yes"],
  ]) {
    const options = { [key]: value };
    const refusal = { code: "invalid-input", message: new RegExp(key) };
    await assert.rejects(createTable(memoryStore(), { ...definition, options }), refusal);
    assert.match(await findingOf(await altered(options)), refusal.message);
  }
});

test("nothing is written under an option that names a missing column, nor read if it decides the rows", async () => {
  for (const [key, value, engine, isReadable] of [
    ["fields.v.aggregate-function", "sum", "aggregation", false],
    ["fields.v.stats-mode", "none", "aggregation", true],
    ["fields.v.aggregate-function", "sum", "deduplicate", true],
    ["rowkind.field", "v", "deduplicate", true],
    ["record-level.time-field", "v", "deduplicate", true],
    ["bucket-key", "v", "deduplicate", true],
  ]) {
    const table = await altered({ [key]: value, "merge-engine": engine });
    const refusal = { code: "invalid-input", message: new RegExp(`${key} names "v"`) };
    await assert.rejects(table.compact(), refusal);
    await assert.rejects(table.write({ id: 2 }), refusal);
    assert.match(await findingOf(table), refusal.message);
    if (isReadable) assert.deepEqual(await collect(table.rows()), [{ id: 1, w: 20 }]);
    else await assert.rejects(collect(table.rows()), refusal);
  }
});

test("nor under a list with a missing column that Java overlooks", async () => {
  for (const key of ["changelog-producer.row-deduplicate-ignore-fields", "clustering.columns"]) {
    const table = await altered({ [key]: "w,v" });
    await assert.rejects(table.compact(), { code: "invalid-input", message: new RegExp(`${key} names "v"`) });
  }
});

test("a table that breaks a rule without bearing on its rows is reported, and stays usable", async () => {
  const table = await altered({ "streaming-read-overwrite": "true", "changelog-producer": "lookup" });
  assert.match(await findingOf(table), /streaming-read-overwrite/);
  assert.equal((await table.compact({ verify: true })).after.records, 1);
});

test("an option's current name outranks its older one", async () => {
  const older = { "metadata.iceberg-compatible": "true" };
  await assert.rejects((await altered(older)).compact(), {
    code: "unsupported",
    message: /Iceberg metadata needs its address/,
  });
  for (const options of [
    { ...older, "metadata.iceberg.storage": "disabled" },
    { "metadata.iceberg-compatible": "false" },
  ])
    assert.equal((await (await altered(options)).compact()).after.records, 1);
});
