// `node bench/clustering.js`: how many files a range query opens after lithify's clustering, and after Java's z-order.

import assert from "node:assert/strict";
import { cpSync, mkdtempSync, openAsBlob, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createTable, openTable } from "lithify";
import { parquet } from "lithify/parquet";
import { fsStore } from "lithify/stores/fs";

import { LINEITEM, lineitemParquet } from "./lineitem.js";
import { ORACLE, output } from "./programs.js";

const [ROWS, FILES, QUERIES] = [400_000, 256, 25];
const SHARE_OF_A_QUERY = 0.01;

let state = 1;
/** The same numbers from 0 to 1 in every run. */
const random = () => {
  state = (state * 48_271) % 2_147_483_647;
  return state / 2_147_483_647;
};
/** @param {() => import("lithify").Row} row */
const rowsOf = (row) => Array.from({ length: ROWS }, row);

const scratch = mkdtempSync(join(tmpdir(), "lithify-bench-"));
try {
  console.log(
    `Of ${FILES} files, those that a query for ${100 * SHARE_OF_A_QUERY}% of the rows opens; the mean of ${QUERIES}.`,
  );
  const skewed = () => ({
    account: Math.floor(1e12 * random() ** 8),
    amount: Math.floor(1000 / random() ** 1.5),
  });
  await compare("skewed", "account BIGINT, amount BIGINT", ["account", "amount"], rowsOf(skewed));
  const visit = () => ({
    url: `https://shop.example/products/${Math.floor(1e7 * random() ** 3)}`,
    user: Math.floor(1e6 * random()),
  });
  await compare("urls", "url STRING, user INT", ["url", "user"], rowsOf(visit));
  const schema = Object.entries(LINEITEM).map((column) => column.join(" "));
  const items = await openAsBlob(lineitemParquet(0.1, scratch));
  await compare("lineitem", schema.join(), ["l_shipdate", "l_partkey", "l_extendedprice"], items);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}

/**
 * @param {string} name
 * @param {string} schema
 * @param {string[]} columns
 * @param {import("lithify").Row[] | Blob} input
 */
async function compare(name, schema, columns, input) {
  const [ours, javas, step] = [join(scratch, name), join(scratch, `${name}-java`), join(scratch, "step.json")];
  // By default statistics keep 16 characters, which would tell no two of these URLs apart.
  const options = {
    "clustering.incremental": true,
    "clustering.columns": columns.join(),
    "metadata.stats-mode": "full",
  };
  const table = await createTable(fsStore(ours), { schema, options });
  await table.commit(await table.write(input, { parquet }));
  cpSync(ours, javas, { recursive: true });

  const fileRows = Math.ceil((await table.info()).records / FILES);
  writeFileSync(step, JSON.stringify({ op: "cluster", fileRows }));
  output([ORACLE, "play", javas, step]);
  const plan = await table.plan({ strategy: "full", execution: { targetFileRows: fileRows } });
  await table.compact({ plan });
  const [reached] = (await table.plan({ strategy: { name: "cluster", columns } })).tasks;

  for (const [index, column] of columns.entries()) {
    const ranges = await rangesOf(table, column);
    const [lithify, java] = [await opened(ours, column, ranges), await opened(javas, column, ranges)];
    assert.deepEqual(lithify.rows, java.rows);
    const overlap = `overlap: planned ${plan.tasks[0]?.overlaps?.[index]?.after}, reached ${reached?.overlaps?.[index]?.before}`;
    console.log(`${name}, ${column}: lithify ${lithify.files.toFixed(1)}, Java ${java.files.toFixed(1)} (${overlap})`);
  }
}

/**
 * @param {import("lithify").Table} table
 * @param {string} column
 * @returns {Promise<import("lithify").Literal[][]>} the ends of ranges that are spread evenly over the rows
 */
async function rangesOf(table, column) {
  /** @type {(string | number | bigint)[]} */
  const values = [];
  for await (const row of table.rows({ columns: [column] }))
    values.push(/** @type {string | number | bigint} */ (row[column]));
  const rank = (/** @type {string | number | bigint} */ value) => (Number.isNaN(Number(value)) ? value : Number(value));
  values.sort((a, b) => Number(rank(a) > rank(b)) - Number(rank(a) < rank(b)));
  return Array.from({ length: QUERIES }, (_, query) =>
    [0, SHARE_OF_A_QUERY].map((end) => values[Math.floor(values.length * ((query + 0.3) / QUERIES + end))] ?? null),
  );
}

/**
 * One reader serves both tables, since any skips files by the same statistics.
 * @param {string} folder
 * @param {string} column
 * @param {import("lithify").Literal[][]} ranges
 */
async function opened(folder, column, ranges) {
  const [store, paths] = [fsStore(folder), new Set()];
  const table = await openTable({
    ...store,
    get(path, range) {
      if (path.endsWith(".parquet")) paths.add(path);
      return store.get(path, range);
    },
  });
  let [files, rows] = [0, 0];
  for (const params of ranges) {
    paths.clear();
    for await (const _ of table.rows({ columns: [column], where: { sql: `"${column}" BETWEEN ? AND ?`, params } }))
      rows++;
    files += paths.size;
  }
  return { files: files / ranges.length, rows };
}
