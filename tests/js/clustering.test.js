// Incremental clustering sorts new rows, and leaves the rest alone.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTable, maintain } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { seeded } from "../support/histories.js";
import { sorted } from "../support/rows.js";
import { collect, output, scratch } from "../support/tables.js";
import { append, clockOf, DAY, warehouse } from "../support/warehouses.js";

const POINTS = { schema: "p INT, x INT, y INT" };
const CLUSTERED = { "clustering.incremental": true, "clustering.columns": "x,y" };
const random = seeded(1);
const points = (count, p = 0) =>
  Array.from({ length: count }, () => ({ p, x: random.below(1e6), y: random.below(1e6) }));
const batches = (commits, count, p) => Array.from({ length: commits }, () => points(count, p));
const levelsOf = async (table) =>
  (await table.files()).buckets
    .flatMap(({ files }) => files)
    .map(({ level }) => level)
    .sort();

test("each 1% of new rows rewrites a few percent of the table", async () => {
  const [lake, written] = [warehouse(), batches(5, 20_000)];
  const table = await lake.create("a.points", POINTS, CLUSTERED, ...written);
  await maintain(lake.store);
  assert.deepEqual(await levelsOf(table), [5]);
  const [{ bytes }, shares] = [await table.info(), []];
  for (let round = 0; round < 10; round++) {
    for (const rows of batches(5, 200)) await append(table, written[written.push(rows) - 1]);
    shares.push((await maintain(lake.store)).tables[0].done.bytesRewritten / bytes);
    assert.ok(!(await levelsOf(table)).includes(0));
  }
  assert.ok(shares[0] < 0.02 && shares.reduce((a, b) => a + b) / shares.length < 0.04, `${shares}`);
  assert.deepEqual(sorted(await lake.rows("a.points")), sorted(written.flat()));
});

test("maintain sorts by the table's strategy, with or without levels", async () => {
  for (const [incremental, level] of [
    [true, 5],
    [false, 0],
  ]) {
    const [lake, written] = [warehouse(), batches(6, 100)];
    const options = { ...CLUSTERED, "clustering.incremental": incremental, "clustering.strategy": "order" };
    const table = await lake.create("a.points", POINTS, options, ...written);
    await maintain(lake.store);
    const expected = written.flat().sort((a, b) => a.x - b.x || a.y - b.y);
    assert.deepEqual([await collect(table.rows()), await levelsOf(table)], [expected, [level]]);
  }
});

test("idle partitions are clustered whole, so many in a commit", async (t) => {
  const [clock, lake] = [clockOf(t), warehouse()];
  const options = {
    ...CLUSTERED,
    "clustering.history-partition.idle-to-full-sort": "3 d",
    "clustering.history-partition.limit": 2,
  };
  const bases = [1, 2, 3].map((p) => points(5000, p));
  const table = await lake.create("a.points", { ...POINTS, partitionKeys: ["p"] }, options, bases.flat());
  await table.compact({ strategy: "full" });
  await append(
    table,
    [1, 2, 3].flatMap((p) => points(10, p)),
  );
  for (const [days, commits, levels] of [
    [0, 0, [0, 0, 0, 5, 5, 5]],
    [2, 1, [4, 4, 4, 5, 5, 5]],
    [4, 2, [5, 5, 5]],
  ]) {
    clock.advance(days * DAY);
    const { snapshot } = await table.info();
    await maintain(lake.store);
    assert.deepEqual([(await table.info()).snapshot - snapshot, await levelsOf(table)], [commits, levels]);
  }
});

test("a plan tells how much the files overlap, and how much they will", async () => {
  const folder = scratch();
  const table = await createTable(fsStore(folder), { ...POINTS, options: CLUSTERED });
  for (const rows of batches(64, 500)) await append(table, rows);
  const plan = await table.plan({ execution: { targetFileRows: 500 } });
  assert.match(output("plan", folder), /overlap.*x.*63/s);
  await table.compact({ plan });
  const stored = await collect(table.rows());
  const files = Array.from({ length: 64 }, (_, file) => stored.slice(500 * file, 500 * (file + 1)));
  const [{ overlaps: reached }] = (await table.plan({ strategy: { name: "full", rewriteAll: true } })).tasks;
  for (const [index, { column, before, after }] of plan.tasks[0].overlaps.entries()) {
    const ranges = files.map((rows) => [Math.min, Math.max].map((end) => end(...rows.map((row) => row[column]))));
    const pairs = ranges.flatMap((a) => ranges.filter((b) => a !== b && a[0] <= b[1] && b[0] <= a[1]));
    assert.deepEqual([before, reached[index].before], [63, Math.round(pairs.length / 6.4) / 10]);
    assert.ok(Math.abs(after / reached[index].before - 1) < 0.35, `${after}, not ${reached[index].before}`);
  }
});

test("a plan that is edited to lift unsorted files is refused", async () => {
  const table = await warehouse().create("a.points", POINTS, CLUSTERED, ...batches(6, 10));
  const plan = await table.plan();
  delete plan.tasks[0].order;
  await assert.rejects(table.compact({ plan }), { code: "invalid-input", message: /stay at level 0/ });
});
