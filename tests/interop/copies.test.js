// Large row groups of an append table are copied undecoded. Java must read, filter and carry on as before.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { python } from "../support/python.js";
import { copyOf, filesOf, wholeBuckets } from "../support/tables.js";

const java = startOracle();
after(java.stop);

const SCHEMA = {
  id: "INT NOT NULL",
  flag: "BOOLEAN",
  tiny: "TINYINT",
  double: "DOUBLE",
  narrow: "DECIMAL(9, 2)",
  wide: "DECIMAL(38, 2)",
  day: "DATE",
  micros: "TIMESTAMP(6)",
  few: "STRING",
  absent: "BIGINT",
  long: "STRING",
};
/** So many rows make a file of about 5 MiB. */
const LARGE = 3500;

function row(id) {
  const day = new Date((id - 5000) * 86_400_000).toISOString().slice(0, 10);
  const values = {
    flag: id % 3 === 0,
    tiny: (id % 200) - 100,
    double: id / 4,
    narrow: `${id - 4000}.25`,
    wide: `${(id % 5) - 2}00000000000000000001.50`,
    day,
    micros: `${day}T01:02:03.000004`,
    few: ["é", "a", "z"][id % 3],
    long: createHash("shake256", { outputLength: 1500 }).update(`${id}`).digest("base64"),
  };
  return { id, ...(id % 11 === 10 ? {} : values) };
}

/** Java writes a file for each number of rows. */
async function build(counts, { options, change = (one) => one } = {}) {
  const ordered = { bucket: "1", "bucket-key": "id", "write-only": "true", "parquet.page.row.count.limit": "500" };
  const folder = await java.build({ schema: SCHEMA, options: { ...ordered, ...options }, steps: [] });
  let next = 0;
  for (const length of counts) {
    await java.write(folder, Array.from({ length }, () => JSON.stringify(change(row(next++)))).join("\n"));
  }
  return folder;
}

/** Compacts, has Java agree, and gives the number of row groups in each new file. */
async function compact(folder, options) {
  const table = await openTable(fsStore(folder));
  const rows = await java.text("read", folder);
  assert.ok((await table.compact({ verify: true, ...options })).committed);
  assert.ok((await java.text("read", folder)) === rows, "Java reads other rows");
  assert.deepEqual((await table.validate({ deep: true })).findings, []);
  const files = (await table.files()).buckets[0].files.map(({ path }) => join(folder, path));
  const layouts = await Promise.all(files.map((file) => python("parquet_files.py", "layout", file)));
  return layouts.map((layout) => Object.keys(layout).filter((chunk) => chunk.endsWith(" id")).length);
}

const built = build([LARGE, 10, 10, LARGE]);
const copy = async () => copyOf(await built);

test("large row groups are copied and small ones joined, and filters match the same rows", async () => {
  const folder = await copy();
  const matches = await java.text("matches", folder);
  assert.deepEqual(await compact(folder), [3]);
  assert.equal(await java.text("matches", folder), matches);
  // The same rows, decoded and encoded, are the model for the statistics.
  const decoded = await copy();
  await (await openTable(fsStore(decoded))).alter({ set: { "file.compression": "snappy" } });
  assert.deepEqual(await compact(decoded), [1]);
  const described = async (table) => {
    const [{ path }] = (await (await openTable(fsStore(table))).files()).buckets[0].files;
    return [
      await python("parquet_files.py", "rows", join(table, path)),
      await java.text("read", table, "--system", "files"),
    ];
  };
  const [[ours, ourEntry], [model, modelEntry]] = [await described(folder), await described(decoded)];
  assert.deepEqual(ours, model);
  for (const part of ["null_value_counts", "min_value_stats", "max_value_stats"]) {
    assert.equal(JSON.parse(ourEntry)[part].replace("double=-0.0", "double=0.0"), JSON.parse(modelEntry)[part]);
  }
  await java.write(folder, JSON.stringify(row(-1)));
  await java.write(folder, JSON.stringify(row(-2)));
  // Now the mean row group is small.
  assert.deepEqual(await compact(folder), [1]);
  await java.text("compact", folder);
  await java.text("expire", folder, "--retain", 1);
  assert.equal((await java.lines("read", folder)).length, 2 * LARGE + 22);
});

test("lithify's own large row groups are copied too", async () => {
  const folder = await build([]);
  const table = await openTable(fsStore(folder));
  for (const first of [0, LARGE, 2 * LARGE]) {
    await table.commit(await table.write(Array.from({ length: LARGE }, (_, index) => row(first + index))));
  }
  const matches = await java.text("matches", folder);
  assert.deepEqual(await compact(folder, { memoryBytes: 48 << 20 }), [3]);
  assert.equal(await java.text("matches", folder), matches);
});

test("from a row group that holds NaN on, a file is decoded", async () => {
  const change = (one) => (one.id === 2 * LARGE - 1 ? { ...one, double: "NaN" } : one);
  const folder = await build([2 * LARGE, 10, 10], { options: { "file.block-size": "6 mb" }, change });
  const matches = await java.text("matches", folder);
  assert.deepEqual(await compact(folder, { execution: { rowGroupBytes: 64 << 20 } }), [2]);
  assert.equal(await java.text("matches", folder), matches);
});

test("files end at the sizes that are asked for", async () => {
  const strategy = wholeBuckets;
  assert.deepEqual(await compact(await copy(), { strategy, execution: { targetFileRows: LARGE } }), [1, 1, 1]);

  assert.deepEqual(await compact(await copy(), { strategy, execution: { targetFileBytes: 4 << 20 } }), [1, 2]);
});

const CHANGES = {
  "another codec": { set: { "file.compression": "snappy" } },
  "no dictionaries": { set: { "parquet.enable.dictionary#few": "false" } },
  "a bloom filter": { set: { "parquet.bloom.filter.enabled#id": "true" } },
  "a file index": { set: { "file-index.bloom-filter.columns": "id" } },
  "pages of version 2": { set: { "parquet.writer.version": "v2" } },
  "a narrower type": { retype: ["long VARCHAR(5)"] },
  "a column that is dropped and added again": { drop: ["long"], add: ["long STRING"] },
};
for (const [name, changes] of Object.entries(CHANGES)) {
  test(`nothing is copied under ${name}`, async () => {
    const folder = await copy();
    await (await openTable(fsStore(folder))).alter(changes);
    assert.deepEqual(await compact(folder), [1]);
  });
}

test("nothing is copied past a deletion vector", async () => {
  const marked = await java.build({
    schema: SCHEMA,
    options: { "deletion-vectors.enabled": "true", "write-only": "true" },
    steps: [0, LARGE].map((first) => ({
      op: "write",
      rows: Array.from({ length: LARGE }, (_, at) => row(first + at)),
    })),
  });
  await java.play(marked, { op: "mark-deleted", seed: 1, rate: 0.01 });
  assert.deepEqual(await compact(marked), [1]);
});

test("a damaged page is not copied", async () => {
  const folder = await copy();
  const table = await openTable(fsStore(folder));
  const { path } = (await table.files()).buckets[0].files.at(-1);
  const bytes = readFileSync(join(folder, path));
  bytes[bytes.length >> 1] ^= 1;
  writeFileSync(join(folder, path), bytes);
  const before = [...filesOf(folder).keys()];
  await assert.rejects(table.compact(), { code: "corrupt", file: path, message: /"long".*checksum/ });
  assert.deepEqual([...filesOf(folder).keys()], before);
});
