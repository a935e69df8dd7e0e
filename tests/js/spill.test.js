// Merges of more files than the memory budget can hold open.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { columnList, FUNCTIONS, randomRows, randomTable, seeded, seeds } from "../support/histories.js";
import { Model, modelled } from "../support/model.js";
import { assertSameRows } from "../support/rows.js";
import { collect, newest } from "../support/tables.js";

const memoryBytes = 1 << 20;
const isSpill = (path) => path.includes("/spill-");

async function watched(definition) {
  const [store, spills] = [memoryStore(), []];
  const put = store.put;
  store.put = (path, bytes) => {
    if (isSpill(path)) spills.push(path);
    return put(path, bytes);
  };
  return { store, spills, table: await createTable(store, { primaryKeys: ["id"], ...definition }) };
}

test("under any engine, spilling gives the model's rows and leaves no scratch file", async () => {
  for (const seed of seeds(12)) {
    const random = seeded(seed);
    const definition = randomTable(random, modelled(FUNCTIONS));
    definition.columns.pad = "STRING";
    const { options, columns } = definition;
    if (options["merge-engine"] === "aggregation") options["fields.pad.aggregate-function"] = "last_value";
    const { store, spills, table } = await watched({ schema: `id INT, ${columnList(columns)}`, options });
    const model = new Model(definition);
    for (let commit = 0; commit < 70; commit++) {
      const rows = randomRows(random, definition, 6, () => ({ id: random.below(40), pad: `${commit} `.repeat(2500) }));
      model.commit(rows);
      await table.commit(await table.write(rows));
      if (commit === 3) await table.compact().then(() => model.compact());
    }
    model.compact();
    await table.compact({ memoryBytes, verify: true, execution: { batchRows: 1 + random.below(9) } });
    const message = `seed ${seed}: ${JSON.stringify(options)}`;
    assert.ok(spills.length > 0 && ![...store.files.keys()].some(isSpill), message);
    assertSameRows(newest(store.files, "schema"), await collect(table.rows()), model.rows(), { message });
  }
});

test("records with one sequence number are folded as a read folds them, through several passes", async () => {
  const options = { "merge-engine": "aggregation", "fields.order.aggregate-function": "listagg" };
  const { store, spills, table } = await watched({ schema: "id INT, order STRING, pad STRING", options });
  const [writes, pad] = [[], "x".repeat(4000)];
  const rowsOf = (n) => [
    { id: 0, order: `${n}` },
    { id: 1 + n, pad },
    { id: 999, order: `${n}` },
  ];
  for (let n = 0; n < 300; n++) writes.push(await table.write(rowsOf(n)));
  await table.commit(writes.flat());
  await assert.rejects(collect(table.rows({ memoryBytes })), { code: "memory-limit" });

  // tests/interop/ties.test.js holds a read to Java's.
  const unspilled = await collect(table.rows());
  const [before, put] = [new Map(store.files), store.put];
  store.put = (path, bytes) => (spills.length === 3 ? Promise.reject(new Error("full")) : put(path, bytes));
  await assert.rejects(table.compact({ memoryBytes }), { code: "storage" });
  assert.deepEqual(store.files, before);

  store.put = put;
  await table.compact({ memoryBytes });
  assert.deepEqual(await collect(table.rows()), unspilled);
  assert.deepEqual([unspilled.length, new Set(unspilled[0].order.split(",")).size], [302, 300]);
});

test("a page that cannot fit is an error that names the budget, and nothing is left", async () => {
  const { store, table } = await watched({ schema: "id INT, pad STRING" });
  for (const letter of "ab") await table.commit(await table.write({ id: 1, pad: letter.repeat(2 << 20) }));
  const before = new Map(store.files);
  await assert.rejects(table.compact({ memoryBytes }), { code: "memory-limit", message: /\.parquet.* MiB or more/ });
  assert.deepEqual(store.files, before);
});
