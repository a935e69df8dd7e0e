// Tables whose columns lie in several files for each range of rows.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { seeded, seeds } from "../support/histories.js";
import { startOracle } from "../support/oracle.js";
import { jsonFile, python } from "../support/python.js";
import { assertSameRows } from "../support/rows.js";
import { collect, filesOf, newest } from "../support/tables.js";

const java = startOracle();
after(java.stop);

const options = { "row-tracking.enabled": "true", "data-evolution.enabled": "true" };
const append = (seed, rows = 30) => ({ op: "random", seed, rows, nullRate: 0.1 });
const update = (seed, names, rate = 1) => ({ op: "write-columns", seed, names, rate, nullRate: 0.3 });
const alter = (change) => ({ op: "alter", changes: [change] });

async function build(steps, schema = { id: "INT NOT NULL", a: "STRING", b: "ARRAY<INT>", c: "INT" }, rest = {}) {
  const folder = await java.build({ schema, options, steps, ...rest });
  const tracked = async (withNumbers) => {
    const lines = (await java.text("read", folder, "--system", "row_tracking")).split("\n");
    return lines.map((line) => (withNumbers ? line : line.replace(/,"_SEQUENCE_NUMBER":\d+/, ""))).sort();
  };
  return { folder, table: await openTable(fsStore(folder)), tracked };
}

test("after a random history, every strategy keeps Java's rows and ids, and Java carries on", async () => {
  for (const seed of seeds(5)) {
    const { below, pick } = seeded(seed);
    const some = (names) => update(below(1e6), names, pick([0.5, 1]));
    const { folder, table, tracked } = await build([
      append(seed, pick([3, 5000])),
      append(seed + 100),
      update(seed, ["a", "b"]),
      alter({ add: "d", type: "DECIMAL(9, 2)" }),
      some(["d"]),
      append(seed + 200),
      alter(pick([{ rename: "a", to: "e" }, { drop: "a" }, { retype: "c", type: "BIGINT" }])),
      some(["c", "id"]),
      some(["b"]),
    ]);
    const [rows, message] = [await java.text("read", folder), `seed ${seed}`];
    const schema = newest(filesOf(folder), "schema");
    assertSameRows(schema, await collect(table.rows()), rows, { message });
    const [numbered, unnumbered] = [await tracked(true), await tracked(false)];
    await table.compact({ strategy: "horizontal", maxBytes: 6000, verify: true });
    await table.commit(await table.execute({ strategy: "horizontal", verify: true }));
    assert.deepEqual([(await table.info()).files, await tracked(true)], [3, numbered], message);
    assert.equal((await table.compact({ strategy: "horizontal" })).committed, false);
    await table.commit(await table.execute({ verify: true }));
    assert.deepEqual([(await table.info()).files, await tracked(false)], [1, unnumbered], message);
    assert.deepEqual((await java.json("filters", folder)).wrong, []);
    for (const step of [some(["c"]), append(seed + 300), { op: "compact" }, { op: "expire", retain: 1 }])
      await java.play(folder, step);
    assertSameRows(schema, await collect(table.rows()), await java.text("read", folder), { message });
  }
});

test("pypaimon's updates in partitions are joined, and both peers read the result", async () => {
  const rows = (p, from) => ({ op: "write", rows: [0, 1, 2].map((id) => ({ p, id: from + id, a: "old" })) });
  const steps = [rows("x", 0), rows("y", 3), rows("x", 6), rows("x", 9), alter({ add: "b", type: "BIGINT" })];
  const { folder, table, tracked } = await build(
    steps,
    { p: "STRING", id: "INT", a: "STRING" },
    { partitionKeys: ["p"] },
  );
  await python("columns.py", "update", folder, jsonFile([1, 4, 7].map((id) => ({ _ROW_ID: id, b: id * 10 }))));
  await python("columns.py", "update", folder, jsonFile([{ _ROW_ID: 1, a: "new" }]));
  const expected = Array.from({ length: 12 }, (_, id) => ({
    p: id >= 3 && id < 6 ? "y" : "x",
    id,
    a: id === 1 ? "new" : "old",
    b: [1, 4, 7].includes(id) ? id * 10 : null,
    _ROW_ID: id,
  }));
  const before = await tracked(false);
  // The ids of partition x have a gap, which no file may span.
  for (const [strategy, files] of [
    ["horizontal", 4],
    ["binpack", 3],
  ]) {
    assert.equal((await table.compact({ strategy, verify: true })).after.files, files);
    assert.deepEqual([await python("columns.py", "read", folder), await tracked(false)], [expected, before]);
  }
});

test("an update between plan and commit wins over joined columns, and conflicts with joined ranges", async () => {
  const { folder, table, tracked } = await build([append(1), append(2), update(3, ["a"])]);
  const [columns, ranges] = [await table.execute({ strategy: "horizontal" }), await table.execute()];
  await java.play(folder, update(4, ["a", "c"]));
  const expected = await tracked(true);
  await assert.rejects(table.commit(ranges), { code: "conflict" });
  assert.ok((await table.commit(columns)).committed);
  assert.deepEqual(await tracked(true), expected);
});

const withVectors = (bitmap64) => ({
  options: { ...options, "deletion-vectors.enabled": "true", "deletion-vectors.bitmap64": `${bitmap64}` },
});
const remove = (seed, rate = 0.3) => ({ op: "mark-deleted", seed, rate });

test("deleted rows stay deleted, and the others keep their ids, when columns and ranges are joined", async () => {
  for (const seed of seeds(2)) {
    const steps = [append(1, 70_000), append(2, 3), update(3, ["a"]), remove(seed), append(4), remove(5, 0.9)];
    steps.push(update(6, ["c"], 0.5), append(7));
    const { folder, table, tracked } = await build(steps, undefined, withVectors(seed % 2 === 0));
    const [schema, message] = [newest(filesOf(folder), "schema"), `seed ${seed}`];
    const assertReadsAsJava = async () =>
      assertSameRows(schema, await collect(table.rows()), await java.text("read", folder), { message });
    await assertReadsAsJava();
    const before = await tracked(false);
    assert.ok(before.length > 100 && before.length < 10_000, message);
    await table.compact({ strategy: "horizontal", verify: true });
    assert.deepEqual([(await table.info()).files, await tracked(false)], [4, before], message);
    await table.commit(await table.execute({ verify: true }));
    assert.deepEqual([(await table.info()).files, await tracked(false)], [1, before], message);
    const { findings, advice } = await table.validate({ deep: true });
    assert.deepEqual([findings, advice], [[], []], message);
    for (const step of [remove(8), append(9), { op: "expire", retain: 1 }]) await java.play(folder, step);
    await assertReadsAsJava();
  }
});

test("a join is refused if its message drops the vectors, and conflicts with a later delete", async () => {
  const steps = [append(1), append(2), update(3, ["a"]), remove(4)];
  const { folder, table } = await build(steps, undefined, withVectors(false));
  const made = await table.execute();
  const edited = structuredClone(made);
  assert.equal(edited[0].compactIncrement.newIndexFiles.splice(0).length, 1);
  await assert.rejects(table.commit(edited), { code: "invalid-input", message: /deletion vectors of its rows/ });
  await java.play(folder, remove(5));
  await assert.rejects(table.commit(made), { code: "conflict" });
});

test("a vector on a newer file of a range is a warning, and the table is not compacted", async () => {
  const steps = [append(1), update(2, ["a"]), { ...remove(3), everyFile: true }];
  const { table } = await build(steps, undefined, withVectors(false));
  const { findings } = await table.validate();
  assert.deepEqual(
    findings.map(({ code }) => code),
    ["vector-stale"],
  );
  await assert.rejects(table.compact(), { code: "unsupported", message: /not the oldest file of its rows/ });
});

test("a plan or message that would part a range from its files or ids is refused", async () => {
  const { table } = await build([append(1), append(2), append(3), update(4, ["a"])]);
  const picking = (pick) => (list) => [{ files: pick(list.buckets[0].files) }];
  for (const [pick, message] of [
    [(files) => files.slice(1), /each file of the rows from 0/],
    [(files) => files.filter((_, index) => index % 3 !== 1), /neighbouring ids/],
  ]) {
    await assert.rejects(table.plan({ strategy: picking(pick) }), { code: "invalid-input", message });
  }
  const made = await table.execute();
  for (const edit of [{ firstRowId: 1 }, { maxSequenceNumber: 9 }, { records: 89 }, { writeColumns: ["a"] }]) {
    const messages = structuredClone(made);
    Object.assign(messages[0].compactIncrement.compactAfter[0], edit);
    await assert.rejects(table.commit(messages), { code: "invalid-input" });
  }
});
