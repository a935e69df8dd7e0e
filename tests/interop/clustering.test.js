// Incremental clustering has Java's levels and picks, and either side carries on after the other.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { output } from "../support/tables.js";

const java = startOracle();
after(java.stop);

const schema = { p: "INT NOT NULL", x: "INT", y: "BIGINT", name: "STRING" };
const CLUSTERED = { "clustering.incremental": "true", "clustering.columns": "x,y", "write-only": "true" };
const random = (seed, commits, rows) => ({ op: "random", seed, commits, rows, columns: { p: { values: [1, 2] } } });
const linesOf = async (folder) => (await java.text("read", folder)).split("\n").sort();
const byFiles = (picks) => picks.sort((a, b) => a.files[0].localeCompare(b.files[0]));
const picksOf = ({ tasks }) =>
  byFiles(
    tasks.map(({ outputLevel, rewrites }) => ({
      level: outputLevel,
      files: rewrites
        .flat()
        .map(({ name }) => name)
        .sort(),
    })),
  );

test("each pick is Java's, whichever of the two clustered last", async () => {
  const options = { ...CLUSTERED, "deletion-vectors.enabled": "true" };
  const folder = await java.build({ schema, partitionKeys: ["p"], options, steps: [] });
  const table = await openTable(fsStore(folder));
  const levels = new Set();
  for (const [round, rows] of [8000, 1500, 300, 100, 100, 3000, 100, 100].entries()) {
    await java.play(folder, random(round, 5, rows));
    if (round === 3) await java.play(folder, { op: "mark-deleted", seed: 1, rate: 0.1 });
    const expected = await linesOf(folder);
    for (const [strategy, mode] of [
      ["full", "full"],
      ["tiered", "minor"],
    ]) {
      const picks = byFiles(await java.lines("cluster-picks", folder, mode));
      assert.deepEqual(picksOf(await table.plan({ strategy })), picks, `${mode}, round ${round}`);
      for (const { level } of picks) levels.add(level);
    }
    if (round % 3 === 2) await java.play(folder, { op: "cluster", mode: "minor", fileRows: 5000 });
    else await table.compact({ verify: true, execution: { targetFileRows: 5000 } });
    assert.deepEqual(await linesOf(folder), expected);
  }
  assert.ok(levels.size >= 3);
  await table.compact({ strategy: "full" });
  assert.deepEqual(
    [await java.lines("cluster-picks", folder, "full"), (await table.plan({ strategy: "full" })).tasks],
    [[], []],
  );
  assert.deepEqual(
    [(await java.json("filters", folder)).wrong, (await table.validate({ deep: true })).findings],
    [[], []],
  );

  output("alter", folder, "--set", "clustering.columns=y,name");
  const picks = byFiles(await java.lines("cluster-picks", folder, "full"));
  assert.deepEqual([picks.length, picksOf(await table.plan({ strategy: "full" }))], [2, picks]);
});

test("with fixed buckets, Java's writer carries on", async () => {
  const options = { ...CLUSTERED, bucket: "2", "bucket-key": "name", "bucket-append-ordered": "false" };
  const folder = await java.build({ schema, options, steps: [random(1, 6, 1000)] });
  const [table, expected] = [await openTable(fsStore(folder)), await linesOf(folder)];
  await table.compact({ verify: true });
  assert.deepEqual(
    [await linesOf(folder), (await java.lines("files", folder)).map(({ level }) => level)],
    [expected, [5, 5]],
  );
  await java.play(folder, { ...random(2, 6, 100), with: { "write-only": "false" } });
  await table.compact({ strategy: "full", verify: true });
  assert.equal((await linesOf(folder)).length, expected.length + 600);
});
