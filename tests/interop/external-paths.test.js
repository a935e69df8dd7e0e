// Tables whose data files lie outside their folder, beside Java Paimon.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { assertSameRows } from "../support/rows.js";
import { CLI, collect, filesOf, lithify, newest, scratch } from "../support/tables.js";

const java = startOracle();
after(java.stop);

const dataFiles = (folder) => [...filesOf(folder).keys()].filter((path) => path.endsWith(".parquet"));

for (const strategy of ["round-robin", "entropy-inject"]) {
  test(`lithify compacts and expires what Java put at external paths by ${strategy}, and Java carries on`, async () => {
    const outside = [scratch(), scratch()];
    const addresses = outside.map((folder) => `file://${folder}`);
    const folder = await java.build({
      schema: { p: "STRING NOT NULL", id: "INT NOT NULL", name: "STRING" },
      primaryKeys: ["p", "id"],
      partitionKeys: ["p"],
      options: {
        bucket: "2",
        "write-only": "true",
        "data-file.external-paths": addresses.join(),
        "data-file.external-paths.strategy": strategy,
      },
      steps: [{ op: "random", seed: 1, commits: 3, rows: 60, keys: 40, columns: { p: { values: ["a b", "c/d%"] } } }],
    });
    const [expected, before] = [await java.text("read", folder), filesOf(folder)];
    assert.deepEqual(dataFiles(folder), []);
    assert.equal(lithify("compact", folder).status, 3);
    assert.deepEqual(filesOf(folder), before);

    const env = { ...process.env, LITHIFY_EXTERNAL_PATHS: addresses.join() };
    for (const [command, ...flags] of [
      ["compact", "--jobs", "2"],
      ["expire", "--retain", "1"],
      ["validate", "--deep"],
    ]) {
      const { status, stderr } = spawnSync(process.execPath, [CLI, command, folder, ...flags], {
        env,
        encoding: "utf8",
      });
      assert.equal(status, 0, stderr);
    }
    const external = Object.fromEntries(addresses.map((address, at) => [address, fsStore(outside[at])]));
    const table = await openTable({ ...fsStore(folder), external });
    assert.deepEqual([dataFiles(folder).length, outside.flatMap(dataFiles).length], [0, 4]);
    const schema = newest(filesOf(folder), "schema");
    assertSameRows(schema, await collect(table.rows()), expected);
    assertSameRows(schema, await java.text("read", folder), expected);

    await table.commit(await table.write([{ p: "new", id: 1, name: "ours" }]));
    await java.text("compact", folder);
    assertSameRows(schema, await java.text("read", folder), `${expected.trim()}\n{"p":"new","id":1,"name":"ours"}\n`);
  });
}
