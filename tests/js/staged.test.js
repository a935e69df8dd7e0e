// Plan, execute and commit as separate steps.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createTable, openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { memoryStore } from "lithify/stores/memory";
import { assertSameRows } from "../support/rows.js";
import {
  collect,
  filesOf,
  fixture,
  fixtureNames,
  lithify,
  newest,
  output,
  scratch,
  setOptions,
} from "../support/tables.js";

async function executed(name) {
  const store = fixture(name).inMemory();
  const table = await openTable(store);
  const messages = JSON.parse(JSON.stringify(await table.execute({ verify: true })));
  const assertRows = async () =>
    assertSameRows(newest(store.files, "schema"), await collect(table.rows()), fixture(name).expected);
  return { store, table, messages, assertRows };
}

for (const name of [...fixtureNames("basic", "append"), "features/dynamic-bucket", "features/rescaled-buckets"]) {
  test(`${name} in stages, committed twice, reaches Java's snapshot and rows`, async () => {
    const { stored, compacted } = fixture(name).facts;
    const { table, messages, assertRows } = await executed(name);
    assert.equal((await table.info()).snapshot, stored.snapshot);
    for (const committed of [compacted.snapshot !== stored.snapshot, false]) {
      const result = await table.commit(messages.reverse());
      assert.deepEqual([result.committed, result.snapshot], [committed, compacted.snapshot]);
    }
    assert.equal((await table.info()).records, compacted.totalRecordCount ?? 0);
    await assertRows();
  });
}

test("of two runs of one task only one lands, and finished tasks are committed without the others", async () => {
  const { table, messages, assertRows } = await executed("basic/several-buckets");
  const again = await table.execute();
  assert.ok((await table.commit(messages.slice(0, 1))).committed);
  await assert.rejects(table.commit(again), { code: "conflict" });
  await assert.rejects(table.commit(messages), { code: "conflict" });
  assert.ok((await table.commit(again.slice(1))).committed);
  assert.equal((await table.info()).maxSortedRuns, 1);
  await assertRows();
});

test("a change of the merge options after the plan is a conflict", async () => {
  const { store, table, messages } = await executed("basic/single-bucket");
  setOptions(store, { "ignore-delete": "true" });
  await assert.rejects(table.commit(messages), { code: "conflict" });
});

test("messages that were edited or mixed are refused, and the table is untouched", async () => {
  const change = (edit) => (messages) => {
    edit(messages[0].compactIncrement, messages[0]);
    return messages;
  };
  for (const [name, edit, message] of [
    ["basic/deletes", change(({ compactBefore }) => compactBefore.pop()), /leaves out/],
    ["basic/deletes", change(({ compactBefore }) => compactBefore[0].records++), /did not hold/],
    ["basic/deletes", change(({ compactAfter }) => compactAfter[0].bytes++), /of another size/],
    ["basic/deletes", change(({ compactAfter }) => Object.assign(compactAfter[0], { level: 0 })), /above 0/],
    [
      "basic/deletes",
      change(({ compactAfter }) => Object.assign(compactAfter[0], { name: "../x.parquet" })),
      /not a file/,
    ],
    ["basic/deletes", change(({ compactAfter }) => compactAfter.push({ ...compactAfter[0], name: "twin" })), /overlap/],
    ["basic/deletes", change((_, message) => message.totalBuckets++), /number of buckets/],
    ["basic/deletes", (messages) => [...messages, ...messages], /two messages/],
    ["basic/several-buckets", change((_, message) => message.checkFromSnapshot--), /different plans/],
    ["append/unaware", change(({ compactBefore }) => compactBefore.pop()), /number of rows/],
  ]) {
    const { store, table, messages } = await executed(name);
    const before = new Map(store.files);
    await assert.rejects(table.commit(edit(messages)), { code: "invalid-input", message });
    assert.deepEqual(store.files, before);
  }
});

test("the command line runs each task in its own process, and commits once", async () => {
  const { copy, expected, facts } = fixture("basic/several-buckets");
  const [table, folder] = [copy(), scratch()];
  const save = (name, ...words) => {
    writeFileSync(join(folder, name), output(...words));
    return join(folder, name);
  };
  const plan = save("plan", "plan", table, "--json");
  const count = facts.compacted.files.length;
  const messages = Array.from({ length: count }, (_, task) => save(`${task}`, "execute", table, plan, "--task", task));
  assert.equal(lithify("execute", table, plan, "--task", count).status, 2);
  assert.match(output("commit", table, ...messages), new RegExp(`^Committed ${count} messages`));
  assert.match(output("commit", table, ...messages), /holds them already/);
  assert.equal(lithify("execute", table, plan).status, 4);
  assertSameRows(newest(filesOf(table), "schema"), await collect((await openTable(fsStore(table))).rows()), expected);
  const none = save("none", "execute", table, save("empty", "plan", table, "--json"), "--json");
  assert.match(output("commit", table, none), /no messages/);
});

test("a write from before a rollback is refused, since a repeat of it could not be recognised", async () => {
  const store = memoryStore();
  const table = await createTable(store, { schema: "n INT" });
  for (const n of [1, 2]) await table.commit(await table.write([{ n }]));
  const late = await table.write([{ n: 3 }]);
  store.files.delete("snapshot/snapshot-2");
  await assert.rejects(table.commit(late), { code: "conflict", message: /rolled back from snapshot 2/ });
  assert.deepEqual(await collect(table.rows()), [{ n: 1 }]);
});
