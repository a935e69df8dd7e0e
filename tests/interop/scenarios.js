// Tables that Java builds for each run, for what the fixtures are too small or too plain to show.

import assert from "node:assert/strict";

const PLAIN_TYPES = {
  flag: "BOOLEAN",
  tiny: "TINYINT",
  big: "BIGINT",
  single: "FLOAT",
  double: "DOUBLE",
  narrow: "DECIMAL(9, 2)",
  medium: "DECIMAL(18, 0)",
  wide: "DECIMAL(38, 10)",
  text: "STRING",
  raw: "BYTES",
  day: "DATE",
  time: "TIME(3)",
  millis: "TIMESTAMP(3)",
  micros: "TIMESTAMP(6) WITH LOCAL TIME ZONE",
  nanos: "TIMESTAMP(9)",
};
const FINITE = { single: { max: 1000 }, double: { max: 1000 } };

function table(schema, options, random, rest = {}) {
  return {
    schema: { id: "BIGINT NOT NULL", ...schema },
    primaryKeys: ["id"],
    options: { bucket: "1", "write-only": "true", ...options },
    steps: [{ op: "random", seed: 7, commits: 3, rows: 200, nullRate: 0.1, deleteRate: 0.1, ...random }],
    ...rest,
  };
}

function partitionedBy(types, options, values) {
  const schema = Object.fromEntries(Object.entries(types).map(([name, type]) => [name, `${type} NOT NULL`]));
  const columns = Object.fromEntries(Object.keys(types).map((name) => [name, { values: values[name] }]));
  const keys = { partitionKeys: Object.keys(types), primaryKeys: [...Object.keys(types), "id"] };
  return table({ ...schema, v: "INT" }, options, { rows: 30, columns }, keys);
}

const ODD_PARTITIONS = [
  { d: "DOUBLE", ts: "TIMESTAMP(6)" },
  { d: [1e10, 0.00025, -0.5], ts: ["1969-12-31T23:59:59.000010", "2026-01-02T03:04:00"] },
];
const YEARS = ["0001-01-01T00:00:00.000000001", "1969-12-31T23:59:59.999999999", "9999-12-31T23:59:59.999999999"];

export const SCENARIOS = {
  "every plain type over many pages": table(
    PLAIN_TYPES,
    { "parquet.page.row.count.limit": "1000" },
    { rows: 2500, columns: FINITE },
  ),
  "every plain type inside lists, maps and rows": table(
    {
      list: `ARRAY<ROW<${Object.entries(PLAIN_TYPES).map(([name, type]) => `c_${name} ${type}`)}>>`,
      map: "MAP<DATE NOT NULL, MAP<STRING NOT NULL, ARRAY<DECIMAL(25, 3)>>>",
      required: "ROW<a ARRAY<INT NOT NULL> NOT NULL, b INT NOT NULL> NOT NULL",
    },
    { "parquet.page.row.count.limit": "500" },
    { rows: 1500 },
  ),
  "writer version 2": table(PLAIN_TYPES, { "parquet.writer.version": "v2" }, { rows: 1500, columns: FINITE }),
  "nanosecond timestamps from year 1 to 9999": table(
    { at: "TIMESTAMP(9)" },
    {},
    { columns: { at: { values: YEARS } } },
  ),
  "lz4 pages larger than Hadoop's buffer": table(
    { text: "STRING" },
    { "file.compression": "lz4" },
    { rows: 1500, edgeRate: 0, columns: { text: { min: 400, max: 600 } } },
  ),
  "statistics for the first columns only, in thin mode": table(
    PLAIN_TYPES,
    { "metadata.stats-keep-first-n-columns": "9", "data-file.thin-mode": "true", "fields.tiny.stats-mode": "counts" },
    { columns: FINITE },
  ),
  "statistics and codec by level": table(
    { text: "STRING", raw: "BYTES" },
    { "metadata.stats-mode.per.level": "0:none,5:truncate(2)", "file.compression.per.level": "5:gzip" },
    {},
  ),
  "legacy partition folders": partitionedBy(ODD_PARTITIONS[0], {}, ODD_PARTITIONS[1]),
  "cast partition folders": partitionedBy(ODD_PARTITIONS[0], { "partition.legacy-name": "false" }, ODD_PARTITIONS[1]),
  "a data folder and a file prefix": table(
    { v: "INT" },
    { "data-file.path-directory": "data", "data-file.prefix": "data-x-", "file.suffix.include.compression": "true" },
    {},
  ),
  "output rolls at the target size, in row groups": table(
    { text: "STRING", n: "INT" },
    { "target-file-size": "100 kb", "file.block-size": "40 kb" },
    { rows: 12_000, keys: 30_000 },
    {
      expect({ files, filters, info }) {
        assert.ok(files.length >= 3 && filters.filtersThatSkipFiles > 0);
        assert.ok(
          info.bytes > (files.length - 1) * 90 * 1024 && info.bytes < files.length * 125 * 1024,
          `${info.bytes}`,
        );
      },
    },
  ),
};
