// lithify's Parquet files against Java's of the same rows and options, as Java, pyarrow and DuckDB see them.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { python } from "../support/python.js";
import { assertSameRows } from "../support/rows.js";
import { copyOf, filesOf, newest } from "../support/tables.js";

const java = startOracle();
after(java.stop);

const SCHEMA = {
  id: "BIGINT NOT NULL",
  flag: "BOOLEAN",
  few: "STRING",
  number: "INT",
  single: "FLOAT",
  double: "DOUBLE",
  narrow: "DECIMAL(9, 2)",
  wide: "DECIMAL(38, 10)",
  text: "STRING",
  raw: "BYTES",
  micros: "TIMESTAMP(6)",
  nanos: "TIMESTAMP(9)",
  tags: "ARRAY<BIGINT>",
};
const RANDOM = {
  op: "random",
  seed: 5,
  commits: 2,
  rows: 1500,
  keys: 100_000,
  nullRate: 0.1,
  edgeRate: 0,
  deleteRate: 0,
  columns: {
    few: { values: ["a", "b", "c"] },
    text: { min: 30, max: 90 },
    // These are ASCII, since a column gets no bounds where signed bytes would sort differently.
    raw: { values: Array.from({ length: 2000 }, (_, index) => btoa((index * 7919).toString(36))) },
  },
};

/** Each side's table after its own full compaction, and its one data file. */
async function compactBoth(options, schema = SCHEMA, steps = [RANDOM]) {
  const keyed = { bucket: "1", "write-only": "true", ...options };
  const javas = await java.build({ schema, primaryKeys: ["id"], options: keyed, steps });
  const ours = copyOf(javas);
  await java.text("compact", javas);
  await (await openTable(fsStore(ours))).compact({ strategy: "full", verify: true });
  const withFile = async (table) => {
    const files = await java.lines("files", table);
    assert.equal(files.length, 1);
    return { table, entry: files[0], file: join(table, "bucket-0", files[0].file) };
  };
  return [await withFile(ours), await withFile(javas)];
}

async function layoutOf({ file }) {
  const chunks = await python("parquet_files.py", "layout", file);
  for (const [name, pages] of Object.entries(await java.json("pages", file))) Object.assign(chunks[name], pages);
  return chunks;
}

const BLOOM = { "parquet.bloom.filter.enabled": "true" };
/** In one batch Java reads its own delta-encoded strings rightly. */
const VERSION_2 = { "parquet.writer.version": "v2", "read.batch-size": "4096" };
const SHORT_PAGES = { "parquet.page.row.count.limit": "500" };

for (const [name, options] of Object.entries({
  "the defaults": {},
  "bloom filters on every column": { ...BLOOM, ...SHORT_PAGES },
  "options for single columns": {
    "parquet.bloom.filter.expected.ndv#text": "3000",
    "parquet.bloom.filter.expected.ndv#number": "100",
    "parquet.bloom.filter.fpp#number": "0.0001",
    "parquet.bloom.filter.enabled#tags.list.element": "true",
    "parquet.bloom.filter.enabled#few": "true",
    "parquet.enable.dictionary#few": "false",
    "parquet.compression#id": "snappy",
    "parquet.compression#text": "gzip",
    "parquet.compression#flag": "none",
  },
  "version 2 pages": { ...VERSION_2, ...BLOOM, ...SHORT_PAGES },
  "version 2 pages without dictionaries": { ...VERSION_2, "parquet.enable.dictionary": "false" },
})) {
  test(name, async () => {
    const [ours, javas] = await compactBoth(options);
    const schema = newest(filesOf(ours.table), "schema");
    assertSameRows(schema, await java.text("read", ours.table), await java.text("read", javas.table));
    assert.deepEqual((await java.json("filters", ours.table)).wrong, []);
    assert.deepEqual(ours.entry.binaryBounds, javas.entry.binaryBounds);
    const rowsOf = ({ file }) => python("parquet_files.py", "rows", file);
    assert.deepEqual(await rowsOf(ours), await rowsOf(javas));

    const [found, expected] = [await layoutOf(ours), await layoutOf(javas)];
    assert.deepEqual(Object.keys(found), Object.keys(expected));
    for (const chunk of Object.keys(expected)) {
      const [own, other] = [found[chunk], expected[chunk]];
      assert.ok(own.bytes <= 1.05 * other.bytes + 100, `${chunk} has ${own.bytes} bytes against ${other.bytes}`);
      // Parquet defines no hash of a boolean, so Java's filter is empty and lithify writes none.
      if (chunk.endsWith("flag")) other.bloom = null;
      // Java goes by the dictionary of a wide decimal. lithify hides that from readers, and gives a filter in its place.
      if (chunk.endsWith("wide") && options["parquet.bloom.filter.enabled"]) other.bloom ??= expected["0 id"].bloom;
      // lithify adds the form without padding to the filter of a wide decimal, so only its size is the same.
      const comparable = ({ bytes: _, bloom, ...rest }) => ({
        chunk,
        bloom: chunk.endsWith("wide") ? bloom?.split(" ")[0] : bloom,
        ...rest,
      });
      assert.deepEqual(comparable(own), comparable(other));
    }
  });
}

test("Java reads delta-encoded strings rightly across its batches", async () => {
  const rows = Array.from({ length: 3000 }, (_, id) => ({ id, name: `a common start ${id}` }));
  const options = { bucket: "1", "parquet.writer.version": "v2", "parquet.enable.dictionary": "false" };
  const folder = await java.build({ schema: { id: "INT NOT NULL", name: "STRING" }, primaryKeys: ["id"], options });
  const table = await openTable(fsStore(folder));
  await table.commit(await table.write(rows));
  assert.deepEqual(await java.lines("read", folder), rows);
});

test("Java and DuckDB skip a row group by its bloom filter", async () => {
  const name = (id) => `name ${2 * id + 1000}`;
  const write = (first) => ({
    op: "write",
    rows: Array.from({ length: 500 }, (_, index) => ({ id: first + 2 * index, name: name(first + 2 * index) })),
  });
  const compact = async (options) =>
    (await compactBoth(options, { id: "INT NOT NULL", name: "STRING" }, [write(0), write(1)]))[0];
  // The absent value lies between the column's bounds, so only a bloom filter can exclude it.
  const values = [name(300), name(300.5)];
  for (const [options, decoded, excluded] of [
    [{}, [1000, 1000], [false, false]],
    [BLOOM, [1000, 0], [false, true]],
  ]) {
    const { table, file } = await compact(options);
    for (const [index, value] of values.entries()) {
      assert.equal(await java.json("rows-decoded", table, "name", value), decoded[index]);
    }
    assert.deepEqual(await python("parquet_files.py", "probe", file, "name", ...values), excluded);
  }
});
