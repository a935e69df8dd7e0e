import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { tableFromIPC } from "apache-arrow";
import { LithifyError, openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { memoryStore } from "lithify/stores/memory";
import { assertSameRows, parseLines } from "../support/rows.js";
import { collect, fixture, newest, scratch, setOptions } from "../support/tables.js";

test("rows hold exact JavaScript values", async () => {
  const rows = await collect((await openTable(fixture("basic/all-plain-types").inMemory())).rows());
  const values = (column) => rows.map((row) => row[column]).filter((value) => value !== null);
  assert.ok(values("c_big").every((value) => typeof value === "bigint"));
  assert.ok(values("c_big").includes(2n ** 63n - 1n));
  assert.ok(values("c_double").every((value) => typeof value === "number"));
  assert.ok(values("c_double").includes(Number.NaN));
  assert.ok(values("c_bytes").every((value) => value instanceof Uint8Array));
});

test("Apache Arrow reads each batch, with the documented types and Java's values", async () => {
  const { inMemory, expected } = fixture("basic/all-plain-types");
  const [batch, ...rest] = await collect((await openTable(inMemory())).batches());
  const arrow = tableFromIPC(batch).concat(...rest.map((more) => tableFromIPC(more)));
  const typeOf = (name) => `${arrow.schema.fields.find((field) => field.name === name).type}`;
  assert.deepEqual(["c_tiny", "c_dec38", "c_string", "c_date", "c_ts4", "c_ltz3", "c_ts9"].map(typeOf), [
    "Int8",
    "Decimal[38e+10]",
    "Utf8",
    "Date32<DAY>",
    "Timestamp<MICROSECOND>",
    "Timestamp<MILLISECOND, UTC>",
    "Struct<{millis:Timestamp<MILLISECOND>, nanos:Int32}>",
  ]);
  const java = new Map(parseLines(expected).map((row) => [Number(row.id), row]));
  assert.equal(arrow.numRows, java.size);
  for (const row of arrow) {
    const { c_big, c_string, c_ts9 } = java.get(row.id);
    assert.deepEqual([row.c_big?.toString() ?? null, row.c_string], [c_big, c_string]);
    const timestamp =
      row.c_ts9 && new Date(row.c_ts9.millis).toISOString().replace("Z", `${row.c_ts9.nanos}`.padStart(6, "0"));
    assert.equal(timestamp, c_ts9);
  }
});

test("nested columns arrive as Arrow lists, maps and structs", async () => {
  const { inMemory, expected } = fixture("basic/nested-types");
  const rows = (await collect((await openTable(inMemory())).batches())).flatMap((batch) => [...tableFromIPC(batch)]);
  const plain = (value, type) => {
    if (value === null || typeof type === "string") return value;
    if (type.fields) return Object.fromEntries(type.fields.map((f) => [f.name, plain(value[f.name], f.type)]));
    if (type.type.startsWith("ARRAY")) return [...value].map((item) => plain(item, type.element));
    return [...value].map(([key, item]) => [key, plain(item, type.value ?? "INT")]);
  };
  const schema = newest(inMemory().files, "schema");
  assertSameRows(
    schema,
    rows.map((row) => plain(row, schema)),
    expected,
  );
});

test("arrow gives the rows of every bucket as one stream, also when there are none", async () => {
  for (const name of ["basic/several-buckets", "basic/empty"]) {
    const { inMemory, expected } = fixture(name);
    const read = await tableFromIPC((await openTable(inMemory())).arrow());
    const ids = (values) => values.map(String).sort();
    assert.deepEqual(ids([...read.getChild("id")]), ids(parseLines(expected).map((row) => row.id)));
  }
});

test("a table without rows gives one batch that holds the schema", async () => {
  const batches = await collect((await openTable(fixture("basic/empty").inMemory())).batches());
  assert.deepEqual(
    batches.map((batch) => tableFromIPC(batch).schema.names),
    [["id", "name", "qty", "price"]],
  );
});

test("a tag is read at its snapshot", async () => {
  const { inMemory, expected, facts } = fixture("basic/deletes");
  const store = inMemory();
  store.files.set("tag/tag-v1", store.files.get(`snapshot/snapshot-${facts.stored.snapshot}`));
  store.files.delete(`snapshot/snapshot-${facts.stored.snapshot}`);
  const table = await openTable(store);
  assertSameRows(newest(store.files, "schema"), await collect(table.rows({ tag: "v1" })), expected);
  for (const options of [
    { tag: "v2" },
    { tag: "../snapshot/snapshot-1" },
    { snapshot: 99 },
    { tag: "v1", snapshot: 1 },
  ]) {
    await assert.rejects(collect(table.rows(options)), { code: "invalid-input" });
  }
});

test("progress runs through each phase to its total", async () => {
  const { inMemory, facts } = fixture("basic/several-buckets");
  const last = new Map();
  const onProgress = ({ phase, done, total }) => {
    assert.ok(done >= (last.get(phase)?.[0] ?? 0) && done <= total);
    last.set(phase, [done, total]);
  };
  await (await openTable(inMemory())).compact({ verify: true, onProgress });
  const [before, after] = [facts.stored.totalRecordCount, facts.compacted.totalRecordCount];
  assert.deepEqual(
    [...last],
    [
      ["rewrite", [before, before]],
      ["verify", [before + after, before + after]],
      ["commit", [0, 0]],
    ],
  );
});

test("a signal at any moment stops the compaction and removes its files", async () => {
  const { inMemory } = fixture("basic/several-buckets");
  const phases = new Set();
  for (let at = 0; !phases.has("commit"); at++) {
    const store = inMemory();
    const controller = new AbortController();
    let reports = 0;
    const onProgress = ({ phase }) => reports++ === at && phases.add(phase) && controller.abort("enough");
    const compaction = (await openTable(store)).compact({ verify: true, signal: controller.signal, onProgress });
    await assert.rejects(compaction, { code: "aborted", cause: "enough" });
    assert.deepEqual(store.files, inMemory().files);
  }
  assert.deepEqual([...phases], ["rewrite", "verify", "commit"]);
});

test("a signal that comes once the snapshot is on its way does not hide the commit", async () => {
  const store = fixture("basic/deletes").inMemory();
  const controller = new AbortController();
  const createIfAbsent = (path, bytes) => controller.abort() ?? store.createIfAbsent(path, bytes);
  assert.ok((await (await openTable({ ...store, createIfAbsent })).compact({ signal: controller.signal })).committed);
});

test("what a progress listener throws comes back, after the clean-up", async () => {
  const { inMemory } = fixture("basic/several-buckets");
  const store = inMemory();
  const onProgress = ({ phase }) => assert.notEqual(phase, "commit", "listener broke");
  await assert.rejects((await openTable(store)).compact({ onProgress }), /listener broke/);
  assert.deepEqual(store.files, inMemory().files);
});

test("a reader can stop early, by leaving the loop or by a signal", async () => {
  const table = await openTable(fixture("basic/several-buckets").inMemory());
  const rows = table.rows();
  assert.equal((await rows.next()).done, false);
  assert.equal((await rows.return()).done, true);
  const controller = new AbortController();
  const reading = async () => {
    for await (const _ of table.batches({ signal: controller.signal })) controller.abort();
  };
  await assert.rejects(reading, { code: "aborted" });
});

test("a wrong option is an error, not ignored", async () => {
  const table = await openTable(fixture("basic/deletes").inMemory());
  for (const options of [
    { verfy: true },
    { verify: "yes" },
    { verify: () => true },
    { memoryBytes: 1.5 },
    { memoryBytes: 10 },
    { maxBytes: NaN },
    { maxBytes: 2 ** 60 },
    { maxTasks: null },
    { execution: { batchRows: Infinity } },
    { partitions: [{ day: undefined }] },
    { snapshot: 1 },
    { threads: 0 },
    { onNotes: true },
    null,
  ]) {
    await assert.rejects(
      table.compact(options),
      (error) => error instanceof LithifyError && error.code === "invalid-input",
    );
  }
  await assert.rejects(table.plan({ strategy: "diagonal" }), { code: "unsupported" });
  await assert.rejects(openTable("a/path"), { code: "invalid-input", hint: /fsStore/ });
});

test("an inherited option counts", async () => {
  const store = fixture("basic/deletes").inMemory();
  const before = new Map(store.files);
  class Cautious {
    retain = 1;
    get dryRun() {
      return true;
    }
  }
  assert.ok((await (await openTable(store)).expire(new Cautious())).files > 0);
  assert.deepEqual(store.files, before);
});

test("info masks options that may be credentials", async () => {
  const store = fixture("basic/deletes").inMemory();
  const secret = "hunter2";
  setOptions(store, { "s3.secret-key": secret, "fs.oss.accessKeyId": secret, uri: `jdbc:x://u:${secret}@host/db` });
  const { options } = await (await openTable(store)).info();
  assert.equal(options.bucket, "1");
  assert.doesNotMatch(JSON.stringify(options), new RegExp(secret));
});

for (const [name, make] of [
  ["fsStore", () => fsStore(join(scratch(), "new"))],
  ["memoryStore", () => memoryStore()],
]) {
  test(`${name} keeps the store's contract`, async () => {
    const store = make();
    const path = "a b/é%+/file";
    assert.deepEqual(
      [await store.get(path), await store.size(path), await store.list("a b")],
      [undefined, undefined, []],
    );
    const created = await Promise.all(
      [1, 2, 3, 4].map((byte) => store.createIfAbsent(path, Uint8Array.of(byte, 7, 8))),
    );
    assert.equal(created.filter(Boolean).length, 1);
    assert.deepEqual([...(await store.get(path))], [created.indexOf(true) + 1, 7, 8]);
    assert.deepEqual([...(await store.get(path, { offset: 1, length: 9 }))], [7, 8]);
    await store.put(path, Uint8Array.of(5));
    assert.equal(await store.size(path), 1);
    assert.deepEqual(await store.list(""), [{ name: "a b", isDirectory: true }]);
    assert.deepEqual(
      (await store.list("a b/é%+")).map(({ name, isDirectory, bytes }) => [name, isDirectory, bytes]),
      [["file", false, 1]],
    );
    await store.delete(path);
    await store.delete(path);
    assert.equal(await store.get(path), undefined);
  });
}

test("fsStore shows an upload only once it is complete, and stays inside its folder", async () => {
  const folder = scratch();
  const store = fsStore(folder);
  const [kept, dropped] = [await store.upload("kept"), await store.upload("dropped")];
  for (const upload of [kept, kept, dropped]) await upload.write(Uint8Array.of(1, 2));
  assert.equal(await store.size("kept"), undefined);
  await Promise.all([kept.complete(), dropped.abort()]);
  assert.deepEqual([readdirSync(folder), await store.size("kept")], [["kept"], 4]);
  await assert.rejects(store.get("../other"), /outside the table/);
});
