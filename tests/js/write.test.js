import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { test } from "node:test";
import { tableFromArrays, tableToIPC } from "apache-arrow";
import { createTable, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { seeded } from "../support/histories.js";
import { assertSameRows } from "../support/rows.js";
import { alter, collect, fixture, newest, setOptions } from "../support/tables.js";

const SUM = { "merge-engine": "aggregation", "fields.n.aggregate-function": "sum" };

async function create(schema, options = {}, keys = { primaryKeys: ["id"] }) {
  const store = memoryStore();
  const table = await createTable(store, { schema, options, ...keys });
  const commit = async (rows, settings) => table.commit(await table.write(rows, settings));
  return { store, table, commit, rows: () => collect(table.rows()) };
}

test("rows of one key in one buffer are folded by the table's engine", async () => {
  const { commit, rows } = await create("id INT, n INT, top INT, note STRING", {
    ...SUM,
    "fields.top.aggregate-function": "max",
  });
  const result = await commit([
    { id: 1, n: 10, top: 5, note: "first" },
    { id: 2, n: 7, top: 1, note: "other" },
    { id: 1, n: 20, top: 9, note: "second" },
    { id: 1, n: 30, top: 2 },
  ]);
  assert.deepEqual([result.snapshot, result.files, result.records], [1, 1, 2]);
  assert.deepEqual(await rows(), [
    { id: 1, n: 60, top: 9, note: "second" },
    { id: 2, n: 7, top: 1, note: "other" },
  ]);
});

test("the buffer folds in sequence.field order", async () => {
  const options = {
    "merge-engine": "aggregation",
    "sequence.field": "total",
    "fields.label.aggregate-function": "last_value",
  };
  const { commit, rows } = await create("id INT, total INT, label STRING", options);
  await commit([
    { id: 1, total: 100, label: "hi" },
    { id: 1, total: 50, label: "lo" },
  ]);
  assert.deepEqual(await rows(), [{ id: 1, total: 100, label: "hi" }]);
});

test("NaN is the greatest sequence value, in one batch and in two commits", async () => {
  const [finite, nan] = [
    { id: 1, at: 1, label: "finite" },
    { id: 1, at: Number.NaN, label: "nan" },
  ];
  for (const commits of [[[finite, nan]], [[nan, finite]], [[finite], [nan]], [[nan], [finite]]]) {
    const { commit, rows } = await create("id INT, at DOUBLE, label STRING", { "sequence.field": "at" });
    for (const batch of commits) await commit(batch);
    assert.deepEqual(await rows(), [nan]);
  }
});

for (const [options, code, message] of [
  [{ "merge-engine": "newest" }, "unsupported", /merge-engine=newest/],
  [{ ...SUM, "fields.n.aggregate-function": "median" }, "unsupported", /"median"/],
  [{ "sequence.field": "tags" }, "unsupported", /"tags" of type MAP/],
  [{ "changelog-producer": "other" }, "unsupported", /changelog-producer=other/],
  [{ "file.format": "lance" }, "unsupported", /file.format=lance/],
  [{ "sequence.field": "nope" }, "invalid-input", /"nope", which is not a column/],
  [{ ...SUM, "fields.tags.aggregate-function": "sum" }, "invalid-input", /"tags": sum needs a number/],
  [{ ...SUM, "merge-engine": "partial-update" }, "invalid-input", /needs a sequence group/],
  [{ "merge-engine": "first-row", "sequence.field": "n" }, "invalid-input", /first-row/],
  [{ "bucket-key": "n" }, "invalid-input", /not in the primary key/],
]) {
  test(`${JSON.stringify(options)} fails before any row is looked at`, async () => {
    const schema = "id INT, n INT, tags MAP<STRING, INT>";
    const empty = memoryStore();
    await assert.rejects(createTable(empty, { schema, primaryKeys: ["id"], options }), { code, message });
    assert.equal(empty.files.size, 0);
    const { store, table } = await create(schema);
    setOptions(store, options);
    const untouchable = { [Symbol.iterator]: () => assert.fail("the rows were read") };
    await assert.rejects(table.write(untouchable), { code, message });
  });
}

test("a definition that Java would reject, or ignore in part, is refused", async () => {
  for (const [definition, message] of [
    [{ schema: "" }, /name and type/],
    [{ schema: "id INT name STRING" }, /is not a type/],
    [{ schema: "id INT, id STRING" }, /twice/],
    [{ schema: "id VARCHAR" }, /needs a length/],
    [{ schema: "id DECIMAL(40, 2)" }, /1 to 38/],
    [{ schema: "a ARRAY<INT" }, /not closed/],
    [{ schema: "_KEY_a INT" }, /reserves/],
    [{ schema: "id INT", primaryKeys: ["key"] }, /"key" is not a column/],
    [{ schema: "id ARRAY<INT>", primaryKeys: ["id"] }, /cannot be a key/],
    [{ schema: "id INT", options: { bucket: 2 } }, /needs a bucket-key/],
    [{ schema: "id INT, n INT", options: SUM }, /needs a primary key/],
    [
      { schema: "id INT, n INT", primaryKeys: ["id"], options: { "fields.n.aggregate-function": "sum" } },
      /needs merge-engine/,
    ],
    [{ schema: "id INT, m INT", primaryKeys: ["id"], options: SUM }, /"n", which is not a column/],
    [{ schema: "id INT", options: { "target-file-size": "big" } }, /not a valid value/],
  ]) {
    await assert.rejects(createTable(memoryStore(), definition), { code: "invalid-input", message });
  }
  await assert.rejects(createTable(fixture("basic/empty").inMemory(), { schema: "id INT" }), /a table here already/);
});

test("objects, Arrow IPC and streams of either give the same rows", async () => {
  const expected = [
    { id: 1, big: 2n ** 63n - 1n, name: "a" },
    { id: 2, big: -5n, name: "b" },
  ];
  const arrow = tableFromArrays({
    id: Float64Array.of(1, 2),
    big: BigInt64Array.of(2n ** 63n - 1n, -5n),
    name: ["a", "b"],
  });
  const [stream, file] = [tableToIPC(arrow), tableToIPC(arrow, "file")];
  const inPieces = (bytes) =>
    Array.from({ length: Math.ceil(bytes.length / 7) }, (_, at) => bytes.slice(7 * at, 7 * at + 7));
  const inputs = [
    expected,
    expected.values(),
    Readable.from(expected),
    Readable.from([expected]),
    ReadableStream.from(expected),
  ];
  for (const input of [
    ...inputs,
    stream,
    file,
    Readable.from(inPieces(stream)),
    inPieces(file),
    [stream, stream, expected[0]],
  ]) {
    const { commit, rows } = await create("id INT, big BIGINT, name STRING");
    await commit(input);
    assert.deepEqual(await rows(), expected);
  }
});

test("what rows and batches give, write takes back", async () => {
  for (const name of ["basic/all-plain-types", "basic/nested-types", "basic/partition-odd-strings"]) {
    const { inMemory, expected } = fixture(name);
    for (const form of ["rows", "batches"]) {
      const store = memoryStore([...inMemory().files].filter(([path]) => path.startsWith("schema/")));
      const table = await openTable(store);
      await table.commit(await table.write((await openTable(inMemory()))[form]()));
      assertSameRows(newest(store.files, "schema"), await collect(table.rows()), expected);
    }
  }
});

test("a Date, a Map and a column named __proto__ are taken for what they are", async () => {
  const { commit, rows } = await create("id INT, at TIMESTAMP(3), counts MAP<STRING, INT>, __proto__ BIGINT");
  await commit({ id: 1, at: new Date(Date.UTC(2026, 2, 4, 5)), counts: new Map([["a", 1]]), ["__proto__"]: 5n });
  const [row] = await rows();
  assert.deepEqual(Object.values(row), [1, "2026-03-04T05:00:00.000", [["a", 1]], 5n]);
});

test("a value that does not fit is named by row and column, and leaves no file", async () => {
  const schema =
    "id INT, n BIGINT, small TINYINT, price DECIMAL(5, 2), code VARCHAR(2), day DATE, at TIMESTAMP(0), xs ARRAY<INT NOT NULL>, f FLOAT";
  const { store, table } = await create(schema);
  for (const [column, value] of [
    ["id", null],
    ["id", 1.5],
    ["n", 2 ** 60],
    ["n", 2n ** 63n],
    ["small", 128],
    ["price", "1000.00"],
    ["price", 0.125],
    ["code", "abc"],
    ["day", "2026-02-30"],
    ["at", "2026-03-04T05:06:07.5"],
    ["at", "2026-03-04T05:06:07+02:00"],
    ["xs", [1, null]],
    ["f", 1e39],
    ["n", () => 1],
    ["_kind", "DELETE"],
    ["unknown", 1],
  ]) {
    const failure = { code: "invalid-input", message: new RegExp(`^row 2: column "${column}": `) };
    await assert.rejects(table.write([{ id: 1 }, { id: 2, [column]: value }]), failure);
  }
  assert.deepEqual([...store.files.keys()], ["schema/schema-0"]);
});

test("a retraction that would make its key unreadable is refused, as is an overflow in the buffer", async () => {
  for (const [options, message] of [
    [{ "merge-engine": "partial-update" }, /^row 1: the partial-update engine cannot take -D/],
    [{ "merge-engine": "first-row" }, /^row 1: the first-row engine/],
    [{ ...SUM, "fields.n.aggregate-function": "max" }, /^row 1: column "n": its aggregate function cannot/],
  ]) {
    await assert.rejects((await create("id INT, n INT", options)).commit({ _kind: "-D", id: 1 }), {
      code: "invalid-input",
      message,
    });
  }
  await assert.rejects((await create("id INT", {}, {})).commit({ _kind: "-U", id: 1 }), /without a primary key/);
  const twice = [
    { id: 4, n: 2 ** 31 - 1 },
    { id: 4, n: 1 },
  ];
  await assert.rejects((await create("id INT, n INT", SUM)).commit(twice), {
    code: "invalid-input",
    message: /key id=4.*overflow/,
  });
});

function* manyRows(count) {
  for (let index = 0; index < count; index++) yield { id: index % 5000, n: 1 };
}

test("the buffer flushes at the budget, and one call is still one snapshot", async () => {
  const { table, commit, rows } = await create("id INT, n INT", { ...SUM, bucket: 2 });
  const result = await commit(manyRows(50_000), { memoryBytes: 1 << 20 });
  assert.ok(result.snapshot === 1 && (await table.info()).maxSortedRuns > 3);
  const all = await rows();
  assert.ok(all.length === 5000 && all.every(({ n }) => n === 10));
});

test("an append table keeps every row, in order, across flushes and commits", async () => {
  const { commit, rows } = await create("id INT, n INT", { bucket: 1, "bucket-key": "id" }, {});
  await commit(manyRows(20_000), { memoryBytes: 1 << 20 });
  await commit(manyRows(3));
  assert.deepEqual(await rows(), [...manyRows(20_000), ...manyRows(3)]);
});

test("a source that fails, or a signal while it stalls, leaves no file", async () => {
  const { store, table } = await create("id INT, n INT");
  async function* source(then) {
    yield* manyRows(30_000);
    assert.ok(store.files.size > 1);
    await then();
  }
  await assert.rejects(
    table.write(
      source(() => Promise.reject(new Error("cable cut"))),
      { memoryBytes: 1 << 20 },
    ),
    /cable cut/,
  );
  const controller = new AbortController();
  const stall = () => new Promise(() => setTimeout(() => controller.abort()));
  await assert.rejects(table.write(source(stall), { memoryBytes: 1 << 20, signal: controller.signal }), {
    code: "aborted",
  });
  assert.equal(store.files.size, 1);
});

test("nothing shows before the commit, and committing again changes nothing", async () => {
  const { store, table, commit, rows } = await create("id INT, n INT", { ...SUM, bucket: 3 });
  const messages = JSON.stringify(await table.write([1, 2, 3, 4].map((id) => ({ id, n: 1 }))));
  assert.deepEqual(await rows(), []);
  const other = await openTable(store);
  const results = await Promise.all([table.commit(JSON.parse(messages)), other.commit(JSON.parse(messages).reverse())]);
  assert.deepEqual(results.map(({ committed, snapshot }) => `${committed} ${snapshot}`).sort(), ["false 1", "true 1"]);
  await assert.rejects(table.commit(JSON.parse(messages).slice(1)), { code: "conflict" });
  await commit({ id: 1, n: 1 });
  await table.compact();
  assert.equal((await table.commit(JSON.parse(messages))).committed, false);
  store.files.delete("snapshot/snapshot-1");
  await assert.rejects(table.commit(JSON.parse(messages)), { code: "conflict", message: /expired/ });
  assert.equal(
    (await rows()).reduce((sum, { n }) => sum + n, 0),
    5,
  );
  assert.deepEqual(await table.commit([]), {
    committed: false,
    snapshot: 3,
    files: 0,
    bytes: 0,
    records: 0,
    notes: [],
    noteDetails: [],
  });
});

test("part of a commit cannot be committed again after its files were compacted away", async () => {
  const { table, commit, rows } = await create("id INT, n INT", { ...SUM, bucket: 3 });
  const messages = await table.write([1, 2, 3, 4].map((id) => ({ id, n: 1 })));
  await table.commit(messages);
  await commit([1, 2, 3, 4].map((id) => ({ id, n: 1 })));
  await table.compact();
  await assert.rejects(table.commit(messages.slice(1)), { code: "conflict" });
  assert.ok((await rows()).every(({ n }) => n === 2));
});

test("writers and compactions side by side lose no sum, and manifests stay few", async () => {
  const { store, table, commit, rows } = await create("id INT, n INT", {
    ...SUM,
    "commit.max-retries": 30,
    "manifest.merge-min-count": 5,
  });
  const writer = async () => {
    for (let round = 0; round < 10; round++)
      await commit([
        { id: 1, n: 1 },
        { id: 2, n: 2 },
      ]);
  };
  const compactor = async () => {
    for (let round = 0; round < 5; round++) await table.compact();
  };
  await Promise.all([writer(), writer(), writer(), compactor()]);
  await writer();
  assert.deepEqual(await rows(), [
    { id: 1, n: 40 },
    { id: 2, n: 80 },
  ]);
  const fetched = [];
  await (await openTable({ ...store, get: (path) => fetched.push(path) && store.get(path) })).info();
  assert.ok(fetched.filter((path) => /manifest-[0-9a-f]/.test(path)).length <= 7);
});

test("messages that do not suit the table are refused", async () => {
  const { store, table } = await create("id INT, n INT");
  const made = await table.write({ id: 1, n: 1 });
  for (const [edit, code, message] of [
    [(m) => Object.assign(m, { version: 3 }), "unsupported", /version 3/],
    [(m) => Object.assign(m, { indexIncrement: {} }), "unsupported", /indexIncrement/],
    [(m) => Object.assign(m, { bucket: 4 }), "invalid-input", /no bucket 4/],
    [(m) => Object.assign(m, { partition: { bytes: "AA==" } }), "invalid-input", /does not suit/],
    [
      (m) => Object.assign(m.dataIncrement.newFiles[0], { name: "../schema/schema-0" }),
      "invalid-input",
      /not a file that was written/,
    ],
    [(m) => Object.assign(m.dataIncrement.newFiles[0], { level: 5 }), "invalid-input", /not a file that was written/],
    [(m) => Object.assign(m.dataIncrement.newFiles[0], { bytes: 9 }), "invalid-input", /another size/],
  ]) {
    const messages = structuredClone(made);
    edit(messages[0]);
    await assert.rejects(table.commit(messages), { code, message });
  }
  assert.equal(newest(store.files, "snapshot"), undefined);
});

test("a first-row table shows rows once they are compacted, and the commit and the plan say so", async () => {
  const { table, commit, rows } = await create("id INT, n INT", { "merge-engine": "first-row" });
  assert.match(
    (
      await commit([
        { id: 1, n: 1 },
        { id: 1, n: 2 },
      ])
    ).notes[0],
    /only after a compaction/,
  );
  await commit({ id: 1, n: 3 });
  assert.deepEqual(await rows(), []);
  assert.match((await table.plan()).notes[0], /makes the rows there visible/);
  await table.compact();
  assert.deepEqual(await rows(), [{ id: 1, n: 1 }]);
});

test("a dropped column leaves the disk, also from a file that could have moved", async () => {
  const { store, table, commit } = await create("id INT, secret STRING", {
    "file.compression": "none",
    "target-file-size": "1b",
  });
  await commit({ id: 1, secret: "hunter2" });
  assert.equal((await table.plan()).tasks[0].moves.length, 1);
  alter(store, (schema) => schema.fields.pop());
  const old = new Set(store.files.keys());
  assert.equal((await table.compact()).filesWritten, 1);
  const holders = [...store.files].filter(
    ([path, bytes]) => path.endsWith(".parquet") && Buffer.from(bytes).includes("hunter2"),
  );
  assert.deepEqual(
    holders.map(([path]) => old.has(path)),
    [true],
  );
});

test("a damaged Arrow file never traps", async () => {
  const whole = tableToIPC(tableFromArrays({ id: Int32Array.of(1, 2), name: ["a", "b"] }), "file");
  const { table } = await create("id INT, name STRING");
  for (let at = 0; at < whole.length; at++) {
    await assert.rejects(table.write(whole.subarray(0, Math.max(at, 1))), { code: "invalid-input" });
    for (const byte of [0, 1, 0x7f, 0xff]) {
      const bytes = whole.with(at, byte);
      await table
        .write(bytes)
        .catch((error) => assert.match(error.code, /invalid-input|unsupported/, `${at}: ${error.message}`));
    }
  }
});

test("damaged Arrow input never traps", async () => {
  const random = seeded(1);
  for (const name of ["basic/nested-types", "basic/all-plain-types"]) {
    const store = fixture(name).inMemory();
    const [whole] = await collect((await openTable(store)).batches());
    const table = await openTable(memoryStore([...store.files].filter(([path]) => path.startsWith("schema/"))));
    await assert.rejects(table.write(whole.subarray(0, -20)), { code: "invalid-input", message: /cut short/ });
    for (let round = 0; round < Number(process.env.LITHIFY_FLIPS ?? 600); round++) {
      const bytes = whole.slice();
      bytes[random.below(Math.min(bytes.length, 3500))] = random.pick([0, 1, 2, 0x7f, 0x80, 0xff, random.below(256)]);
      await table.write(bytes).catch((error) => assert.match(error.code, /invalid-input|unsupported/, error.message));
    }
  }
});
