// What is not implemented is refused by name, before anything is written.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openTable } from "lithify";
import { alter, fixture, newest, setOptions } from "../support/tables.js";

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

// tests/js/support.test.js has the options that the manual lists.
for (const [options, code, message] of [
  [{ "data-file.path-directory": "../elsewhere" }, "unsupported"],
  [{ "data-file.prefix": "../" }, "unsupported"],
  [{ "file-index.bloom-filter.columns": "absent" }, "unsupported"],
  [{ "file-index.bitmap.columns": "name[key]" }, "unsupported"],
  [{ "file.format.per.level": "0:avro,5:lance" }, "unsupported"],
  [{ "changelog-file.prefix": "../", "changelog-producer": "lookup" }, "unsupported"],
  [{ "changelog-file.compression": "brotli", "changelog-producer": "full-compaction" }, "unsupported"],
  [{ "force-lookup": "true", "changelog-producer": "full-compaction" }, "unsupported"],
  [{ "deletion-vectors.enabled": "yes" }, "corrupt"],
  [{ "deletion-vectors.enabled": "TRUE", "merge-engine": "first-row" }, "invalid-input"],
  [{ "changelog-producer": "input", "merge-engine": "first-row" }, "invalid-input"],
  [{ "record-level.expire-time": "1 fortnight" }, "corrupt"],
  [{ "record-level.expire-time": "1 d" }, "invalid-input", "record-level.time-field"],
  [{ "record-level.time-field": "name", "record-level.expire-time": "1 d" }, "invalid-input"],
]) {
  test(`${JSON.stringify(options)} is refused`, async () => {
    const store = inMemory();
    setOptions(store, options);
    await assertRefused(store, code, message ?? Object.keys(options)[0]);
  });
}

test("a schema change that would pad each value to a vast length is refused", async () => {
  const store = inMemory();
  alter(store, (schema) => {
    schema.fields.find(({ type }) => type === "STRING").type = "CHAR(16385)";
  });
  await assertRefused(store, "unsupported", "CHAR(16385)");
});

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
  ["is from a later release", (_, plan) => Object.assign(plan, { version: 3 }), "unsupported", "version 3"],
]) {
  test(`a plan that ${fault} is refused`, async () => {
    const store = inMemory();
    const plan = await (await openTable(store)).plan();
    edit(plan.tasks[0], plan);
    await assertRefused(store, code, message, { plan });
  });
}
