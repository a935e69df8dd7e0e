// Conditions on the files that Java writes, with their pages, bloom filters and indexes, match the rows that Java's do.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { seeded } from "../support/histories.js";
import { startOracle } from "../support/oracle.js";
import { quoted, randomCondition } from "../support/predicates.js";
import { parseLines } from "../support/rows.js";
import { collect, filesOf, newest } from "../support/tables.js";
import { SCENARIOS } from "./scenarios.js";

const java = startOracle();
after(java.stop);

const PLAIN = SCENARIOS["every plain type over many pages"];
const INDEXED = "tiny,big,single,double,text,day,time,millis,micros,nanos";
const varied = (options, more) => ({
  ...PLAIN,
  options: { ...PLAIN.options, "parquet.page.row.count.limit": "100", ...options },
  steps: [{ ...PLAIN.steps[0], rows: 500, deleteRate: more?.primaryKeys ? 0 : 0.1 }],
  ...more,
});
const appended = (options) => varied({ bucket: "-1", ...options }, { primaryKeys: [] });
const TABLES = {
  "keys in buckets": varied({ bucket: "3", "file.block-size": "16 kb" }),
  "Parquet's bloom filters": appended({
    "parquet.bloom.filter.enabled": "true",
    "parquet.bloom.filter.max.bytes": "4096",
    "parquet.enable.dictionary": "false",
  }),
  "bloom filter indexes": appended({ "file-index.bloom-filter.columns": INDEXED }),
  "bitmap indexes": appended({ "file-index.bitmap.columns": INDEXED }),
  "older bitmap indexes": appended({ "file-index.bitmap.columns": "text,big", "file-index.bitmap.text.version": "1" }),
  ORC: varied({ "file.format": "orc" }),
  "partitions of doubles and timestamps": SCENARIOS["legacy partition folders"],
};

for (const [name, scenario] of Object.entries(TABLES)) {
  test(name, async () => {
    const folder = await java.build(scenario);
    const [table, { fields }] = [await openTable(fsStore(folder)), newest(filesOf(folder), "schema")];
    const matches = parseLines(await java.text("matches", folder));
    assert.ok(matches.length >= 6 * fields.length);
    for (const { column, test, value, rows } of matches) {
      const { name, type } = fields[column];
      // Java tells the two zeros apart, and SQL does not.
      if (/^(FLOAT|DOUBLE)/.test(type) && Number(value) === 0) continue;
      const isNumber = /INT|FLOAT|DOUBLE/.test(type) && /\d/.test(value);
      const sql = `${quoted(name)} ${test.replace(/least|middle|greatest/, isNumber ? value : "?")}`;
      const params = sql.endsWith("?") ? [type.startsWith("BYTES") ? Buffer.from(value, "base64") : value] : [];
      assert.equal(
        (await collect(table.rows({ where: { sql, params }, columns: ["id"] }))).length,
        Number(rows),
        `${sql}: ${value}`,
      );
    }
    const [all, random] = [await collect(table.rows()), seeded(1)];
    for (let round = 0; round < 40; round++) {
      const where = randomCondition(random, fields, all);
      assert.deepEqual(await collect(table.rows({ where })), all.filter(where.holds), `${where.sql}: ${where.params}`);
    }
  });
}
