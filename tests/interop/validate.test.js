// Kinds of table that Java writes and lithify does not: none is called damaged, and each can be expired.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";

const java = startOracle();
after(java.stop);

const columns = { p: { values: ["a", "b", "c"], nullRate: 0 } };
const commits = (seed) => ({ op: "random", seed, commits: 3, rows: 30, keys: 40, deleteRate: 0.1, columns });
const steps = [commits(1), { op: "compact", mode: "full" }, commits(2)];

async function assertSoundAndExpires(folder) {
  const [table, rows] = [await openTable(fsStore(folder)), await java.text("read", folder)];
  assert.deepEqual((await table.validate({ deep: true })).findings, []);
  assert.ok((await table.expire({ retain: 1 })).snapshots > 0);
  assert.deepEqual((await java.text("read", folder)).split("\n").sort(), rows.split("\n").sort());
  return table;
}

test("a table that is clustered by other columns than its key", async () => {
  const folder = await java.build({
    schema: { id: "INT NOT NULL", p: "STRING", n: "BIGINT" },
    primaryKeys: ["id"],
    options: {
      bucket: "1",
      "pk-clustering-override": "true",
      "clustering.columns": "p,n",
      "deletion-vectors.enabled": "true",
    },
    steps,
  });
  const table = await assertSoundAndExpires(folder);
  assert.ok((await table.info()).files > 0);
  await assert.rejects(table.compact(), { code: "unsupported", message: /pk-clustering-override/ });
});

test("a table whose keys Java moves between partitions", async () => {
  const folder = await java.build({
    schema: { id: "INT NOT NULL", p: "STRING", n: "BIGINT" },
    primaryKeys: ["id"],
    partitionKeys: ["p"],
    options: { bucket: "-1", "dynamic-bucket.target-row-num": "8" },
    steps,
  });
  await assertSoundAndExpires(folder);
});
