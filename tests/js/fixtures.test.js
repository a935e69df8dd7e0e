// Every table that Java wrote, against what Java read from it and made of it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openTable } from "lithify";
import { assertSameRows, layoutDependent } from "../support/rows.js";
import { collect, fixture, fixtureNames, newest } from "../support/tables.js";

const KEYED = [...fixtureNames("basic", "merge", "reports"), "features/dynamic-bucket", "features/rescaled-buckets"];
const OVERFLOWING = ["reports/sum-overflow-wraps", "reports/sum-overflow-wraps-product"];

for (const name of OVERFLOWING) {
  test(`${name} fails as in Java, and commits nothing`, async () => {
    const store = fixture(name).inMemory();
    const table = await openTable(store);
    const failure = { code: "corrupt", message: /^bucket-0: key id=\d+: column "\w+": (BIG)?INT overflow/ };
    await assert.rejects(collect(table.rows()), failure);
    await assert.rejects(table.compact(), failure);
    assert.deepEqual(store.files, fixture(name).inMemory().files);
  });
}

for (const name of fixtureNames("append")) {
  test(`${name} reads as in Java`, async () => {
    const { inMemory, expected } = fixture(name);
    assertSameRows(newest(inMemory().files, "schema"), await collect((await openTable(inMemory())).rows()), expected);
  });
}

for (const name of KEYED.filter((name) => !OVERFLOWING.includes(name))) {
  test(`${name} reads and compacts as in Java`, async () => {
    const { facts, expected, expectedCompacted, expectedSnapshot, inMemory } = fixture(name);
    const store = inMemory();
    const schema = newest(store.files, "schema");
    const table = await openTable(store);
    assertSameRows(schema, await collect(table.rows()), expected, { ignoring: layoutDependent(schema) });
    const before = await table.info();
    assert.equal(before.snapshot, facts.stored.snapshot);
    assert.equal(before.files, facts.stored.files.length);
    const folders = facts.stored.files.map((file) => `${file.directory}bucket-${file.bucket}`);
    assert.deepEqual(new Set(before.buckets.map((bucket) => bucket.directory)), new Set(folders));

    const result = await table.compact({ verify: true });
    assert.equal(result.snapshot, facts.compacted.snapshot);
    assertSameRows(schema, await collect(table.rows()), expectedCompacted, { ignoring: layoutDependent(schema) });
    if (!result.committed) return assert.deepEqual(store.files, inMemory().files);

    const snapshot = newest(store.files, "snapshot");
    for (const key of ["commitKind", "schemaId", "totalRecordCount", "deltaRecordCount"]) {
      assert.equal(snapshot[key], facts.compacted[key], key);
    }
    assert.equal(snapshot.indexManifest, newest(inMemory().files, "snapshot").indexManifest);
    const { files, bytes, records, maxSortedRuns, buckets } = await table.info();
    assert.deepEqual(result.after, { files, bytes, records, maxSortedRuns });
    const levels = buckets.flatMap((bucket) => bucket.levels.map(({ level }) => level));
    assert.deepEqual(new Set(levels), new Set(facts.compacted.files.map((file) => file.level)));
    assert.equal((await table.compact()).committed, false);
    const oldSchema = JSON.parse(store.files.get(`schema/schema-${facts.stored.schemaId}`));
    const oldRows = await collect(table.rows({ snapshot: facts.stored.snapshot }));
    assertSameRows(oldSchema, oldRows, expectedSnapshot, { ignoring: layoutDependent(schema) });
  });

  test(`${name} has the same files rewritten as in Java`, async () => {
    const { facts, inMemory } = fixture(name);
    const plan = await (await openTable(inMemory())).plan();
    const kept = new Set(facts.compacted.files.map((file) => file.file));
    assert.deepEqual(
      new Set(plan.tasks.flatMap((task) => task.rewrites.flat().map((file) => file.name))),
      new Set(facts.stored.files.map((file) => file.file).filter((file) => !kept.has(file))),
    );
  });
}
