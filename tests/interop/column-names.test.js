// Files whose columns are spelled otherwise than the table's, as after a migration from Hive.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { assertSameRows } from "../support/rows.js";
import { collect, filesOf, newest } from "../support/tables.js";

const java = startOracle();
after(java.stop);

// Java cannot read a list in Parquet whose own name differs in case.
const MIXED_CASE = { userId: "INT", Größe: "ROW<Inner INT, tags ARRAY<ROW<Name STRING>>>", plain: "STRING" };
const NO_NAMES_IN_MANIFESTS = { "metadata.stats-dense-store": "false" };

/** Java writes the files, and then the names in their schema are changed. */
async function renamed(schema, format, rename) {
  const folder = await java.build({
    schema,
    options: { "write-only": "true", "file.format": format, "compaction.min.file-num": "2", ...NO_NAMES_IN_MANIFESTS },
    steps: [{ op: "random", seed: 1, commits: 2, rows: 20 }],
  });
  const file = join(folder, "schema/schema-0");
  const stored = JSON.parse(readFileSync(file, "utf8"), (key, value) => (key === "name" ? rename(value) : value));
  writeFileSync(file, JSON.stringify(stored));
  await java.play(folder, { op: "alter", changes: [{ set: "case-sensitive", value: "false" }] });
  return folder;
}

async function assertReadAndCompacted(folder, column) {
  const [table, schema] = [await openTable(fsStore(folder)), newest(filesOf(folder), "schema")];
  const expected = await java.text("read", folder);
  assertSameRows(schema, await collect(table.rows()), expected);
  const { findings } = await table.validate({ deep: true });
  assert.ok((await table.compact({ strategy: "binpack", verify: true })).committed);
  assertSameRows(schema, await java.text("read", folder), expected);
  return { findings, hasValues: (await java.lines("read", folder)).every((row) => row[column] !== null) };
}

for (const format of ["parquet", "orc"]) {
  test(`case-sensitive=false finds columns and nested fields in ${format}`, async () => {
    const folder = await renamed(MIXED_CASE, format, (name) => name.toLowerCase());
    assert.deepEqual(await assertReadAndCompacted(folder, "userid"), { findings: [], hasValues: true });
  });

  test(`a name that two columns in ${format} could mean is refused`, async () => {
    const folder = await renamed({ id: "INT", ID: "INT" }, format, (name) => (name === "ID" ? "other" : name));
    const table = await openTable(fsStore(folder));
    await assert.rejects(table.compact({ strategy: "binpack" }), { code: "unsupported", message: /"id" or "ID"/ });
  });
}

test("Avro's names are exact whatever the option says, as in Java", async () => {
  const folder = await renamed({ userId: "INT", plain: "STRING" }, "avro", (name) => name.toLowerCase());
  assert.equal((await assertReadAndCompacted(folder, "userid")).hasValues, false);
});
