// Plans that are limited to partitions, or to a budget.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { test } from "node:test";
import { createTable, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { assertSameRows } from "../support/rows.js";
import { collect, fixture, fixtureNames, lithify, newest, output } from "../support/tables.js";

const directories = (plan) => plan.tasks.map((task) => task.directory);

/** Each partition gets `files` overlapping files of about `bytes`. */
async function tableOf(partitions, primaryKeys = ["id", "p"]) {
  const definition = { schema: "p STRING, id INT, pad BYTES", primaryKeys, partitionKeys: ["p"] };
  const table = await createTable(memoryStore(), definition);
  for (const [p, [files, bytes]] of Object.entries(partitions)) {
    for (let file = 1; file <= files; file++) {
      await table.commit(await table.write([0, file].map((id) => ({ p, id, pad: randomBytes(bytes / 2) }))));
    }
  }
  return table;
}

test("a plan covers only the partitions that are asked for", async () => {
  const table = await tableOf({ a: [2, 2], "b/c": [2, 2], d: [2, 2] });
  const planned = async (partitions) => directories(await table.plan({ partitions }));
  assert.deepEqual(await planned([{ p: "b/c" }]), ["p=b%2Fc/bucket-0"]);
  assert.deepEqual(await planned([{ p: "d" }, { p: "a" }]), ["p=a/bucket-0", "p=d/bucket-0"]);
  assert.deepEqual(await planned([]), []);
  assert.match((await table.plan({ partitions: [{ p: "x" }] })).notes.join(), /No partition/);
  await assert.rejects(planned([{ id: 1 }]), { code: "invalid-input", message: /not a partition column/ });
});

test("each partition of Java's tables is found by the values that the file list shows", async () => {
  let found = 0;
  for (const name of fixtureNames("basic").filter((name) => name.includes("partition"))) {
    const table = await openTable(fixture(name).inMemory());
    const strategy = { name: "full", rewriteAll: true };
    for (const { partition, directory } of (await table.files()).buckets) {
      const planned = directories(await table.plan({ strategy, partitions: [partition] }));
      const folder = directory.replace(/bucket-\d+$/, "");
      assert.ok(planned.includes(directory) && planned.every((one) => one.startsWith(folder)), directory);
      found++;
    }
  }
  assert.ok(found > 10);
});

test("under a budget, many small files come before a few big ones", async () => {
  const table = await tableOf({ big: [10, 200_000], middle: [10, 20_000], small: [20, 4000] });
  const order = ["small", "middle", "big"].map((p) => `p=${p}/bucket-0`);
  assert.deepEqual(directories(await table.plan({ maxTasks: 3 })), order);
  assert.deepEqual(directories(await table.plan({ maxTasks: 1 })), order.slice(0, 1));
  const plan = await table.plan({ maxBytes: 500_000 });
  assert.deepEqual(directories(plan), order.slice(0, 2));
  assert.match((await table.plan({ maxTasks: 2 })).notes.join(), /later run/);
});

test("a plan's estimates are what the run gives", async () => {
  for (const name of fixtureNames("basic", "append")) {
    const { inMemory, facts } = fixture(name);
    const { before, after } = await (await openTable(inMemory())).plan();
    assert.equal(before.files, facts.stored.files.length, name);
    assert.ok(after.records >= (facts.compacted.totalRecordCount ?? 0) && after.maxSortedRuns <= 1, name);
  }
  const table = await tableOf({ a: [6, 100], b: [2, 100] });
  const plan = await table.plan({ maxTasks: 1 });
  const { filesBefore, filesAfter, sortedRunsBefore, sortedRunsAfter } = plan.tasks[0].estimate;
  assert.deepEqual([filesBefore, filesAfter, sortedRunsBefore, sortedRunsAfter], [6, 1, 6, 1]);
  const { after } = await table.compact({ plan });
  for (const totals of [plan.after, after]) assert.deepEqual([totals.files, totals.maxSortedRuns], [3, 2]);
});

for (const [kind, primaryKeys] of [
  ["with a key", ["id", "p"]],
  ["without a key", []],
]) {
  test(`repeated runs converge in a table ${kind}, also where one bucket exceeds the budget`, async () => {
    const table = await tableOf({ a: [30, 10], b: [6, 10], c: [6, 10] }, primaryKeys);
    const [rows, maxBytes] = [await collect(table.rows()), 15_000];
    let runs = 0;
    for (let plan = await table.plan({ maxBytes }); plan.tasks.length > 0; plan = await table.plan({ maxBytes })) {
      assert.ok(plan.tasks.flatMap((task) => task.rewrites.flat()).reduce((sum, f) => sum + f.bytes, 0) <= maxBytes);
      const { before, after } = await table.compact({ plan, verify: true });
      assert.ok(after.files < before.files);
      runs++;
    }
    assert.deepEqual([runs > 1, (await table.info()).files], [true, 3]);
    const fields = Object.entries({ p: "STRING", id: "INT", pad: "BYTES" }).map(([name, type]) => ({ name, type }));
    assertSameRows({ fields }, await collect(table.rows()), rows);
  });
}

test("budgeted runs leave the rows that Java reads", async () => {
  for (const name of fixtureNames("merge").filter((name) => !name.includes("first-row"))) {
    const { inMemory, expected, expectedCompacted } = fixture(name);
    // A sketch has many encodings; tests/js/fixtures.test.js compares those by their members.
    if (expected !== expectedCompacted || /sketches|bitmaps/.test(name)) continue;
    const store = inMemory();
    const table = await openTable(store);
    await table.compact({ maxBytes: Math.ceil((await table.info()).bytes * 0.6), verify: true });
    assertSameRows(newest(store.files, "schema"), await collect(table.rows()), expected, { message: name });
  }
});

test("among many files, a budget finds the only two neighbours that fit it", async () => {
  const table = await createTable(memoryStore(), { schema: "id INT, pad BYTES" });
  for (let id = 0; id < 150; id++) {
    await table.commit(await table.write({ id, pad: randomBytes(id === 102 || id === 103 ? 1 : 20_000) }));
  }
  const files = (await table.files()).buckets[0].files;
  const { tasks } = await table.plan({ maxBytes: 10_000 });
  const names = (some) => some.map(({ name }) => name);
  assert.deepEqual(names(tasks[0].rewrites.flat()), names(files.slice(102, 104)));
});

test("a plan says when nothing fits its budget", async () => {
  const plan = await (await tableOf({ a: [3, 50_000] })).plan({ maxBytes: 60_000 });
  assert.deepEqual(plan.tasks, []);
  assert.match(plan.notes.join(), /No useful part of the work on p=a\/bucket-0 fits/);
});

test("the command line takes partitions and budgets", () => {
  const { table } = fixture("basic/several-buckets");
  const planned = (...flags) => JSON.parse(output("plan", table, "--json", ...flags));
  assert.equal(planned("--max-tasks", 1).tasks.length, 1);
  assert.equal(planned("--max-bytes", "1").tasks.length, 0);
  assert.deepEqual(planned("--file-size", "1MiB").execution, { targetFileBytes: 1 << 20 });
  for (const flags of [
    ["--partition", "p=1"],
    ["--partition", "p"],
    ["--max-age", "1h"],
  ]) {
    assert.equal(lithify("plan", table, ...flags).status, 2);
  }
});
