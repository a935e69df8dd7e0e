// Deleting, undoing, comparing, overwriting and erasing, on every table that Java wrote.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openTable } from "lithify";
import { seeded, seeds } from "../support/histories.js";
import { randomCondition } from "../support/predicates.js";
import { assertSameRows, layoutDependent } from "../support/rows.js";
import { collect, fixture, fixtureNames, newest } from "../support/tables.js";

// Java cannot read the tables whose sums overflow either.
const NAMES = fixtureNames("basic", "merge", "append", "features", "reports", "history").filter(
  (name) => !name.includes("sum-overflow"),
);

for (const [index, name] of NAMES.entries()) {
  test(name, async () => {
    for (const seed of seeds(1)) await play(fixture(name).inMemory(), seeded(seed * 1000 + index));
  });
}

async function play(store, random) {
  const [table, schema] = [await openTable(store), newest(store.files, "schema")];
  const ignoring = layoutDependent(schema);
  const rowsOf = (options) => collect(table.rows(options));
  const assertRows = async (expected, message) => {
    assertSameRows(schema, await rowsOf(), expected, { message, ignoring });
    assert.deepEqual((await table.validate({ deep: true })).findings, [], message);
  };
  // Rows that await a compaction would show on the way.
  if ((await table.plan()).noteDetails.some(({ code }) => /^(rows-become|single-records|records-expire)/.test(code)))
    await table.compact();
  const [all, { snapshot }] = [await rowsOf(), await table.info()];
  const where = randomCondition(
    random,
    schema.fields.filter(({ name }) => !ignoring.includes(name)),
    all,
  );
  const [going, staying] = [all.filter(where.holds), all.filter((row) => !where.holds(row))];

  const before = [...store.files];
  assert.equal((await table.delete(where, { dryRun: true })).rows, going.length);
  assert.deepEqual([...store.files], before);
  const deleted = await table.delete(where);
  assert.equal(deleted.rows, going.length);
  await assertRows(staying, `delete ${where.sql}: ${where.params}`);
  if (snapshot === null) return;

  const changes = await collect(table.diff(snapshot, (await table.info()).snapshot));
  assert.deepEqual(
    changes.filter(({ _kind }) => _kind !== "-D" && ignoring.length === 0),
    [],
  );
  assert.equal(changes.filter(({ _kind }) => _kind === "-D").length, going.length);
  await table.rollback({ snapshot });
  await assertRows(all, "rollback");

  const erased = await table.erase(where, {
    dropTags: true,
    dropBranches: true,
    dropConsumers: true,
    olderThanMillis: 0,
  });
  assert.equal(erased.rows, going.length);
  await assertRows(staying, "erase");
  for (const { snapshot, hasExpired, schemaId } of (await table.history()).snapshots) {
    if (!hasExpired && schemaId === schema.id) assert.deepEqual(await rowsOf({ snapshot, where }), []);
  }
}
