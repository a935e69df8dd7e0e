// Strategies' options, `deletes`, `recent`, and planners that users write.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTable, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { columnList, FUNCTIONS, randomRows, randomTable, seeded, seeds } from "../support/histories.js";
import { modelled } from "../support/model.js";
import { assertSameRows } from "../support/rows.js";
import { collect, fixture, newest } from "../support/tables.js";

const HOUR = 3_600_000;
const range = (from, to, rest) => Array.from({ length: to - from }, (_, index) => ({ id: from + index, ...rest }));
const inputsOf = (task) => [...task.rewrites.flat(), ...task.moves];

async function tableOf(definition) {
  const table = await createTable(memoryStore(), { schema: "id INT, n INT", ...definition });
  return { table, commit: async (rows) => table.commit(await table.write(rows)) };
}

test("options that make no sense are refused by name", async () => {
  const [keyed, append] = await Promise.all(
    ["basic/deletes", "append/unaware"].map((name) => openTable(fixture(name).inMemory())),
  );
  for (const [table, strategy, message] of [
    [keyed, { name: "full", minSortedRuns: 0 }, /minSortedRuns/],
    [keyed, { name: "full", targetRows: 5 }, /targetRows/],
    [keyed, { name: "tiered", maxSortedRuns: 0 }, /maxSortedRuns/],
    [keyed, { name: "recent", maxAgeMillis: 0 }, /maxAgeMillis/],
    [keyed, { name: "deletes", deletedShare: 1.5 }, /deletedShare/],
    [keyed, { name: "deletes", deletedShare: Number.NaN }, /NaN/],
    [append, { name: "binpack", targetRows: 0 }, /above 0/],
    [append, { name: "binpack", targetRows: 1, targetBytes: 1 }, /not both/],
  ]) {
    await assert.rejects(table.plan({ strategy }), { code: "invalid-input", message });
  }
  await assert.rejects(keyed.plan({ execution: { batchRows: 0 } }), { code: "invalid-input" });
});

test("a strategy's options win over the table's, which are their defaults", async () => {
  const options = { "num-sorted-run.compaction-trigger": 3 };
  const { table, commit } = await tableOf({ primaryKeys: ["id"], options });
  for (let n = 0; n < 3; n++) await commit(range(0, 10, { n }));
  const tasks = async (strategy) => (await table.plan({ strategy })).tasks.length;
  assert.equal(await tasks("tiered"), 1);
  assert.equal(await tasks({ name: "tiered", maxSortedRuns: 4 }), 0);
  assert.equal(await tasks({ name: "full", minSortedRuns: 4 }), 0);
  await table.compact({ strategy: { name: "full", minSortedRuns: 3 } });
  assert.equal(await tasks("full"), 0);
  assert.equal(await tasks({ name: "full", rewriteAll: true }), 1);
});

test("execution options travel in the plan", async () => {
  const { table, commit } = await tableOf({ primaryKeys: ["id"] });
  for (let n = 0; n < 2; n++) await commit(range(0, 250, { n }));
  const plan = JSON.parse(JSON.stringify(await table.plan({ execution: { targetFileRows: 100, batchRows: 7 } })));
  await table.compact({ plan, verify: true });
  assert.deepEqual(
    (await table.files()).buckets[0].files.map(({ records }) => records),
    [100, 100, 50],
  );
  assert.deepEqual(await collect(table.rows()), range(0, 250, { n: 1 }));
});

test("deletes merges the key ranges that hold deletes through all runs, and no others", async () => {
  const { table, commit } = await tableOf({ primaryKeys: ["id"] });
  await commit(range(0, 300, { n: 0 }));
  await table.compact({ strategy: { name: "full", rewriteAll: true }, execution: { targetFileRows: 100 } });
  await commit(range(10, 20, { n: 1 }));
  assert.equal((await table.plan({ strategy: "deletes" })).tasks.length, 0);
  await commit([{ id: 150, _kind: "-D" }, ...range(160, 169, { n: 2 })]);
  assert.equal((await table.plan({ strategy: { name: "deletes", deletedShare: 0.1 } })).tasks.length, 0);
  const [before, plan] = [await collect(table.rows()), await table.plan({ strategy: "deletes" })];
  assert.deepEqual(
    inputsOf(plan.tasks[0])
      .map(({ records }) => records)
      .sort(),
    [10, 100],
  );
  await table.compact({ plan, verify: true });
  assert.ok((await table.files()).buckets[0].files.every(({ deletedRecords }) => deletedRecords === 0));
  assert.equal(before.length, 299);
  assert.deepEqual(await collect(table.rows()), before);
});

for (const [kind, primaryKeys] of [
  ["with a key", ["id"]],
  ["without a key", []],
]) {
  test(`recent leaves older files alone in a table ${kind}`, async (t) => {
    const { table, commit } = await tableOf({ primaryKeys });
    const now = Date.now();
    const clock = t.mock.method(Date, "now", () => now - 3 * HOUR);
    await commit(range(0, 1000, { n: 0 }));
    await table.compact();
    clock.mock.restore();
    await commit(range(0, 5, { n: 1 }));
    await commit(range(3, 8, { n: 2 }));
    const records = async (maxAgeMillis) =>
      (await table.plan({ strategy: { name: "recent", maxAgeMillis } })).tasks[0].estimate.records;
    assert.deepEqual([await records(HOUR), await records(4 * HOUR)], [10, 1010]);
    const before = await collect(table.rows());
    assert.equal((await table.compact({ strategy: { name: "recent", maxAgeMillis: HOUR } })).after.files, 2);
    assertSameRows({ fields: ["id", "n"].map((name) => ({ name, type: "INT" })) }, await collect(table.rows()), before);
  });
}

test("a planner function picks from the file list, and its mistakes are refused with the reason", async () => {
  const { table, commit } = await tableOf({ primaryKeys: ["id"] });
  await commit(range(0, 10, { n: 0 }));
  await commit({ id: 1, _kind: "-D" });
  await commit(range(0, 3, { n: 2 }).filter(({ id }) => id !== 1));
  const picking =
    (pick, rest) =>
    async ({ buckets: [{ files }] }) => [{ files: pick(files), reason: "mine", ...rest }];
  for (const [strategy, message] of [
    [picking((files) => [files[0], files[2]]), /leaves out/],
    [picking((files) => files.slice(0, 2)), /leaves out/],
    [picking((files) => [...files, files[0]]), /twice/],
    [picking((files) => files, { outputLevel: 0 }), /above 0/],
    [picking(() => [{ path: "bucket-0/none" }]), /not a live file/],
    [() => undefined, /must return/],
  ]) {
    await assert.rejects(table.compact({ strategy }), { code: "invalid-input", message });
  }
  const thrown = new Error("mine");
  await assert.rejects(
    table.plan({ strategy: () => Promise.reject(thrown) }),
    (error) => error === thrown || error.cause === thrown,
  );
  assert.equal((await table.plan({ strategy: picking((files) => files) })).tasks[0].reason, "mine");
  assert.equal((await table.compact({ strategy: picking((files) => files.slice(1)) })).after.files, 2);
  assert.deepEqual((await collect(table.rows())).map(({ id, n }) => `${id}:${n}`).slice(0, 3), ["0:2", "2:2", "3:0"]);
});

test("whatever a planner picks is refused, or leaves the rows unchanged", async () => {
  const outcomes = { refused: 0, partial: 0 };
  for (const seed of seeds(120)) {
    const random = seeded(seed);
    const definition = randomTable(random, modelled(FUNCTIONS));
    const { options, columns } = definition;
    // Its readers skip level 0, so compacting does change the rows.
    if (options["merge-engine"] === "first-row") continue;
    const store = memoryStore();
    const table = await createTable(store, { schema: `id INT, ${columnList(columns)}`, primaryKeys: ["id"], options });
    const strategy = ({ buckets }) =>
      buckets.map(({ files }) => ({
        files: files.filter(() => random.chance(65)),
        outputLevel: random.chance(50) ? 1 + random.below(5) : undefined,
      }));
    for (let round = 0; round < 8; round++) {
      const first = random.below(12);
      const rows = randomRows(random, definition, 6, () => ({ id: first + random.below(5) }));
      await table.commit(await table.write(rows));
      const before = await collect(table.rows());
      const plan = await table.plan({ strategy }).catch((error) => assert.equal(error.code, "invalid-input"));
      if (!plan) outcomes.refused++;
      else if ((await table.commit(await table.execute({ plan }))).committed && plan.after.files > 1)
        outcomes.partial++;
      const message = `seed ${seed}: ${JSON.stringify(options)}`;
      assertSameRows(newest(store.files, "schema"), await collect(table.rows()), before, { message });
    }
  }
  if (!process.env.LITHIFY_SEED) assert.ok(outcomes.refused > 50 && outcomes.partial > 50, JSON.stringify(outcomes));
});

test("a pick of only the newest files is refused with what to pick instead", async () => {
  const table = await openTable(fixture("basic/single-bucket").inMemory());
  const picking = (pick) => ({ strategy: ({ buckets }) => [{ files: pick(buckets[0].files) }] });
  await assert.rejects(table.plan(picking((files) => files.slice(0, 2))), { hint: /oldest ones, which come last/ });
  assert.equal((await table.plan(picking((files) => files.slice(-2)))).tasks.length, 1);
});
