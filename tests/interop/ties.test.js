// Writers that begin from one snapshot draw the same sequence numbers. Java says how their records merge.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { createTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { seeded, seeds } from "../support/histories.js";
import { startOracle } from "../support/oracle.js";
import { collect, copyOf, scratch } from "../support/tables.js";

const java = startOracle();
after(java.stop);

/** Its result spells out the whole order of a key's records. */
const LISTING = { "merge-engine": "aggregation", "fields.v.aggregate-function": "listagg" };
const ENGINES = [{}, { "merge-engine": "partial-update" }, LISTING, LISTING, { ...LISTING, "force-lookup": "true" }];

async function create(options) {
  const folder = join(scratch(), "table");
  const definition = { schema: "id INT, v STRING, s INT, pad STRING", primaryKeys: ["id"] };
  const table = await createTable(fsStore(folder), { ...definition, options: { "write-only": "true", ...options } });
  return { folder, table };
}

/** Most writers give a key the same place among their rows, and so the same number. */
async function writeConcurrently(random, table, name, writers, pad = null) {
  const writes = [];
  for (let writer = 0; writer < writers; writer++) {
    const first = random.pick([0, 0, 10, 20, 40]);
    const row = (_, place) => {
      const id = first + (random.chance(70) ? (place + 40 - first) % 10 : random.below(14));
      return { id, v: `${name}${writer}`, s: random.below(2), pad };
    };
    writes.push(await table.write(Array.from({ length: 1 + random.below(12) }, row)));
  }
  for (const messages of writes) await table.commit(messages);
}

const values = (rows) => rows.map(({ id, v }) => [id, v]).sort(([a], [b]) => a - b);
const ours = async (table) => values(await collect(table.rows()));
const javas = async (folder) => values(await java.lines("read", folder));

function sortEngine(random) {
  return random.chance(60) ? {} : { "sort-engine": "min-heap", "read.batch-size": random.pick(["3", "1024"]) };
}

test("a read breaks ties as Java's does, and no compaction changes the outcome", async () => {
  for (const seed of seeds(30)) {
    const random = seeded(seed);
    const options = {
      ...random.pick(ENGINES),
      ...sortEngine(random),
      ...(random.chance(30) && { "sort-spill-threshold": "2" }),
      ...(random.chance(25) && { "sequence.field": "s" }),
    };
    const { folder, table } = await create(options);
    const message = `seed ${seed}: ${JSON.stringify(options)}`;
    for (const name of "ab") {
      await writeConcurrently(random, table, name, 2 + random.below(random.pick([3, 3, 16])));
      const expected = await javas(folder);
      assert.deepEqual(await ours(table), expected, message);
      const execution = { batchRows: 1 + random.below(9) };
      await table.compact({ strategy: name === "a" ? "full" : "tiered", verify: true, execution });
      assert.deepEqual(await javas(folder), expected, message);
    }
  }
});

test("where readers skip level 0, a compaction breaks ties as Java's does", async () => {
  const hiding = [{ "merge-engine": "first-row" }, { ...LISTING, "deletion-vectors.enabled": "true" }];
  for (const seed of seeds(12)) {
    const random = seeded(seed);
    const { folder, table } = await create({ ...hiding[seed % 2], ...sortEngine(random) });
    await writeConcurrently(random, table, "a", 2 + random.below(6));
    const copy = copyOf(folder);
    await Promise.all([java.text("compact", copy), table.compact({ verify: true })]);
    assert.deepEqual(await ours(table), await javas(copy), `seed ${seed}`);
  }
});

test("a merge in several passes breaks them alike or, for a heap, asks for memory", async () => {
  for (const engine of ["loser-tree", "min-heap"]) {
    const { folder, table } = await create({ ...LISTING, "sort-engine": engine });
    await writeConcurrently(seeded(1), table, "a", 70, "x".repeat(40_000));
    const [expected, memoryBytes] = [await javas(folder), 2 << 20];
    await assert.rejects(collect(table.rows({ memoryBytes })), { code: "memory-limit" });
    const compaction = table.compact({ memoryBytes, verify: true });
    if (engine === "min-heap") await assert.rejects(compaction, { code: "memory-limit", message: /min-heap/ });
    else await compaction;
    assert.deepEqual(await ours(table), expected);
  }
});
