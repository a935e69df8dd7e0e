// What a release stored opens whole in every later one. These fixtures are never regenerated.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { collect, filesOf, ROOT } from "../support/tables.js";

const STORED = join(ROOT, "tests/fixtures/stored");

for (const version of [1, 2]) {
  test(`a version ${version} plan runs and version ${version} messages commit`, async () => {
    // Under sum, the table holds 10 and 20 for key 1 and 5 for key 2. The messages add 30 to key 1.
    const read = (name) => JSON.parse(readFileSync(join(STORED, `v${version}`, `${name}.json`)));
    const [plan, messages] = ["plan", "messages"].map(read);
    const table = await openTable(memoryStore(filesOf(join(STORED, "v1/table"))));
    const sums = async () => (await collect(table.rows())).map(({ n }) => n);
    assert.equal((await table.compact({ plan })).after.maxSortedRuns, 1);
    assert.deepEqual(await sums(), [30n, 5n]);
    await assert.rejects(table.commit([{ ...messages[0], version: 99 }]), { code: "unsupported" });
    await table.commit(messages);
    assert.deepEqual(await sums(), [60n, 5n]);
  });
}
