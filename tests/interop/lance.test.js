// With a row target, binpack groups files as Lance's default planner groups fragments.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { seeded, seeds } from "../support/histories.js";
import { jsonFile, python } from "../support/python.js";

test("on the same row counts, the groups are pylance's", async () => {
  const cases = seeds(60).map((seed) => {
    const { below, pick } = seeded(seed);
    const [target, most] = [pick([10, 20, 50]), pick([5, 12, 25, 60])];
    return { target, rows: Array.from({ length: 1 + below(20) }, () => 1 + below(most)) };
  });
  const lances = await python("lance_groups.py", jsonFile(cases));
  assert.ok(process.env.LITHIFY_SEED || lances.filter((groups) => groups.length > 1).length > 10);
  for (const [index, { rows, target }] of cases.entries()) {
    const table = await createTable(memoryStore(), { schema: "id INT" });
    const names = [];
    for (const length of rows) {
      const messages = await table.write(Array.from({ length }, (_, id) => ({ id })));
      names.push(messages[0].dataIncrement.newFiles[0].name);
      await table.commit(messages);
    }
    const { tasks } = await table.plan({ strategy: { name: "binpack", targetRows: target } });
    const groups = tasks.flatMap((task) => task.rewrites).map((group) => group.map(({ name }) => names.indexOf(name)));
    assert.deepEqual(groups, lances[index], JSON.stringify(cases[index]));
  }
});
