// ORC and Avro tables that Java wrote: whole, and damaged.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { seeded } from "../support/histories.js";
import { assertSameRows } from "../support/rows.js";
import { collect, fixture, newest } from "../support/tables.js";

const compact = async (store) => (await openTable(store)).compact();

async function foreignInputs(store) {
  const { tasks } = await (await openTable(store)).plan();
  const paths = tasks.flatMap((task) => task.rewrites.flat().map((file) => `${task.directory}/${file.name}`));
  return paths.filter((path) => /\.(orc|avro)$/.test(path));
}

for (const name of ["orc", "avro", "format-per-level", "orc-encodings"]) {
  const { inMemory, expected } = fixture(`features/${name}`);

  test(`${name} reads as in Java, before and after it is compacted into Parquet`, async () => {
    const store = inMemory();
    const [table, schema] = [await openTable(store), newest(store.files, "schema")];
    assertSameRows(schema, await collect(table.rows()), expected);
    const before = new Set(store.files.keys());
    const saysParquet = ({ notes }) => notes.some((note) => note.startsWith("New files will be Parquet, not "));
    // The table with a format for each level has Parquet at the top.
    const isAnnounced = name !== "format-per-level";
    assert.equal(saysParquet(await table.plan()), isAnnounced);
    assert.equal(saysParquet(await table.compact({ verify: true })), isAnnounced);
    const added = [...store.files.keys()].filter((path) => path.includes("bucket-") && !before.has(path));
    assert.ok(added.length > 0 && added.every((path) => path.endsWith(".parquet")));
    assertSameRows(schema, await collect(table.rows()), expected);
  });

  test(`a file of ${name} that is cut short or blanked is named`, async () => {
    for (const path of await foreignInputs(inMemory())) {
      const bytes = inMemory().files.get(path);
      for (const damaged of [new Uint8Array(), bytes.subarray(0, -1), new Uint8Array(bytes.length)]) {
        const store = inMemory();
        store.files.set(path, damaged);
        await assert.rejects(compact(store), { code: "corrupt", file: path });
      }
    }
  });

  test(`changed bytes in ${name} never trap`, async () => {
    const [whole, random, rounds] = [inMemory(), seeded(1), Number(process.env.LITHIFY_FLIPS ?? 250)];
    const paths = await foreignInputs(whole);
    let refused = 0;
    for (let round = 0; round < rounds; round++) {
      const [store, path] = [memoryStore(whole.files), random.pick(paths)];
      const bytes = Uint8Array.from(store.files.get(path));
      bytes[random.below(bytes.length)] ^= random.chance(50) ? 1 << random.below(8) : 0xff;
      store.files.set(path, bytes);
      const before = new Map(store.files);
      await compact(store).catch((error) => {
        refused++;
        assert.ok(["corrupt", "unsupported", "memory-limit"].includes(error.code), `round ${round}: ${error.message}`);
        assert.deepEqual(store.files, before);
      });
    }
    assert.ok(refused > rounds / 10);
  });
}
