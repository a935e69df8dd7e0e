// The model again, with batches large enough for the fast paths. A failure names its seed.

import { test } from "node:test";
import { createTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { columnList, FUNCTIONS, randomRows, randomTable, seeded, seeds } from "../support/histories.js";
import { Model, modelled } from "../support/model.js";
import { assertSameRows } from "../support/rows.js";
import { collect, newest } from "../support/tables.js";

/** Dense, scattered, and in two clusters whose keys differ only in bits that are not counted. */
const SPREADS = [(n) => n, (n) => Math.imul(n, 0x9e3779b1), (n) => (n % 2 ? 2 ** 31 - 1 - n : -(2 ** 31) + n)];

test("large commits, and small ones on top of them, merge as in the model", async () => {
  for (const seed of seeds(20)) {
    const [random, store] = [seeded(seed), memoryStore()];
    const definition = randomTable(random, modelled(FUNCTIONS));
    const options = { ...definition.options, bucket: 1 };
    const columns = `id INT, ${columnList(definition.columns)}`;
    const table = await createTable(store, { schema: columns, primaryKeys: ["id"], options });
    const [model, spread] = [new Model(definition), random.pick(SPREADS)];
    for (const sizes of [[700, 500, 300], [9]]) {
      for (const size of sizes) {
        const rows = randomRows(random, definition, size, () => ({ id: spread(random.below(900)) }));
        await table.commit(await table.write(rows));
        model.commit(rows);
      }
      await table.compact();
      model.compact();
      const message = `seed ${seed}: ${JSON.stringify(options)}`;
      assertSameRows(newest(store.files, "schema"), await collect(table.rows()), model.rows(), { message });
    }
  }
});
