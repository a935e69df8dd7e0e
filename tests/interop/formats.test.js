// Java and pypaimon write random ORC and Avro tables. lithify reads and compacts them, and they read the result.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { assertSameRows } from "../support/rows.js";
import { collect, filesOf, fixture, newest, ROOT, scratch } from "../support/tables.js";

const java = startOracle();
after(java.stop);

const PLAIN = fixture("basic/all-plain-types").scenario;
const NESTED = fixture("basic/nested-types").scenario.schema;
const without = (schema, ...names) =>
  Object.fromEntries(Object.entries(schema).filter(([name]) => !names.includes(name)));
const EVERY_TYPE = {
  orc: { ...PLAIN.schema, ...NESTED },
  avro: without({ ...PLAIN.schema, ...NESTED }, "c_ts9", "c_ltz9"),
};

async function assertReadAndCompacted(table, suffixes, { oracle = java, memoryBytes, written } = {}) {
  const files = filesOf(table);
  const stored = [...files.keys()].flatMap((path) => /bucket-.*\.(\w+)$/.exec(path)?.[1] ?? []);
  assert.deepEqual(new Set(stored), new Set(suffixes));
  const [schema, expected] = [newest(files, "schema"), written ?? (await oracle.text("read", table))];
  const opened = await openTable(fsStore(table));
  assertSameRows(schema, await collect(opened.rows({ memoryBytes })), expected, { message: "lithify's read" });
  const strategy = schema.primaryKeys.length > 0 ? "full" : "binpack";
  assert.ok((await opened.compact({ strategy, verify: true, memoryBytes })).committed);
  assertSameRows(schema, await oracle.text("read", table), expected, { message: "Java's read of the result" });
}

for (const [seed, [format, options]] of [
  ...["zstd", "zlib", "snappy", "lz4", "lzo", "none"].map((codec) => ["orc", { "file.compression": codec }]),
  ["orc", { "orc.write.format": "0.11" }],
  ["orc", { "orc.dictionary.key.threshold": "1", "orc.timestamp-ltz.legacy.type": "false" }],
  ["orc", { "orc.dictionary.key.threshold": "0", "orc.encoding.strategy": "COMPRESSION" }],
  ["orc", { "orc.stripe.size": "1000", "orc.rows.between.memory.checks": "50", "write.batch-size": "50" }],
  ["orc", { "orc.compress.size": "300", "orc.bloom.filter.columns": "c_string", "data-file.thin-mode": "true" }],
  ...["zstd", "snappy", "deflate", "bzip2", "xz", "null"].map((codec) => ["avro", { "file.compression": codec }]),
].entries()) {
  test(`every type in ${format} with ${JSON.stringify(options)}`, async () => {
    const table = await java.build({
      schema: EVERY_TYPE[format],
      primaryKeys: ["id"],
      options: { bucket: "1", "write-only": "true", "file.format": format, ...options },
      steps: [
        { op: "random", seed, commits: 2, rows: 400, keys: 900, nullRate: 0.15, edgeRate: 0.2, deleteRate: 0.05 },
        { op: "random", seed, rows: 50, keys: 900, nullRate: 0 },
        { op: "random", seed, rows: 5, firstKey: 2000, nullRate: 1 },
        {
          op: "write",
          rows: PLAIN.steps[1].rows.map((row) => (format === "avro" ? without(row, "c_ts9", "c_ltz9") : row)),
        },
      ],
    });
    await assertReadAndCompacted(table, [format]);
  });
}

test("ORC's runs: repeats, steps, falling values and outliers", async () => {
  const patterns = {
    constant: () => -7,
    step: (row) => 1000 - 3 * row,
    rising: (row) => row * row,
    falling: (row) => -row * row,
    repeats: (row) => (row >> 2) * 1e9,
    outliers: (row) => (row % 97 === 0 ? 2 ** 45 + row : ((row * 7919) % 100) - 50),
    rare: (row) => (row % 400 === 399 ? 2 ** 33 : (row * 31) % 17),
  };
  const rows = Array.from({ length: 3000 }, (_, row) =>
    Object.fromEntries(Object.entries(patterns).map(([name, value]) => [name, value(row)])),
  );
  for (const more of [{}, { "orc.encoding.strategy": "COMPRESSION" }, { "orc.write.format": "0.11" }]) {
    const table = await java.build({
      schema: Object.fromEntries(Object.keys(patterns).map((name) => [name, "BIGINT"])),
      options: { "write-only": "true", "file.format": "orc", "compaction.min.file-num": "2", ...more },
      steps: [rows, rows.slice(7, 500)].map((rows) => ({ op: "write", rows })),
    });
    await assertReadAndCompacted(table, ["orc"]);
  }
});

for (const format of ["orc", "avro"]) {
  test(`${format} files larger than the memory budget stream`, async () => {
    const table = await java.build({
      schema: { id: "BIGINT NOT NULL", text: "STRING", words: "ARRAY<STRING>" },
      primaryKeys: ["id"],
      options: { bucket: "1", "write-only": "true", "file.format": format, "orc.compress.size": "32768" },
      steps: [{ op: "random", seed: 1, commits: 2, rows: 6000, keys: 1e5, columns: { text: { min: 900, max: 1500 } } }],
    });
    const memoryBytes = 3 << 20;
    assert.ok((await (await openTable(fsStore(table))).info()).bytes > 2 * memoryBytes);
    await assertReadAndCompacted(table, [format], { memoryBytes });
  });
}

test("three formats in one bucket, under changed columns", async () => {
  const random = (seed, format) => ({
    op: "random",
    seed,
    rows: 80,
    keys: 120,
    nullRate: 0.2,
    with: { "file.format": format },
  });
  const table = await java.build({
    schema: { id: "STRING NOT NULL", n: "INT", old: "DOUBLE", point: "ROW<x INT, y STRING>" },
    primaryKeys: ["id"],
    options: { bucket: "1", "write-only": "true", "file.format": "orc", "merge-engine": "partial-update" },
    steps: [
      random(1, "orc"),
      random(2, "avro"),
      {
        op: "alter",
        changes: [
          { add: "added", type: "DATE" },
          { retype: "n", type: "BIGINT" },
          { rename: "old", to: "new" },
        ],
      },
      random(3, "parquet"),
      random(4, "orc"),
    ],
  });
  await assertReadAndCompacted(table, ["orc", "avro", "parquet"]);
});

for (const zone of ["Asia/Shanghai", "America/Los_Angeles", "Australia/Lord_Howe", "GMT-03:30"]) {
  test(`ORC timestamps written in ${zone}`, async (t) => {
    const oracle = startOracle({ timeZone: zone });
    t.after(oracle.stop);
    const years = [1850, 1901, 1945, 1969, 1970, 1988, 2015, 2024, 2037, 2065, 2066, 2100, 2400, 9999];
    const days = ["01-01", "03-09", "03-12", "04-03", "07-01", "10-04", "11-02", "11-06", "12-31"];
    const rows = years
      .flatMap((year) => days.map((day) => `${year}-${day}T12:34:56.789012`))
      .map((time, id) => ({ id, local: time, instant: `${time}Z` }));
    for (const legacy of ["true", "false"]) {
      const table = await oracle.build({
        schema: { id: "INT NOT NULL", local: "TIMESTAMP(6)", instant: "TIMESTAMP(6) WITH LOCAL TIME ZONE" },
        primaryKeys: ["id"],
        options: { bucket: "1", "write-only": "true", "file.format": "orc", "orc.timestamp-ltz.legacy.type": legacy },
        steps: [rows, rows.slice(0, 9)].map((rows) => ({ op: "write", rows })),
      });
      await assertReadAndCompacted(table, ["orc"], { oracle });
    }
  });
}

test("what pypaimon writes", async (t) => {
  const cases = [
    ...["zstd", "zlib", "snappy", "lz4", "uncompressed"].map((codec) => ["orc", codec]),
    ...["zstd", "snappy", "deflate", "xz"].map((codec) => ["avro", codec]),
  ];
  const warehouse = scratch();
  const python = (script, ...words) =>
    execFileSync(process.env.LITHIFY_PYTHON, [join(ROOT, "tests/interop", script), ...words], {
      encoding: "utf8",
      maxBuffer: 64 << 20,
    });
  python("write_formats.py", warehouse, ...cases.map((parts) => parts.join("_")));
  const tables = cases.map((parts) => join(warehouse, "db.db", parts.join("_")));
  const read = () =>
    python("peer.py", "read", ...tables)
      .trim()
      .split("\n")
      .map(JSON.parse);
  // Java cannot read the times before 1970 in pyarrow's ORC files.
  const expected = read().map(({ rows }) => rows);
  for (const [index, [format, codec]] of cases.entries()) {
    await t.test(`${format} with ${codec}`, () =>
      assertReadAndCompacted(tables[index], [format], { written: expected[index] }),
    );
  }
  for (const [index, { rows }] of read().entries()) {
    assertSameRows(newest(filesOf(tables[index]), "schema"), rows, expected[index], { message: "pypaimon's read" });
  }
});
