// Sorting and clustering keep every row, within the memory budget, and let filters skip files.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTable, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { seeded } from "../support/histories.js";
import { sorted } from "../support/rows.js";
import { collect, fixture, lithify, output } from "../support/tables.js";

const append = async (table, rows) => table.commit(await table.write(rows));
const sort = (...columns) => ({ name: "sort", columns });
const cluster = (...columns) => ({ name: "cluster", columns });

async function visits(count, definition) {
  const [store, random] = [memoryStore(), seeded(count)];
  const table = await createTable(store, { schema: "id INT, n INT, url STRING, x DOUBLE", ...definition });
  const rows = Array.from({ length: count }, (_, id) => ({
    id,
    n: random.chance(2) ? null : Math.floor(1.02 ** random.below(900)),
    url: `https://shop.example/products/${String(random.below(1e6)).padStart(6, "0")}`,
    x: random.below(1e6) / 1e6 - 0.5,
  }));
  for (const part of [0, 1, 2])
    await append(
      table,
      rows.filter(({ id }) => id % 3 === part),
    );
  return { store, table, rows };
}

for (const [count, memoryBytes] of [
  [3000, undefined],
  [200_000, 1 << 20],
]) {
  test(`${count} rows are sorted ${memoryBytes ? "through spills, in a tenth of their size" : "in memory"}`, async () => {
    const { store, table, rows } = await visits(count, {
      options: { "parquet.page.size": "16kb", "parquet.dictionary.page.size": "16kb" },
    });
    const spills = new Set();
    const get = (path, range) => store.get(spills.add(/spill-.*/.exec(path)?.[0]) && path, range);
    await (await openTable({ ...store, get })).compact({ strategy: sort("n", "url", "id"), memoryBytes, verify: true });
    const expected = rows.sort((a, b) => (a.n ?? -1) - (b.n ?? -1) || (a.url > b.url) - (a.url < b.url) || a.id - b.id);
    assert.deepEqual(await collect(table.rows()), expected);
    assert.equal(spills.size > 40, memoryBytes !== undefined);
    assert.ok([...store.files.keys()].every((path) => !path.includes("spill-")));
  });
}

test("a range of any clustered column opens a third of the files at most, however its values are spread", async () => {
  const { store, table, rows } = await visits(64_000, { options: { "metadata.stats-mode": "full" } });
  await table.compact({ strategy: cluster("n", "url"), execution: { targetFileRows: 1000 }, verify: true });
  assert.deepEqual(sorted(await collect(table.rows())), sorted(rows));
  const opened = new Set();
  const reader = await openTable({ ...store, get: (path, range) => store.get(opened.add(path) && path, range) });
  for (const name of ["n", "url"]) {
    const values = rows
      .map((row) => row[name])
      .filter((value) => value !== null)
      .sort((a, b) => (a > b) - (a < b));
    for (const start of [10_000, 30_000, 50_000]) {
      opened.clear();
      await collect(
        reader.rows({ where: { sql: `${name} BETWEEN ? AND ?`, params: [values[start], values[start + 600]] } }),
      );
      const files = [...opened].filter((path) => path.endsWith(".parquet")).length;
      assert.ok(files > 0 && files <= 64 / 3, `${name}: ${files} files`);
    }
  }
});

test("a plan travels with its order, and rows that are appended meanwhile survive", async () => {
  const { table, rows } = await visits(300);
  const plan = JSON.parse(JSON.stringify(await table.plan({ strategy: sort("id") })));
  const messages = await table.execute({ plan });
  const late = { id: -1, n: 1, url: "", x: 0 };
  await append(table, [late]);
  await table.commit(messages);
  assert.deepEqual(
    (await collect(table.rows())).filter(({ id }) => id >= 0),
    rows,
  );
  assert.deepEqual(await collect(table.rows({ where: "id < 0" })), [late]);
  assert.equal((await table.history()).snapshots.at(-1).commitKind, "COMPACT");
});

test("what has no order, or promises another, is refused, also in an edited plan", async () => {
  const evolving = { "row-tracking.enabled": true, "data-evolution.enabled": true };
  for (const [definition, columns, message] of [
    [{ primaryKeys: ["id"] }, ["n"], /primary key/],
    [{ options: { bucket: 1, "bucket-key": "id" } }, ["n"], /bucket-append-ordered/],
    [{ options: evolving }, ["n"], /data evolution/],
    [{}, ["nope"], /no column "nope"/],
    [{}, ["n", "n"], /twice/],
    [{}, [], /name a column/],
    [{ schema: "id INT, n INT, url STRING, x DOUBLE, tags ARRAY<INT>" }, ["tags"], /no order/],
  ]) {
    const { table } = await visits(9, definition);
    await assert.rejects(table.compact({ strategy: sort(...columns) }), { code: "invalid-input", message });
    const plan = await table.plan();
    plan.tasks[0].order = { columns, clusters: true };
    await assert.rejects(table.compact({ plan }), { code: "invalid-input", message });
  }
});

test("the command takes one order", () => {
  const [table, names] = [fixture("features/append-deletion-vectors").copy(), ["name", "at"]];
  const rows = () => output("read", table, "--json").split("\n").sort();
  const before = rows();
  for (const flag of ["--sort-by", "--cluster-by"]) {
    assert.match(output("compact", table, flag, names.join(","), "--verify"), /^Compacted/);
    assert.deepEqual(rows(), before);
  }
  assert.equal(lithify("compact", table, "--sort-by", names[0], "--strategy", "binpack").status, 2);
});
