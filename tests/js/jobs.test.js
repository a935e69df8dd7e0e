// Tasks on worker threads.

import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { openTable } from "lithify";
import { assertSameRows } from "../support/rows.js";
import { filesOf, fixture, lithify, newest, output, scratch } from "../support/tables.js";

const { copy, inMemory, expected, facts } = fixture("basic/several-buckets");
const assertRows = (table) =>
  assertSameRows(newest(filesOf(table), "schema"), output("read", table, "--format", "jsonl"), expected);

test("threads make one snapshot with Java's rows", () => {
  const table = copy();
  const { snapshot, after, verified } = JSON.parse(output("compact", table, "--jobs", 3, "--verify", "--json"));
  assert.deepEqual([snapshot, after.files, verified], [facts.compacted.snapshot, facts.compacted.files.length, true]);
  assertRows(table);
});

test("execute on threads gives a message for each task", () => {
  const [table, plan, messages] = [copy(), join(scratch(), "plan"), join(scratch(), "messages")];
  writeFileSync(plan, output("plan", table, "--json"));
  writeFileSync(messages, output("execute", table, plan, "--jobs", 2));
  assert.equal(JSON.parse(output("commit", table, messages, "--json")).files, facts.compacted.files.length);
  assertRows(table);
});

test("a failure in any thread names its file, and leaves no new file", () => {
  for (const index of [0, 1]) {
    const table = copy();
    const { directory, rewrites } = JSON.parse(output("plan", table, "--json")).tasks[index];
    rmSync(join(table, directory, rewrites[0][0].name));
    const before = filesOf(table);
    const { status, stderr } = lithify("compact", table, "--jobs", 2);
    assert.deepEqual([status, stderr.includes(rewrites[0][0].name)], [1, true]);
    assert.deepEqual(filesOf(table), before);
  }
  assert.equal(lithify("compact", copy(), "--jobs", 0).status, 2);
});

test("threads work on any store, and their progress adds up to Java's counts", async () => {
  const table = await openTable(inMemory());
  let rewritten = 0;
  const onProgress = ({ phase, done }) => {
    if (phase === "rewrite") rewritten = done;
  };
  const { after, verified } = await table.compact({ threads: 2, verify: true, onProgress });
  assert.deepEqual([after.records, verified], [facts.compacted.totalRecordCount, true]);
  assert.equal(rewritten, facts.stored.totalRecordCount);
});

test("what the store throws for a thread is the error's cause", async () => {
  const store = inMemory();
  const before = new Map(store.files);
  const [, { directory }] = (await (await openTable(store)).plan()).tasks;
  const thrown = new Error("the disk is full");
  const put = (path, bytes) => (path.startsWith(`${directory}/`) ? Promise.reject(thrown) : store.put(path, bytes));
  const failing = await openTable({ ...store, put, upload: undefined });
  await assert.rejects(failing.compact({ threads: 2 }), (error) => error.code === "storage" && error.cause === thrown);
  assert.deepEqual(store.files, before);
});

test("a signal or a throwing callback stops every thread, and leaves no new file", async () => {
  const store = inMemory();
  const before = new Map(store.files);
  const table = await openTable(store);
  const controller = new AbortController();
  const abort = ({ phase }) => phase === "verify" && controller.abort();
  const options = { threads: 2, verify: true };
  await assert.rejects(table.compact({ ...options, signal: controller.signal, onProgress: abort }), {
    code: "aborted",
  });
  await assert.rejects(table.compact({ ...options, onProgress: () => assert.fail("enough") }), /enough/);
  assert.deepEqual(store.files, before);
});

test("no thread writes to a store that will refuse the commit", async () => {
  const written = [];
  const prepare = async ({ commits }) => assert.ok(!commits, "no conditional puts");
  const table = await openTable({ ...inMemory(), prepare, put: async (path) => written.push(path) });
  await assert.rejects(table.compact({ threads: 2 }), /no conditional puts/);
  assert.deepEqual(written, []);
});
