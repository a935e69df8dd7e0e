// TPC-H's table of line items, from tpchgen-cli.

import { dirname, join } from "node:path";
import { ROOT } from "../scripts/lib/run.js";
import { output, peer, python } from "./programs.js";

const MONEY = "DECIMAL(15, 2)";
export const LINEITEM = {
  l_orderkey: "BIGINT NOT NULL",
  l_partkey: "BIGINT",
  l_suppkey: "BIGINT",
  l_linenumber: "INT NOT NULL",
  l_quantity: MONEY,
  l_extendedprice: MONEY,
  l_discount: MONEY,
  l_tax: MONEY,
  l_returnflag: "STRING",
  l_linestatus: "STRING",
  l_shipdate: "DATE",
  l_commitdate: "DATE",
  l_receiptdate: "DATE",
  l_shipinstruct: "STRING",
  l_shipmode: "STRING",
  l_comment: "STRING",
};

/** @type {(scale: number, folder: string) => string} */
export function lineitemParquet(scale, folder) {
  const generator = join(dirname(python()), "tpchgen-cli");
  output([generator, "parquet", `--scale-factor=${scale}`, "--tables=lineitem", `--output-dir=${folder}`]);
  return join(folder, "lineitem.parquet");
}

/**
 * All the rows in one file, with the types of the table's columns.
 * @type {(input: { scale: number, format: string }, table: string, folder: string) => string}
 */
export function lineitemFile({ scale, format }, table, folder) {
  const file = join(folder, `lineitem.${format}`);
  peer("convert", table, lineitemParquet(scale, folder), file);
  return file;
}

/**
 * A file of JSON Lines for each commit.
 * @type {(size: { scale: number, commits: number }, folder: string) => string[]}
 */
export function lineitemCommits({ scale, commits }, folder) {
  output([python(), join(ROOT, "bench/lineitem.py"), lineitemParquet(scale, folder), folder, `${commits}`]);
  return Array.from({ length: commits }, (_, part) => join(folder, `${part}.jsonl`));
}
