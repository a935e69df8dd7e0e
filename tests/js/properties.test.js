// Random tables and histories against the model. A failure names its seed.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { columnList, FUNCTIONS, randomRows, randomTable, seeded, seeds } from "../support/histories.js";
import { Model, modelled } from "../support/model.js";
import { assertSameRows } from "../support/rows.js";
import { collect, newest } from "../support/tables.js";

async function create({ columns, options }) {
  const store = memoryStore();
  const definition = {
    schema: `id INT, ${columnList(columns)}`,
    primaryKeys: ["id"],
    options: { ...options, bucket: 2 },
  };
  const table = await createTable(store, definition);
  const commit = async (rows) => table.commit(await table.write(rows));
  return { table, commit, schema: newest(store.files, "schema") };
}

test("after any history the rows are the model's, and a full compaction leaves them unchanged", async () => {
  for (const seed of seeds(300)) {
    const random = seeded(seed);
    const definition = randomTable(random, modelled(FUNCTIONS));
    const [{ table, commit, schema }, model] = [await create(definition), new Model(definition)];
    const message = `seed ${seed}: ${JSON.stringify(definition.options)}`;
    for (let step = 0; step < 6; step++) {
      const rows = randomRows(random, definition, 1 + random.below(14), () => ({ id: random.below(6) }));
      await commit(rows);
      model.commit(rows);
      const before = await collect(table.rows());
      assertSameRows(schema, before, model.rows(), { message });
      if (step < 5 && random.chance(75)) continue;
      await table.compact({ verify: true });
      model.compact();
      // Compacting a first-row table shows the rows at level 0.
      const expected = definition.options["merge-engine"] === "first-row" ? model.rows() : before;
      assertSameRows(schema, await collect(table.rows()), expected, { message });
    }
  }
});

/** The configurations that docs/merging.md does not list as depending on the grouping. */
function ignoresGrouping({ options, kinds }) {
  const keys = Object.keys(options);
  const retracts = kinds.includes("-D") && !options["ignore-delete"];
  if (["deduplicate", "first-row"].includes(options["merge-engine"])) return !(retracts && options["sequence.field"]);
  const hasBlanks = Object.values(options).includes("listagg");
  return !retracts && !hasBlanks && !options["sequence.field"] && !keys.some((key) => key.endsWith("sequence-group"));
}

test("where Java's result does not depend on it, neither does the grouping into batches and commits", async () => {
  const engines = new Set();
  for (const seed of seeds(500)) {
    const random = seeded(seed);
    const definition = randomTable(random, modelled(FUNCTIONS));
    if (!ignoresGrouping(definition)) continue;
    engines.add(definition.options["merge-engine"]);
    const rows = randomRows(random, definition, 40, () => ({ id: random.below(6) }));
    const model = new Model(definition);
    for (const row of rows) model.commit([row]);
    model.compact();
    for (const most of [40, 12, 4]) {
      const { table, commit, schema } = await create(definition);
      for (const rest = [...rows]; rest.length > 0; ) {
        await commit(rest.splice(0, most === 40 ? most : 1 + random.below(most)));
        if (random.chance(20)) await table.compact();
      }
      await table.compact();
      const message = `seed ${seed}: ${JSON.stringify(definition.options)}`;
      assertSameRows(schema, await collect(table.rows()), model.rows(), { message });
    }
  }
  assert.ok(process.env.LITHIFY_SEED || engines.size === 4);
});
