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

/** @type {Workload[]} */
export const WORKLOADS = [
  { name: "dedup", scenario: dedup, contenders: ["wasm", "wasm-jobs", "wasm-capped", ...EVERYONE.slice(1)] },
  { name: "aggregate", scenario: read("aggregate"), contenders: EVERYONE },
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
    contenders: EVERYONE,
  },
  {
    name: "lineitem-append",
    scenario: { schema: LINEITEM, options: { "write-only": "true", "file.format": "parquet" }, steps: [] },
    lineitem: { scale: 0.3, commits: 10 },
    contenders: EVERYONE,
  },
  {
    name: "large",
    scenario: {
      ...dedup,
      steps: Array.from({ length: 10 }, (_, seed) => upserts({ seed, commits: 1, rows: 2_000_000, keys: 10_000_000 })),
    },
    contenders: ["wasm", "wasm-capped", ...EVERYONE.slice(1)],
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
  {
    name: "planning",
    scenario: {
      ...dedup,
      schema: { ...dedup.schema, day: "INT NOT NULL" },
      primaryKeys: ["id", "day"],
      partitionKeys: ["day"],
      steps: [
        {
          op: "write",
          rows: Array.from({ length: 1000 }, (_, day) => {
            return { id: day, day, status: "paid", note: `note ${day}`, qty: day, price: day / 4, at: null };
          }),
        },
      ],
    },
    contenders: [],
    copies: 100,
  },
];
