// Java Paimon reads the append tables that lithify compacted, and carries on with them.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { assertSameRows } from "../support/rows.js";
import { filesOf, fixture, fixtureNames, newest } from "../support/tables.js";

const java = startOracle();
after(java.stop);

const commits = (seed, rows) => ({ op: "random", seed, commits: 3, rows });
const rolling = (options) => ({
  schema: { id: "INT NOT NULL", name: "STRING" },
  options: { "write-only": "true", "target-file-size": "40kb", ...options },
  steps: [commits(1, 900), commits(2, 9000), commits(3, 900), commits(4, 900)],
});

for (const name of fixtureNames("append")) test(name, () => check(fixture(name).copy()));
test("an ordered bucket of big and small files", async () =>
  check(await java.build(rolling({ bucket: "1", "bucket-key": "id" }))));
test("tracked rows in big and small files", async () =>
  check(await java.build(rolling({ "row-tracking.enabled": "true" }))));

async function check(folder) {
  const schema = newest(filesOf(folder), "schema");
  const table = await openTable(fsStore(folder));
  const read = () =>
    java.text("read", folder, ...(schema.options["row-tracking.enabled"] ? ["--system", "row_tracking"] : []));
  const lines = async () => {
    const all = (await read()).split("\n");
    return Number(schema.options.bucket) > 0 ? all : all.sort();
  };
  const rows = await java.text("read", folder);
  for (let round = 0; round < 2; round++) {
    const expected = await lines();
    assert.ok((await table.compact({ verify: true })).committed);
    assert.deepEqual(await lines(), expected);
    if (round > 0) break;
    assertSameRows(schema, await java.text("read", folder), rows);
    assert.deepEqual((await java.json("filters", folder)).wrong, []);
    for (let write = 0; write < 3; write++) await java.write(folder, `${rows.split("\n", 20).join("\n")}\n`);
  }
  const expected = await lines();
  await java.text("compact", folder);
  await java.text("expire", folder, "--retain", 1);
  assert.deepEqual(await lines(), expected);
}
