// ORC trims CHAR values and cuts CHAR and VARCHAR ones to their length, while Java lists and hashes them as given.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { assertSameRows } from "../support/rows.js";
import { collect, filesOf, newest } from "../support/tables.js";

const java = startOracle();
after(java.stop);

const ORC = { bucket: "1", "write-only": "true", "file.format": "orc" };

/** Each commit is a list of keys. */
function keyedBy(type, commits, options) {
  return {
    schema: { k: `${type} NOT NULL`, v: "INT" },
    primaryKeys: ["k"],
    options: { ...ORC, ...options },
    steps: commits.map((keys, v) => ({ op: "write", rows: keys.map((k) => ({ k, v })) })),
  };
}

async function open(scenario) {
  const folder = await java.build(scenario);
  const [table, schema] = [await openTable(fsStore(folder)), newest(filesOf(folder), "schema")];
  const expected = await java.text("read", folder);
  const assertAsAtFirst = async () => {
    assertSameRows(schema, await collect(table.rows()), expected, { message: "lithify's read" });
    assertSameRows(schema, await java.text("read", folder), expected, { message: "Java's read" });
    const { ok, findings } = await table.validate({ deep: true });
    assert.ok(ok, JSON.stringify(findings));
  };
  await assertAsAtFirst();
  return { folder, table, assertAsAtFirst };
}

async function assertRefused(folder, operation) {
  const before = [...filesOf(folder).keys()].sort();
  await assert.rejects(operation, { code: "unsupported", message: /ORC/ });
  assert.deepEqual([...filesOf(folder).keys()].sort(), before);
}

const PADDED = [["ab  ", "cd  ", "ef  ", "gh  ", "wxyz"], ["cd  "], ["ab  ", "gh  "]];
const LONG = [["abcdef", "défghi", "x"], ["défghi"], ["abcdef", "xyzzy"]];
const VALUES = { c: "CHAR(3)", s: "VARCHAR(3)", inner: "ROW<c CHAR(3), all ARRAY<VARCHAR(2)>>" };
const valueRow = (id, text) => ({ id, c: text, s: text, inner: { c: text, all: [text] } });

for (const [name, scenario] of Object.entries({
  "padded keys in fixed buckets": keyedBy("CHAR(4)", PADDED, { bucket: "3" }),
  "padded keys in dynamic buckets": keyedBy("CHAR(4)", PADDED, { bucket: "-1" }),
  "cut keys": keyedBy("VARCHAR(3)", LONG, { bucket: "2" }),
  "cut CHAR keys": keyedBy("CHAR(3)", LONG),
  "trimmed and cut values, partitions and bucket keys": {
    schema: { id: "INT", ...VALUES },
    partitionKeys: ["c"],
    options: { ...ORC, bucket: "2", "bucket-key": "s", "compaction.min.file-num": "2" },
    steps: [0, 1, 2].map(() => ({
      op: "write",
      rows: ["a  ", "zzzzz", "é😀漢字", "a  b"].map((text, id) => valueRow(id, text)),
    })),
  },
})) {
  test(`${name} are read and compacted as in Java`, async () => {
    const { table, assertAsAtFirst } = await open(scenario);
    const strategy = scenario.primaryKeys ? "full" : "binpack";
    assert.ok((await table.compact({ strategy, verify: true })).committed);
    await assertAsAtFirst();
  });
}

for (const [name, scenario] of Object.entries({
  "in one file": keyedBy("VARCHAR(3)", [
    ["abc1", "abc2", "abd", "b"],
    ["abc2", "b"],
  ]),
  "in files that Java does not merge": keyedBy("CHAR(4)", [["aa", "ab"], ["ab  ", "cd"], ["aa"], ["cd"]]),
})) {
  test(`keys that became equal ${name} are read as in Java, and not compacted`, async () => {
    const { folder, table } = await open(scenario);
    await assertRefused(folder, () => table.compact({ strategy: "full" }));
  });
}

test("a compaction that would part a key from its older record is refused", async () => {
  const filler = Array.from({ length: 3000 }, (_, n) => `b${((n * 7919) % 46_656).toString(36)}`);
  const scenario = keyedBy("CHAR(4)", [["ab  ", ...filler], ["ab  "], ["ab  "]]);
  scenario.steps.splice(1, 0, { op: "compact" });
  const { folder, table, assertAsAtFirst } = await open(scenario);
  await assertRefused(folder, () => table.compact({ strategy: { name: "tiered", maxSortedRuns: 2 } }));
  assert.ok((await table.compact({ strategy: "full" })).committed);
  await assertAsAtFirst();
});

test("a write takes no key that Java would read twice", async () => {
  const { folder, table } = await open(keyedBy("CHAR(4)", [["ab  ", "cd  "]]));
  for (const k of ["ab  ", "zz ", "ab"]) await assertRefused(folder, () => table.write([{ k, v: 9 }]));
  await table.commit(await table.write(["cd", "wxyz"].map((k) => ({ k, v: 9 }))));
  assert.deepEqual(await java.lines("read", folder), [
    { k: "ab", v: 0 },
    { k: "cd", v: 9 },
    { k: "wxyz", v: 9 },
  ]);
});

test("nor one that a compaction has stored trimmed in the bucket of its padded form", async () => {
  const { folder, table } = await open(keyedBy("CHAR(4)", [PADDED[0], PADDED[0]], { bucket: "4" }));
  assert.ok((await table.compact({ strategy: "full" })).committed);
  const trimmed = (await java.lines("read", folder)).map(({ k }) => ({ k, v: 9 }));
  await assertRefused(folder, () => table.write(trimmed));
  await table.commit(await table.write(["abcd", "cdef", "wxyz"].map((k) => ({ k, v: 9 }))));
  assert.equal((await java.lines("read", folder)).length, trimmed.length + 2);
});
