// Dynamic and postponed buckets, beside Java.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { createTable, openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { assertSameRows, sorted } from "../support/rows.js";
import { collect, copyOf, filesOf, newest, scratch } from "../support/tables.js";

const java = startOracle();
after(java.stop);

const SUM = { "merge-engine": "aggregation", "fields.n.aggregate-function": "sum" };
const jsonLines = (rows) => rows.map((row) => JSON.stringify(row)).join("\n");

for (const [what, limits, buckets] of [
  ["grow", {}, 6],
  ["stop at their limit", { "dynamic-bucket.max-buckets": 2 }, 4],
]) {
  test(`Java and lithify take turns writing to dynamic buckets that ${what}`, async () => {
    const folder = scratch();
    const table = await createTable(fsStore(folder), {
      schema: "p INT, id STRING, at BIGINT, n INT",
      primaryKeys: ["p", "id", "at"],
      partitionKeys: ["p"],
      options: { ...SUM, bucket: -1, "dynamic-bucket.target-row-num": 20, ...limits },
    });
    const sums = new Map();
    for (let round = 0; round < 6; round++) {
      // In another order each time, so that a key that is not found lands in another bucket.
      const keys = Array.from({ length: 20 * round + 10 }, (_, key) => key).reverse();
      const rows = keys.map((key) => ({ p: key % 2, id: `key number ${key}`, at: key, n: round + 1 }));
      for (const row of rows) sums.set(row.at, { ...row, n: row.n + (sums.get(row.at)?.n ?? 0) });
      await (round % 2 ? java.write(folder, jsonLines(rows)) : table.commit(await table.write(rows)));
      if (round === 3) await table.compact();
    }
    assert.deepEqual(sorted(await java.lines("read", folder)), sorted([...sums.values()]));
    assert.equal((await table.info()).buckets.length, buckets);
  });
}

const postponed = (options, deleteRate) => ({
  schema: { p: "INT NOT NULL", id: "INT NOT NULL", n: "INT", note: "STRING" },
  primaryKeys: ["p", "id"],
  partitionKeys: ["p"],
  options: {
    bucket: "-2",
    "write-only": "true",
    "postpone.default-bucket-num": "3",
    "postpone.batch-write-fixed-bucket": "false",
    ...options,
  },
  write: (seed) => ({
    op: "random",
    seed,
    commits: 7,
    rows: 40,
    keys: 30,
    nullRate: 0.2,
    deleteRate,
    columns: { p: { values: [1, 2] }, n: { min: 0, max: 99 } },
  }),
});

for (const [options, deleteRate] of [
  [{}, 0.2],
  [{ ...SUM, "fields.note.aggregate-function": "listagg" }, 0],
  [{ "merge-engine": "partial-update", "sequence.field": "n" }, 0],
  [{ "deletion-vectors.enabled": "true" }, 0.2],
  [{ "changelog-producer": "lookup" }, 0.2],
  [{ "changelog-producer": "input" }, 0.2],
]) {
  test(`postponed rows under ${JSON.stringify(options)} end up as Java places them`, async () => {
    const { write, ...scenario } = postponed(options, deleteRate);
    const folder = await java.build({ ...scenario, steps: [] });
    const table = await openTable(fsStore(folder));
    for (const seed of [0, 1]) {
      await java.play(folder, write(seed));
      const [javas, files] = [copyOf(folder), filesOf(folder)];
      const [schema, { id }] = [newest(files, "schema"), newest(files, "snapshot")];
      assertSameRows(schema, await collect(table.rows()), await java.text("read", folder));
      await java.text("compact", javas);
      await table.compact({ verify: true });
      assertSameRows(schema, await java.text("read", folder), await java.text("read", javas));
      const layout = async (of) => {
        const { buckets } = await (await openTable(fsStore(of))).files();
        return buckets.map(({ directory, files }) => [directory, files.map((file) => [file.level, file.records])]);
      };
      assert.deepEqual(await layout(folder), await layout(javas));
      if (options["changelog-producer"] && seed === 0) {
        const changelog = async (of) =>
          sorted(await java.lines("changelog", of, id, newest(filesOf(of), "snapshot").id));
        assert.deepEqual(await changelog(folder), await changelog(javas));
      }
    }
    const rows = await java.text("read", folder);
    await java.text("expire", folder, "--retain", 1);
    const stored = [...filesOf(folder).keys()].filter((path) => /bucket-[^/]+\/data-/.test(path));
    assert.deepEqual([stored.length, await java.text("read", folder)], [(await table.info()).files, rows]);
  });
}

test("writers whose files have all sorts of key ranges are replayed by time", async () => {
  const { write, ...scenario } = postponed({}, 0);
  for (let seed = 0; seed < 6; seed++) {
    const folder = await java.build({ ...scenario, steps: [{ ...write(seed), commits: 14, rows: 3, keys: 12 }] });
    const javas = copyOf(folder);
    await java.text("compact", javas);
    await (await openTable(fsStore(folder))).compact();
    assert.deepEqual(sorted(await java.lines("read", folder)), sorted(await java.lines("read", javas)));
  }
});

test("placed in steps, postponed rows end up as if they had been written to fixed buckets", async () => {
  const { write, ...scenario } = postponed({}, 0.2);
  const steps = [write(1)];
  const fixed = await java.build({ ...scenario, options: { bucket: "3" }, steps });
  const folder = await java.build({ ...scenario, steps });
  const table = await openTable(fsStore(folder));
  await table.compact({ strategy: "tiered", maxBytes: 3000, verify: true });
  const { buckets } = await table.files();
  assert.ok(buckets.some(({ bucket }) => bucket === -2) && buckets.some(({ bucket }) => bucket >= 0));
  await table.commit(await table.execute());
  assert.deepEqual(sorted(await java.lines("read", folder)), sorted(await java.lines("read", fixed)));
});
