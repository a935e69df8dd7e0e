// Changes of type, bitmaps and defaults, judged by Java.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { assertSameRows, parseLines } from "../support/rows.js";
import { collect, filesOf, fixture, newest, scratch } from "../support/tables.js";

const java = startOracle();
after(java.stop);

const NUMBERS = ["TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(7, 2)", "DECIMAL(30, 12)"];
const LTZ = "TIMESTAMP(6) WITH LOCAL TIME ZONE";
const finite = { values: [0.1, -2.5, 1e10, 12345.678, -0.00025, 1e-7, 300, 0.005] };

/** The old type, hints for its values, and the new types. */
const CASTS = [
  ["BOOLEAN", {}, ["INT", "BIGINT", "STRING", "CHAR(6)"]],
  ["TINYINT", {}, [...NUMBERS, "BOOLEAN", "STRING"]],
  ["BIGINT", {}, [...NUMBERS, "BOOLEAN", "STRING", "VARCHAR(3)"]],
  ["INT", {}, ["TIMESTAMP(3)", LTZ, "FLOAT"]],
  ["FLOAT", {}, ["TINYINT", "INT", "BIGINT", "DOUBLE"]],
  ["DOUBLE", {}, ["SMALLINT", "INT", "BIGINT", "FLOAT"]],
  ["DOUBLE", finite, ["DECIMAL(7, 2)", "DECIMAL(30, 12)", "STRING"]],
  ["FLOAT", finite, ["DECIMAL(7, 2)", "DECIMAL(30, 12)", "STRING"]],
  ["DECIMAL(12, 3)", {}, [...NUMBERS, "STRING"]],
  ["DECIMAL(38, 14)", {}, [...NUMBERS, "STRING"]],
  ["STRING", {}, ["VARCHAR(2)", "CHAR(5)", "BYTES", "BINARY(4)", "VARBINARY(2)"]],
  ["STRING", { values: ["1", "-12", "+7.9", "0"] }, NUMBERS],
  ["STRING", { values: ["yes", "F", "1"] }, ["BOOLEAN"]],
  ["STRING", { values: ["2026-03-04", "1969-12-31"] }, ["DATE", "TIMESTAMP(3)"]],
  [
    "STRING",
    { values: ["2026-03-04 05:06:07.123456", "1969-12-31 23:59:59.5"] },
    ["TIMESTAMP(3)", "TIMESTAMP(9)", LTZ],
  ],
  ["STRING", { values: ["05:06:07", "23:59:59.125"] }, ["TIME(3)"]],
  ["BYTES", {}, ["BINARY(6)", "VARBINARY(3)"]],
  ["DATE", {}, ["TIMESTAMP(3)", LTZ, "STRING"]],
  ["TIME(3)", {}, ["TIMESTAMP(3)", "STRING"]],
  ["TIMESTAMP(3)", {}, ["TIMESTAMP(0)", "TIMESTAMP(9)", LTZ]],
  ["TIMESTAMP(9)", {}, ["TIMESTAMP(1)", "TIMESTAMP(3)", "TIMESTAMP(5)", "DATE", "TIME(3)", "BIGINT", "INT", "STRING"]],
  [LTZ, {}, ["TIMESTAMP(3)", "DATE", "TIME(3)", "BIGINT", "STRING"]],
];

for (const [index, [from, hints, targets]] of CASTS.entries()) {
  test(`${index}: ${from} becomes ${targets.join(", ")}`, async () => {
    const names = targets.map((_, at) => `c${at}`);
    const each = (value) => Object.fromEntries(names.map((name) => [name, value]));
    const changes = targets.flatMap((type, at) => (type === from ? [] : [{ retype: names[at], type }]));
    const folder = await java.build({
      schema: { id: "INT NOT NULL", ...each(from) },
      primaryKeys: ["id"],
      options: { bucket: "1", "write-only": "true" },
      steps: [
        { op: "random", seed: index, commits: 2, rows: 150, nullRate: 0.05, edgeRate: 0.2, columns: each(hints) },
        { op: "alter", changes },
      ],
    });
    const [schema, expected, table] = [
      newest(filesOf(folder), "schema"),
      await java.text("read", folder),
      await openTable(fsStore(folder)),
    ];
    assertSameRows(schema, await collect(table.rows()), expected);
    await table.compact({ verify: true });
    assertSameRows(schema, await java.text("read", folder), expected, { message: "after compaction" });
  });
}

for (const name of ["merge/aggregate-bitmaps", "merge/aggregate-sketches"]) {
  test(`Java's libraries read the same from ${name} after lithify compacts it`, async () => {
    const folder = fixture(name).copy();
    const { options } = newest(filesOf(folder), "schema");
    const described = async (text) => {
      const values = parseLines(text).flatMap((row) =>
        Object.entries(row).map(([column, bytes]) => ({
          function: options[`fields.${column}.aggregate-function`],
          bytes,
        })),
      );
      const file = join(scratch(), "values.jsonl");
      writeFileSync(
        file,
        values.map((value) => (value.function && value.bytes ? `${JSON.stringify(value)}\n` : "")).join(""),
      );
      return java.lines("sketches", file);
    };
    await (await openTable(fsStore(folder))).compact();
    const expected = await described(fixture(name).expected);
    assert.ok(expected.length > 5);
    assert.deepEqual(await described(await java.text("read", folder)), expected);
  });
}

test("defaults, rowkind.field and ignore-update-before act on a write as in Java", async () => {
  const rows = [
    { id: 1, op: "+I", n: null, word: null },
    { id: 2, op: "+I", n: 2, word: "two" },
    { id: 2, op: "-D", n: null, word: null },
    { id: 3, op: "+U", n: 3, word: null },
    { id: 3, op: "-U", n: 3, word: null },
  ];
  const create = async () => {
    const options = { bucket: "1", "write-only": "true", "rowkind.field": "op", "ignore-update-before": "true" };
    const folder = await java.build({
      schema: { id: "INT", op: "STRING", n: "INT", word: "STRING" },
      primaryKeys: ["id"],
      options,
    });
    const schema = JSON.parse(readFileSync(join(folder, "schema/schema-0")));
    Object.assign(schema.fields[2], { defaultValue: "7" });
    Object.assign(schema.fields[3], { defaultValue: "'none'" });
    writeFileSync(join(folder, "schema/schema-0"), JSON.stringify(schema));
    return folder;
  };
  const [javas, ours] = [await create(), await create()];
  await java.play(javas, { op: "write", rows });
  const table = await openTable(fsStore(ours));
  await table.commit(await table.write(rows));
  assert.match(await java.text("read", javas), /"n":7,"word":"none"/);
  assert.equal(await java.text("read", ours), await java.text("read", javas));
});
