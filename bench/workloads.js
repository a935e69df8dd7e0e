// The tables that are compacted, as scenarios of the oracle.

import { readFileSync } from "node:fs";
import { LINEITEM } from "./lineitem.js";

/**
 * @typedef {{ op: string, [field: string]: unknown }} Step
 * @typedef {{ schema: Record<string, string>, primaryKeys?: string[], partitionKeys?: string[], options: Record<string, string>, steps: Step[] }} Scenario
 * @typedef {object} Workload
 * @property {string} name
 * @property {Scenario} scenario
 * @property {string[]} contenders
 * @property {{ scale: number, commits: number }} [lineitem] rows that are written after the scenario's steps
 * @property {{ scale: number, format: string }} [written] rows of that table that are timed as they are written, in place of a compaction
 * @property {number} [mostRepeats]
 * @property {number} [warmUps] compactions that a JVM does before it counts as warm; by default 3
 * @property {number} [copies] how often each file is listed; such a table can only be planned
 */

/** @type {(name: string) => Scenario} */
const read = (name) => JSON.parse(readFileSync(new URL(`${name}.json`, import.meta.url), "utf8"));
const dedup = read("dedup");

/** @type {(changes: object) => Step} */
const upserts = (changes) => ({ ...dedup.steps[0], op: "random", ...changes });

const WIDE_COLUMNS = Array.from({ length: 100 }, (_, index) => `c${index}`);
/** @type {[string, object][]} */
const WIDE_TYPES = [
  ["INT", { min: 1, max: 1000 }],
  ["BIGINT", { min: 1, max: 1e9 }],
  ["DOUBLE", { min: 1, max: 5000 }],
  ["STRING", { min: 4, max: 16 }],
];

/** @type {(commit: number) => Step} */
function tenthOfTheColumns(commit) {
  const hints = WIDE_COLUMNS.map((name, index) => {
    return [name, { ...WIDE_TYPES[index % 4]?.[1], nullRate: Math.floor(index / 10) === commit ? 0 : 1 }];
  });
  return { op: "random", seed: commit, rows: 40_000, keys: 50_000, edgeRate: 0, columns: Object.fromEntries(hints) };
}

const EVERYONE = ["wasm", "wasm-warm", "native", "python", "java", "paimon-rust", "duckdb"];

const WITH_FLOOR = EVERYONE.toSpliced(EVERYONE.indexOf("native") + 1, 0, "floor");
const APPENDED_LINEITEM = { schema: LINEITEM, options: { "write-only": "true", "file.format": "parquet" }, steps: [] };

/**
 * Each column draws from 8,000 values, which Java keeps in a dictionary.
 * @type {(count: number) => Scenario}
 */
function withDictionaries(count) {
  const words = Array.from({ length: 8000 }, (_, index) => `w${(index * 2654435761).toString(36)}`);
  const names = WIDE_COLUMNS.slice(0, count);
  const byName = (/** @type {unknown[]} */ choices) =>
    Object.fromEntries(names.map((name, at) => [name, choices[at % 2]]));
  const columns = byName([{ min: 1, max: 8000 }, { values: words }]);
  return {
    ...dedup,
    schema: { id: "BIGINT NOT NULL", .../** @type {Record<string, string>} */ (byName(["BIGINT", "STRING"])) },
    steps: [upserts({ commits: 5, rows: 80_000, keys: 400_000, columns })],
  };
}

/**
 * A file in each of 1,000 partitions. All but its first seven columns hold numbers.
 * @type {(columns: number) => Scenario}
 */
function partitioned(columns) {
  const extra = (/** @type {unknown} */ value) =>
    Object.fromEntries(WIDE_COLUMNS.slice(0, columns - 7).map((name) => [name, value]));
  const row = (/** @type {number} */ day) => {
    return { id: day, day, status: "paid", note: `note ${day}`, qty: day, price: day / 4, at: null, ...extra(day) };
  };
  return {
    ...dedup,
    schema: { ...dedup.schema, day: "INT NOT NULL", .../** @type {Record<string, string>} */ (extra("INT")) },
    primaryKeys: ["id", "day"],
    partitionKeys: ["day"],
    steps: [{ op: "write", rows: Array.from({ length: 1000 }, (_, day) => row(day)) }],
  };
}

/** @type {Workload[]} */
export const WORKLOADS = [
  { name: "dedup", scenario: dedup, contenders: ["wasm", "wasm-jobs", "wasm-capped", ...WITH_FLOOR.slice(1)] },
  { name: "aggregate", scenario: read("aggregate"), contenders: WITH_FLOOR },
  {
    name: "wide",
    scenario: {
      schema: {
        id: "BIGINT NOT NULL",
        ...Object.fromEntries(WIDE_COLUMNS.map((name, index) => [name, WIDE_TYPES[index % 4]?.[0]])),
      },
      primaryKeys: ["id"],
      options: { ...dedup.options, "merge-engine": "partial-update" },
      steps: Array.from({ length: 10 }, (_, commit) => tenthOfTheColumns(commit)),
    },
    contenders: EVERYONE,
  },
  {
    name: "updates",
    scenario: {
      ...dedup,
      steps: [
        upserts({ commits: 1, rows: 1_000_000, keys: 1e9 }),
        { op: "compact", mode: "full" },
        upserts({ seed: 2, commits: 3, rows: 100, keys: 1e9 }),
        { op: "expire", retain: 1 },
      ],
    },
    contenders: EVERYONE,
  },
  {
    name: "narrow",
    scenario: {
      ...dedup,
      steps: [
        upserts({ commits: 1, rows: 3_000_000, keys: 1e9 }),
        { op: "compact", mode: "full" },
        upserts({ seed: 2, commits: 3, rows: 1000, firstKey: 5e8, keys: 1e6 }),
        { op: "expire", retain: 1 },
      ],
    },
    contenders: EVERYONE,
    warmUps: 1,
  },
  { name: "dictionaries", scenario: withDictionaries(80), contenders: EVERYONE, warmUps: 1 },
  { name: "dictionaries-tenth", scenario: withDictionaries(8), contenders: ["wasm", "native"] },
  {
    name: "commits",
    scenario: { ...dedup, steps: [upserts({ commits: 1000, rows: 10, keys: 5000 })] },
    contenders: EVERYONE,
  },
  {
    name: "appends",
    scenario: {
      schema: dedup.schema,
      options: { "write-only": "true", "file.format": "parquet" },
      steps: [upserts({ commits: 1000, rows: 200 })],
    },
    contenders: EVERYONE,
  },
  {
    name: "strings",
    scenario: {
      ...dedup,
      schema: { ...dedup.schema, id: "STRING NOT NULL" },
      steps: [
        upserts({
          rows: 100_000,
          keys: 500_000,
          columns: { .../** @type {object} */ (dedup.steps[0]?.columns), id: { min: 16, max: 32 } },
        }),
      ],
    },
    contenders: EVERYONE,
  },
  {
    name: "lineitem",
    scenario: { schema: LINEITEM, primaryKeys: ["l_orderkey", "l_linenumber"], options: dedup.options, steps: [] },
    lineitem: { scale: 0.3, commits: 10 },
    contenders: WITH_FLOOR,
  },
  { name: "lineitem-append", scenario: APPENDED_LINEITEM, lineitem: { scale: 0.3, commits: 10 }, contenders: EVERYONE },
  {
    name: "large",
    scenario: {
      ...dedup,
      steps: Array.from({ length: 10 }, (_, seed) => upserts({ seed, commits: 1, rows: 2_000_000, keys: 10_000_000 })),
    },
    contenders: ["wasm", "wasm-capped", "wasm-worker", ...EVERYONE.slice(1), "python-threads"],
    mostRepeats: 1,
    warmUps: 1,
  },
  {
    name: "buckets",
    scenario: { ...dedup, options: { ...dedup.options, bucket: "4" }, steps: [upserts({ rows: 400_000, keys: 2e6 })] },
    contenders: ["wasm", "wasm-jobs", "python", "python-threads"],
  },
  {
    name: "small",
    scenario: { ...dedup, steps: [upserts({ rows: 100, keys: 500 })] },
    contenders: EVERYONE,
    warmUps: 20,
  },
  ...["csv", "arrow"].map((format) => ({
    name: format,
    scenario: APPENDED_LINEITEM,
    written: { scale: 0.3, format },
    contenders: ["wasm-write", "python-write", "duckdb-write"],
  })),
  { name: "planning", scenario: partitioned(7), contenders: ["wasm", "python", "java"], copies: 100 },
  { name: "planning-wide", scenario: partitioned(70), contenders: ["wasm"], copies: 100 },
];
