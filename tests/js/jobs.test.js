// Tasks on worker threads.

import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertSameRows } from "../support/rows.js";
import { filesOf, fixture, lithify, newest, output, scratch } from "../support/tables.js";

const { copy, expected, facts } = fixture("basic/several-buckets");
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
