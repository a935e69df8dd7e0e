// What a plan forecasts, against what running it gives.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTable, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { fixture, fixtureNames, output, setOptions } from "../support/tables.js";
import { watched } from "../support/warehouses.js";

const FIXTURES = fixtureNames("basic", "append", "merge", "features", "history", "reports");

/** Compacts by these options, and gives the plan and the result. Progress must stay within its total. */
async function assertAsForecast(table, options) {
  const plan = await table.plan(options);
  const onProgress = ({ phase, done, total }) => assert.ok(done <= total, `${phase}: ${done} of ${total}`);
  const { after } = await table.compact({ plan, verify: true, onProgress });
  const files = (await table.files()).buckets.flatMap((bucket) => bucket.files);
  const found = { ...after, deletedRecords: files.reduce((sum, file) => sum + file.deletedRecords, 0) };
  for (const [name, { least, most }] of Object.entries(plan.forecast)) {
    const text = `${JSON.stringify(options)}: ${name} is ${found[name]}, not ${least} to ${most}`;
    assert.ok(least <= found[name] && found[name] <= most, text);
  }
  assert.ok(plan.forecast.files.least <= plan.after.files && plan.after.files <= plan.forecast.files.most);
  return { plan, after };
}

for (const name of FIXTURES.filter((name) => !name.includes("sum-overflow"))) {
  test(`${name} ends within the forecast of each strategy`, async () => {
    const open = () => openTable(fixture(name).inMemory());
    const { primaryKeys, bytes } = await (await open()).info();
    const tiered = { name: "tiered", maxSortedRuns: 2, sizeAmplificationPercent: 100_000 };
    for (const options of [
      {},
      { strategy: "deletes" },
      { maxBytes: Math.ceil(bytes / 2) + 1 },
      { execution: { targetFileRows: 7 } },
      { execution: { targetFileBytes: 1500, batchRows: 3 } },
      ...(primaryKeys.length > 0 ? [{ strategy: tiered }] : []),
    ]) {
      await assertAsForecast(await open(), options);
    }
  });
}

test("the files that Java's compaction left are foreseen, exactly where metadata allows", async () => {
  for (const [name, isExact] of [
    ["basic/disjoint-ranges", true],
    ["basic/partitioned", true],
    ["features/postpone-bucket", true],
    ["basic/several-levels", false],
    ["basic/all-deleted", false],
  ]) {
    const { inMemory, facts, table } = fixture(name);
    const { least, most } = (await (await openTable(inMemory())).plan()).forecast.files;
    const javas = facts.compacted.files.length;
    assert.ok(least <= javas && javas <= most && most - least <= (isExact ? 0 : 3), `${name}: ${least} to ${most}`);
    const printed = `Files: ${facts.stored.files.length} → ${isExact ? javas : `${least}–${most}`}`;
    assert.ok(output("plan", table).includes(printed), printed);
  }
});

test("deleted rows and the footers of joined files come off the likely size", async () => {
  const { plan, after } = await assertAsForecast(
    await openTable(fixture("features/append-deletion-vectors").inMemory()),
  );
  assert.ok(after.bytes <= plan.after.bytes && plan.after.bytes < 1.5 * after.bytes, `${plan.after.bytes}`);
});

for (const [kind, primaryKeys] of [
  ["keyed", ["id"]],
  ["append", []],
]) {
  test(`files of several MiB in a ${kind} table have a useful range, with another codec too`, async () => {
    const store = memoryStore();
    let hasSpilled = false;
    const hear = (_, path) => {
      hasSpilled ||= path.includes("spill-");
    };
    const table = await createTable(watched(store, hear), { schema: "id INT, note STRING", primaryKeys });
    let state = 1;
    const word = () => {
      state = (state * 48271) % 2147483647;
      return state.toString(36);
    };
    for (let commit = 0; commit < 20; commit++) {
      const row = (_, at) => ({ id: at * 15 + commit, note: Array.from({ length: 40 }, word).join(" the ") });
      await table.commit(await table.write(Array.from({ length: 5000 }, row)));
    }
    const copy = memoryStore(new Map(store.files));
    // So little memory makes a keyed merge spill, and begin again.
    const options = { execution: { targetFileBytes: 4 << 20, memoryBytes: 16 << 20 } };
    const strategy = primaryKeys.length > 0 ? "full" : { name: "binpack", targetBytes: 64 << 20 };
    const { plan, after } = await assertAsForecast(table, { ...options, strategy });
    assert.ok(after.files > 2 && Math.abs(plan.after.files - after.files) <= 1, `${plan.after.files}, ${after.files}`);
    assert.equal(hasSpilled, kind === "keyed");
    assert.ok(plan.forecast.files.most <= 4 * after.files);

    setOptions(copy, { "file.compression": "none" });
    const plain = await assertAsForecast(await openTable(copy), { ...options, strategy });
    assert.ok(plain.after.files > 1.5 * after.files);
  });
}
