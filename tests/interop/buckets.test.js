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
    commits: 3,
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
    const inSteps = async () => {
      const { length } = (await table.plan({ strategy: "tiered", maxBytes: 3000 })).tasks;
      await table.compact({ strategy: "tiered", maxBytes: 3000, verify: true });
      assert.ok(length > 0);
      await table.commit(await table.execute());
    };
    for (const [seed, place] of [() => table.compact({ verify: true }), inSteps].entries()) {
      await java.play(folder, write(seed));
      const [javas, files] = [copyOf(folder), filesOf(folder)];
      const [schema, { id }] = [newest(files, "schema"), newest(files, "snapshot")];
      assertSameRows(schema, await collect(table.rows()), await java.text("read", folder));
      await java.text("compact", javas);
      await place();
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
