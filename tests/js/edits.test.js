// Overwriting, deleting, rolling back, rescaling and comparing, beside other writers and from the command line.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { openTable } from "lithify";
import { Forge, row } from "../support/forge.js";
import { collect, filesOf, lithify, output, scratch } from "../support/tables.js";

const ROWS = [row(1), row(2), row(3, { p: "b" })];
const rowsOf = async ({ table }) => (await collect(table.rows())).sort((a, b) => a.id - b.id);
const append = async (table, rows) => table.commit(await table.write(rows));

/** The same table, to which `rival` does something just before the first snapshot is created. */
function overtaken({ store, table }, rival) {
  let done;
  const createIfAbsent = async (path, bytes) => {
    if (path.startsWith("snapshot/")) done ??= rival(table);
    await done;
    return store.createIfAbsent(path, bytes);
  };
  return openTable({ ...store, createIfAbsent });
}

for (const [what, definition, input, options, expected] of [
  ["the partitions that get rows", {}, [row(7)], {}, [ROWS[2], row(7)]],
  ["named partitions, even without rows", {}, [row(7)], { partitions: [{ p: "a" }, { p: "b" }] }, [row(7)]],
  ["nothing without rows", {}, [], {}, ROWS],
  ["all, if the option says so", { options: { "dynamic-partition-overwrite": false } }, [row(7)], {}, [row(7)]],
  ["all of a table without partitions", { partitionKeys: [] }, [row(7)], {}, [row(7)]],
  ["a key in another partition", { primaryKeys: ["id"] }, [row(3)], {}, [row(3)]],
]) {
  test(`an overwrite replaces ${what}`, async () => {
    const forge = await Forge.of([ROWS], definition);
    const before = [...forge.files];
    assert.equal((await forge.table.overwrite(input, { ...options, dryRun: true })).rows, input.length);
    assert.deepEqual([...forge.files], before);
    await forge.table.overwrite(input, options);
    assert.deepEqual(await rowsOf(forge), expected);
  });
}

test("rows outside the named partitions, and bad rows, leave no file", async () => {
  const { table, files } = await Forge.of([ROWS]);
  const before = [...files];
  await assert.rejects(table.overwrite(ROWS, { partitions: [{ p: "a" }] }), { code: "invalid-input", message: /p=b/ });
  await assert.rejects(table.overwrite(ROWS, { partitions: [{ n: 1 }] }), { code: "invalid-input" });
  await assert.rejects(table.overwrite([row(1), row("x")]), { code: "invalid-input" });
  await assert.rejects(table.writeDryRun([row("x")]), { code: "invalid-input" });
  assert.equal((await table.writeDryRun(ROWS)).rows, 3);
  assert.deepEqual([...files], before);
});

test("an overwrite and a rollback give way to a write, and carry on after a compaction", async () => {
  for (const [change, expected] of [
    [(table) => table.overwrite([row(7)]), [ROWS[2], row(7)]],
    [(table) => table.rollback({ snapshot: 1 }), ROWS],
  ]) {
    const forge = await Forge.of([ROWS, [row(4)]]);
    await assert.rejects(change(await overtaken(forge, (table) => append(table, [row(5)]))), { code: "conflict" });
    assert.deepEqual(await rowsOf(forge), [...ROWS, row(4), row(5)]);
    await change(await overtaken(forge, (table) => table.compact()));
    assert.deepEqual(await rowsOf(forge), expected);
  }
});

test("a delete decides again after another writer's update", async () => {
  for (const options of [{}, { "merge-engine": "partial-update" }]) {
    const forge = await Forge.of([ROWS], { options });
    const table = await overtaken(forge, (table) => append(table, [row(1, { n: 99 })]));
    assert.equal((await table.delete("n < 25")).rows, 1);
    assert.deepEqual(await rowsOf(forge), [row(1, { n: 99 }), ROWS[2]]);
  }
});

test("a write that a delete would outrank is a conflict, and any other lands", async () => {
  const forge = await Forge.of([[row(1), row(2)]]);
  const [same, other] = [await forge.table.write([row(2, { n: 99 })]), await forge.table.write([row(5)])];
  await forge.table.delete("n = 20");
  await assert.rejects(forge.table.commit(same), { code: "conflict" });
  await forge.table.commit(other);
  assert.deepEqual(await rowsOf(forge), [row(1), row(5)]);
});

test("a delete drops whole partitions, and otherwise adds delete records", async () => {
  const { table } = await Forge.of([ROWS]);
  const counts = ({ rows, filesAdded, filesRemoved }) => [rows, filesAdded, filesRemoved];
  assert.deepEqual(counts(await table.delete("p = 'b'")), [1, 0, 1]);
  assert.deepEqual(counts(await table.delete("id = 1")), [1, 1, 0]);
  assert.equal((await table.delete("id = 1")).committed, false);
});

test("a rollback goes to a tag or a time, can be undone, and outlasts its source", async () => {
  const forge = await Forge.of([ROWS, [row(1, { n: 0 })], "compact"]);
  const { table } = forge;
  for (const id of [1, 2, 3]) forge.editSnapshot(id, { timeMillis: id * 1000 });
  const newest = await rowsOf(forge);
  await table.createTag("good", { snapshot: 1 });
  for (const [target, expected] of [
    [{ time: new Date(1999) }, ROWS],
    [{ snapshot: 3 }, newest],
    [{ tag: "good" }, ROWS],
  ]) {
    await table.rollback(target);
    assert.deepEqual(await rowsOf(forge), expected);
  }
  await table.deleteTag("good");
  await table.expire({ retain: 1 });
  assert.deepEqual(await rowsOf(forge), ROWS);
  for (const target of [{}, { snapshot: 1 }, { tag: "good" }, { time: "soon" }, { time: new Date(0) }]) {
    await assert.rejects(table.rollback(target), { code: "invalid-input" });
  }
});

test("a rescale's tasks run apart, and take in a write that comes between", async () => {
  const many = Array.from({ length: 60 }, (_, id) => row(id, { p: id % 2 ? "a" : "b" }));
  const forge = await Forge.of([many]);
  const { tasks } = await forge.table.rescale({ buckets: 3, dryRun: true });
  assert.equal(tasks.length, 2);
  const late = await forge.table.write([row(61)]);
  await (await overtaken(forge, (table) => table.commit(late).catch(() => {}))).rescale(
    JSON.parse(JSON.stringify(tasks[0])),
  );
  await forge.table.rescale(tasks[1]);
  assert.deepEqual(await rowsOf(forge), [...many, row(61)]);
  const { options, buckets } = await forge.table.info();
  assert.deepEqual([options.bucket, buckets.length], ["3", 6]);
  assert.deepEqual((await forge.table.validate({ deep: true })).findings, []);
});

test("a diff pairs updates, ignores a compaction, and reads only the buckets that changed", async () => {
  const { store } = await Forge.of([ROWS, [row(1, { n: 0 }), row(2, { _kind: "-D" }), row(4)], "compact"]);
  const paths = [];
  const table = await openTable({ ...store, get: (path, range) => paths.push(path) && store.get(path, range) });
  const kinds = (kinds, rows) => rows.map((one, at) => ({ _kind: kinds[at], ...one }));
  assert.deepEqual(
    await collect(table.diff(1, 2)),
    kinds(["-U", "+U", "-D", "+I"], [row(1), row(1, { n: 0 }), row(2), row(4)]),
  );
  assert.ok(paths.every((path) => !path.startsWith("p=b/")));
  assert.deepEqual(
    await collect(table.diff(2, 1)),
    kinds(["-U", "+U", "+I", "-D"], [row(1, { n: 0 }), row(1), row(2), row(4)]),
  );
  assert.deepEqual(await collect(table.diff(2, 3)), []);
});

test("without a key, a diff counts equal rows", async () => {
  const { table } = await Forge.of([[row(1), row(1), row(2)]], { primaryKeys: [] });
  await table.overwrite([row(1), row(2), row(2)]);
  const changes = (await collect(table.diff(1, 2))).map(({ _kind, id }) => _kind + id);
  assert.deepEqual(changes.sort(), ["+I2", "-D1"]);
});

test("each command has a dry run that changes nothing, and then does it", () => {
  const [table, csv] = ["table", "rows.csv"].map((name) => join(scratch(), name));
  const rows = () => output("read", table, "--format", "csv").trim().split("\n").slice(1).sort().join(" ");
  output("create", table, "--schema", "p STRING, id INT", "--primary-key", "p,id", "--partition-by", "p");
  for (const [input, words, expected] of [
    ["a,1\nb,2\nb,3", ["write", csv], "a,1 b,2 b,3"],
    ["a,4", ["write", csv, "--overwrite", "--partition", "p=a"], "a,4 b,2 b,3"],
    ["", ["delete", "--where", "id = 2"], "a,4 b,3"],
    ["", ["rollback", "--snapshot", 1], "a,1 b,2 b,3"],
    ["", ["rescale", "--buckets", 2], "a,1 b,2 b,3"],
    ["", ["alter", "--add", "note STRING", "--set", "owner=Ann"], "a,1, b,2, b,3,"],
    ["", ["erase", "--where", "id = 3"], "a,1, b,2,"],
  ]) {
    writeFileSync(csv, `p,id\n${input}\n`);
    const [before, command] = [filesOf(table), [words[0], table, ...words.slice(1)]];
    assert.match(output(...command, "--dry-run"), /^Would /);
    assert.equal(JSON.parse(output(...command, "--dry-run", "--json")).dryRun, true);
    assert.deepEqual(filesOf(table), before);
    output(...command);
    assert.equal(rows(), expected, words.join(" "));
  }
  output("tag", "create", table, "7");
  const { snapshot } = JSON.parse(output("delete", table, "--where", "id = 1", "--json"));
  assert.deepEqual(JSON.parse(output("diff", table, "tag:7", snapshot, "--json")), {
    _kind: "-D",
    p: "a",
    id: 1,
    note: null,
  });
  for (const words of [
    ["delete"],
    ["erase"],
    ["rollback"],
    ["rescale"],
    ["alter"],
    ["write", csv, "--partition", "p=a"],
  ]) {
    assert.equal(lithify(words[0], table, ...words.slice(1)).status, 2, words[0]);
  }
});
