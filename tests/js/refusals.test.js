// What is not implemented is refused by name, before anything is written.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openTable } from "lithify";
import { alter, collect, fixture, newest, setOptions } from "../support/tables.js";

const { inMemory } = fixture("basic/single-bucket");

async function assertRefused(store, code, message, options) {
  const writes = [];
  const record = async (path) => void writes.push(path);
  const table = await openTable({ ...store, put: record, createIfAbsent: record, delete: record });
  await assert.rejects(table.compact(options), (error) => {
    assert.equal(error.code, code, error.message);
    assert.ok(error.message.includes(message), error.message);
    return true;
  });
  assert.deepEqual(writes, []);
}

for (const [key, value, isReadable] of [
  ["type", "format-table", false],
  ["bucket", "-2", false],
  ["merge-engine", "newest-engine", false],
  ["sequence.snapshot-ordering", "true", false],
  ["deletion-vectors.enabled", "TRUE", false],
  ["changelog-producer", "lookup", false],
  ["changelog-producer", "full-compaction", true],
  ["force-lookup", "true", false],
  ["chain-table.enabled", "true", false],
  ["pk-clustering-override", "true", false],
  ["fields.name.map.storage-layout", "shared-shredding", false],
  ["blob-descriptor-field", "name", false],
  ["manifest.format", "orc", false],
  ["data-file.path-directory", "../elsewhere", false],
  ["data-file.prefix", "../", true],
  ["record-level.expire-time", "1 d", true],
  ["file-index.bsi.columns", "id", true],
  ["file-index.range-bitmap.columns", "name", true],
  ["file-index.bloom-filter.columns", "absent", true],
  ["file-index.bitmap.columns", "name[key]", true],
  ["pk-btree.index.columns", "name", true],
  ["metadata.iceberg.storage", "hadoop-catalog", true],
  ["commit.callbacks", "com.example.Callback", true],
  ["data-file.external-paths.strategy", "round-robin", true],
  ["file.format", "csv", true],
  ["file.format.per.level", "0:avro,5:lance", true],
  ["file.compression", "brotli", true],
  ["manifest.compression", "lzo", true],
]) {
  test(`${key}=${value} is refused`, async () => {
    const store = inMemory();
    setOptions(store, { [key]: value });
    await assertRefused(store, "unsupported", key);
    const table = await openTable(store);
    await assert.rejects(table.plan(), { code: "unsupported" });
    if (isReadable) assert.ok((await collect(table.rows())).length > 0);
    else await assert.rejects(collect(table.rows()), { code: "unsupported" });
  });
}

for (const [name, type] of [
  ["VARIANT", "VARIANT"],
  ["BLOB", { type: "ARRAY", element: "BLOB" }],
  ["VECTOR", { type: "VECTOR", element: "FLOAT", length: 3 }],
]) {
  test(`a ${name} column is refused, but can be inspected`, async () => {
    const store = inMemory();
    alter(store, (schema) => schema.fields.push({ id: 9, name: "extra", type }));
    await assertRefused(store, "unsupported", `column "extra": the type ${name}`);
    assert.match((await (await openTable(store)).info()).columns.at(-1).type, new RegExp(name));
  });
}

for (const [name, message] of [["features/deletion-vectors", "deletion-vectors.enabled"]]) {
  test(`${name} is refused`, () => assertRefused(fixture(name).inMemory(), "unsupported", message));
}

test("newer formats and unknown snapshot fields are refused", async () => {
  for (const [from, to, message] of [
    ['"version" : 3', '"version" : 4', "version 4"],
    ["{", '{"futureState":"x",', "futureState"],
  ]) {
    const store = inMemory();
    const { path } = newest(store.files, "snapshot");
    store.files.set(path, Buffer.from(`${store.files.get(path)}`.replace(from, to)));
    await assertRefused(store, "unsupported", message);
  }
});

test("an unknown manifest field is refused rather than dropped", async () => {
  const store = inMemory();
  const path = `manifest/${newest(store.files, "snapshot").deltaManifestList}`;
  store.files.set(
    path,
    Buffer.from(store.files.get(path).toString("latin1").replace("_MIN_LEVEL", "_NEW_THING"), "latin1"),
  );
  await assertRefused(store, "unsupported", "_NEW_THING");
});

test("a name in a snapshot cannot lead outside the table", async () => {
  const store = inMemory();
  const { path, deltaManifestList } = newest(store.files, "snapshot");
  store.files.set(path, Buffer.from(`${store.files.get(path)}`.replace(deltaManifestList, "../../secret")));
  await assertRefused(store, "corrupt", "not a plain file name");
});

for (const [fault, edit, code, message] of [
  ["leaves out an overlapping file", (task) => task.rewrites[0].pop(), "invalid-input", "leaves out"],
  ["moves an overlapping file", (task) => task.moves.push(task.rewrites[0].pop()), "invalid-input", "would overlap"],
  ["names a file twice", (task) => task.rewrites.push(task.rewrites[0]), "invalid-input", "twice"],
  ["writes to level 0", (task) => Object.assign(task, { outputLevel: 0 }), "invalid-input", "above 0"],
  ["names another folder", (task) => Object.assign(task, { directory: ".." }), "invalid-input", "not a file of"],
  ["repeats a task", (task, plan) => plan.tasks.push(task), "invalid-input", "same bucket"],
  ["has an unknown field", (task) => Object.assign(task, { speed: 1 }), "invalid-input", "speed"],
  ["is from a later release", (_, plan) => Object.assign(plan, { version: 2 }), "unsupported", "version 2"],
]) {
  test(`a plan that ${fault} is refused`, async () => {
    const store = inMemory();
    const plan = await (await openTable(store)).plan();
    edit(plan.tasks[0], plan);
    await assertRefused(store, code, message, { plan });
  });
}
