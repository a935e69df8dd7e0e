// What a release stored opens whole in every later one. These fixtures are never regenerated.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { collect, filesOf, ROOT } from "../support/tables.js";

test("a version 1 plan runs and version 1 messages commit", async () => {
  // Under sum, the table holds 10 and 20 for key 1 and 5 for key 2. The messages add 30 to key 1.
  const folder = join(ROOT, "tests/fixtures/stored/v1");
  const [plan, messages] = ["plan", "messages"].map((name) => JSON.parse(readFileSync(join(folder, `${name}.json`))));
  const table = await openTable(memoryStore(filesOf(join(folder, "table"))));
  const sums = async () => (await collect(table.rows())).map(({ n }) => n);
  assert.equal((await table.compact({ plan })).after.maxSortedRuns, 1);
  assert.deepEqual(await sums(), [30n, 5n]);
  await assert.rejects(table.commit([{ ...messages[0], version: 99 }]), { code: "unsupported" });
  await table.commit(messages);
  assert.deepEqual(await sums(), [60n, 5n]);
});
