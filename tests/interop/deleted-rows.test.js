// Append tables with deletion vectors, and record expiry, with Java as the judge.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { seeded, seeds } from "../support/histories.js";
import { startOracle } from "../support/oracle.js";
import { python } from "../support/python.js";
import { assertSameRows } from "../support/rows.js";
import { collect, copyOf, filesOf, fixture, newest } from "../support/tables.js";
import { assertSameChangelog, liftLevelZero, snapshotOf } from "./changes.js";

const java = startOracle();
after(java.stop);

for (const seed of seeds(6)) {
  test(`an append table with deletion vectors, seed ${seed}`, async () => {
    const random = seeded(seed);
    const tracksRows = seed % 3 === 0;
    const options = {
      "write-only": "true",
      "deletion-vectors.enabled": "true",
      "deletion-vectors.bitmap64": `${seed % 2 === 0}`,
      "deletion-vector.index-file.target-size": random.pick(["100 b", "2 mb"]),
      "index-file-in-data-file-dir": `${random.chance(30)}`,
      "row-tracking.enabled": `${tracksRows}`,
    };
    const folder = await java.build({ schema: { p: "INT NOT NULL", name: "STRING" }, partitionKeys: ["p"], options });
    const [table, schema] = [await openTable(fsStore(folder)), newest(filesOf(folder), "schema")];
    const read = async (...view) => (await java.text("read", folder, ...view)).split("\n").sort().join("\n");
    const view = tracksRows ? ["--system", "row_tracking"] : [];
    for (let round = 0; round < 3; round++) {
      const rows = random.pick([10, 200]);
      await java.play(folder, {
        op: "random",
        seed: random.below(1e6),
        commits: 3,
        rows,
        columns: { p: { values: [1, 2] } },
      });
      await java.play(folder, { op: "mark-deleted", seed: random.below(1e6), rate: random.pick([0.05, 0.4, 0.9]) });
      const expected = await read(...view);
      assertSameRows(schema, await collect(table.rows()), await read());
      const some = ({ buckets }) => buckets.map(({ files }) => ({ files: files.slice(1, 3) }));
      await table.compact({ strategy: round < 2 ? some : "binpack", verify: true });
      assert.equal(await read(...view), expected);
      const stated = (await table.files()).buckets.flatMap(({ files }) =>
        files.map((file) => [file.name, file.deletedRecords]),
      );
      const counted = (await java.lines("files", folder)).map((file) => [file.file, file.dvCardinality ?? 0]);
      assert.deepEqual(stated.sort(), counted.sort());
    }
    const expected = await read();
    await table.compact({ strategy: "deletes" });
    await java.text("expire", folder, "--retain", 1);
    assert.equal(await read(), expected);
    assert.deepEqual(
      [...filesOf(folder).keys()].filter((path) => /(?<!manifest)\/index-/.test(path)),
      [],
    );
  });
}

test("a bucketed append table keeps one index file, and the order of its rows", async () => {
  const options = { "write-only": "true", "deletion-vectors.enabled": "true", bucket: "1", "bucket-key": "n" };
  const steps = [{ op: "random", seed: 3, commits: 5, rows: 50 }];
  const folder = await java.build({ schema: { n: "INT NOT NULL" }, options, steps });
  // The oracle marks rows only where there are no buckets, and one index file is the same in either kind of table.
  await java.play(folder, { op: "mark-deleted", seed: 1, rate: 0.3, with: { bucket: "-1" } });
  const [table, expected] = [await openTable(fsStore(folder)), await java.text("read", folder)];
  assert.ok(expected.split("\n").length < 220);
  await table.compact({ strategy: ({ buckets }) => [{ files: buckets[0].files.slice(1, 3) }], verify: true });
  assert.equal(await java.text("read", folder), expected);
  // Java's own full compaction takes the files in the order of its heap.
  await java.text("compact", folder);
  assertSameRows(newest(filesOf(folder), "schema"), await java.text("read", folder), expected);
});

for (const op of ["mark-deleted", "drop-deletion-vectors"]) {
  test(`Java's ${op} between plan and commit is a conflict`, async () => {
    const folder = fixture("features/append-deletion-vectors").copy();
    const table = await openTable(fsStore(folder));
    const messages = await table.execute();
    await java.play(folder, { op, seed: 5, rate: 0.2 });
    await assert.rejects(table.commit(messages), { code: "conflict" });
  });
}

for (const [name, strategy] of [
  ["deletion-vectors-level-0", liftLevelZero],
  ["append-dv-partial-compaction", { name: "binpack", deletedShare: 1 }],
]) {
  test(`pypaimon applies the vectors that lithify wrote for ${name}`, async () => {
    const { copy, expectedCompacted } = fixture(`features/${name}`);
    const folder = copy();
    const table = await openTable(fsStore(folder));
    await table.compact({ strategy });
    assert.ok((await table.files()).buckets[0].files.some((file) => file.deletedRecords > 0));
    assertSameRows(
      newest(filesOf(folder), "schema"),
      (await python("peer.py", "read", folder)).rows,
      expectedCompacted,
    );
  });
}

const HOUR = 3_600_000;
const TIMES = {
  INT: (millis) => Math.floor(millis / 1000),
  BIGINT: (millis, id) => (id % 2 ? millis : Math.floor(millis / 1000)),
  "TIMESTAMP(3)": (millis) => new Date(millis).toISOString().slice(0, -1),
  "TIMESTAMP(6) WITH LOCAL TIME ZONE": (millis) => new Date(millis).toISOString(),
};

for (const [index, [type, stored]] of Object.entries(TIMES).entries()) {
  test(`records expire by a ${type} as in Java`, async () => {
    const random = seeded(index + 1);
    const options = {
      bucket: "2",
      "write-only": "true",
      "merge-engine": random.pick(["deduplicate", "partial-update"]),
      "changelog-producer": ["none", "lookup", "full-compaction", "none"][index],
    };
    const row = (id) => {
      const at = random.chance(15) ? null : stored(Date.now() - random.pick([-5, 1, 3, 900]) * HOUR, id);
      return { id, note: random.pick([null, "a", "b"]), at };
    };
    const write = () => ({ op: "write", rows: Array.from({ length: 60 }, () => row(random.below(80))) });
    const schema = { id: "INT NOT NULL", note: "STRING", at: type };
    const javas = await java.build({ schema, primaryKeys: ["id"], options, steps: [write(), { op: "compact" }] });
    await java.play(javas, { op: "alter", changes: [{ set: "record-level.time-field", value: "at" }] });
    // First only the top level, whose statistics show the expired records; then a merge.
    for (const age of ["10 days", "120 min"]) {
      await java.play(javas, { op: "alter", changes: [{ set: "record-level.expire-time", value: age }] });
      const [ours, since, before] = [copyOf(javas), snapshotOf(javas), await java.text("read", javas)];
      await (await openTable(fsStore(ours))).compact({ verify: true });
      await java.text("compact", javas);
      const expected = await java.text("read", javas);
      assert.ok(expected.length < before.length);
      assertSameRows(newest(filesOf(ours), "schema"), await java.text("read", ours), expected);
      await assertSameChangelog(java, [ours, since], [javas, since]);
      await java.play(javas, write());
    }
  });
}
