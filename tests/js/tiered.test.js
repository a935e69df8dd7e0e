// The tiered strategy leaves the rows unchanged. tests/interop/tiered.test.js compares its picks with Java's.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { columnList, FUNCTIONS, randomRows, randomTable, seeded, seeds } from "../support/histories.js";
import { modelled } from "../support/model.js";
import { assertSameRows } from "../support/rows.js";
import { collect, newest } from "../support/tables.js";

/** Level 0 is always picked, and the top level only if it is no bigger. */
const EAGER = { "compaction.force-up-level-0": true };

async function overOldRows(options) {
  const definition = { schema: "id INT, n INT", primaryKeys: ["id"], options: { ...EAGER, ...options } };
  const table = await createTable(memoryStore(), definition);
  const commit = async (rows) => table.commit(await table.write(rows));
  await commit(Array.from({ length: 5000 }, (_, id) => ({ id, n: 10 })));
  await table.compact();
  return { table, commit, first: async () => (await collect(table.rows())).slice(0, 2) };
}

test("a delete stays while it hides an older row", async () => {
  const { table, commit, first } = await overOldRows({});
  await commit({ id: 0, _kind: "-D" });
  await commit([
    { id: 0, _kind: "-D" },
    { id: 1, n: 11 },
  ]);
  const messages = await table.execute({ strategy: "tiered", verify: true });
  await table.commit(messages);
  assert.deepEqual(
    (await table.info()).buckets[0].levels.map(({ level, records }) => [level, records]),
    [
      [4, 2],
      [5, 5000],
    ],
  );
  assert.deepEqual(await first(), [
    { id: 1, n: 11 },
    { id: 2, n: 10 },
  ]);
});

test("a pick that could bring a deleted row back widens, and the narrow plan is refused", async () => {
  const { table, commit, first } = await overOldRows({
    "merge-engine": "aggregation",
    "fields.n.aggregate-function": "sum",
    "aggregation.remove-record-on-delete": true,
  });
  await commit({ id: 0, _kind: "-D" });
  await commit({ id: 0, n: 1 });
  const plan = await table.plan({ strategy: "tiered" });
  const [task] = plan.tasks;
  assert.match(task.reason, /all 3 sorted runs rather than the newest 2, since .* retractions/);
  const narrow = { ...task, outputLevel: 4, rewrites: [task.rewrites[0].filter(({ level }) => level === 0)] };
  await assert.rejects(table.compact({ plan: { ...plan, tasks: [narrow] } }), {
    code: "invalid-input",
    message: /retractions/,
  });
  await table.compact({ plan });
  assert.deepEqual(await first(), [
    { id: 0, n: 1 },
    { id: 1, n: 10 },
  ]);
});

test("after any history, under any engine, it leaves the rows unchanged", async () => {
  const narrowed = new Set();
  for (const seed of seeds(200)) {
    const random = seeded(seed);
    const definition = randomTable(random, modelled(FUNCTIONS));
    const engine = definition.options["merge-engine"];
    const store = memoryStore();
    const options = { ...definition.options, ...EAGER, "compaction.size-ratio": 0 };
    const table = await createTable(store, {
      schema: `id INT, ${columnList(definition.columns)}`,
      primaryKeys: ["id"],
      options,
    });
    const commit = async (count, keys) =>
      table.commit(await table.write(randomRows(random, definition, count, () => ({ id: random.below(keys) }))));
    await commit(1200, 1200);
    await table.compact();
    for (let round = 0; round < 2; round++) {
      await commit(8, 8);
      await commit(8, 8);
      const before = await collect(table.rows());
      const { after } = await table.compact({ strategy: "tiered", verify: true });
      if (after.maxSortedRuns > 1) narrowed.add(engine);
      const [schema, message] = [newest(store.files, "schema"), `seed ${seed}: ${JSON.stringify(options)}`];
      if (engine !== "first-row") assertSameRows(schema, await collect(table.rows()), before, { message });
    }
  }
  if (!process.env.LITHIFY_SEED)
    assert.deepEqual([...narrowed].sort(), ["aggregation", "deduplicate", "partial-update"]);
});
