// Which compaction `maintain` chooses, and when it leaves a bucket to another writer.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { test } from "node:test";
import { maintain, openTable } from "lithify";
import { append, clockOf, DAY, HOUR, KEYED, upserts, warehouse } from "../support/warehouses.js";

const WIDE = { schema: "id INT, pad BYTES", primaryKeys: ["id"] };
const padded = (first, count) => Array.from({ length: count }, (_, at) => ({ id: first + at, pad: randomBytes(200) }));
const runsOf = async (table) => (await table.info()).maxSortedRuns;

const BASE = [padded(0, 2500), padded(2500, 2500)];

/** A large compacted base, so that only a full compaction reaches it. */
async function withBase(lake, name, options = {}) {
  const table = await lake.create(name, WIDE, options, ...BASE);
  await table.compact();
  return table;
}

test("over 30 small commits it rewrites at most twice what tiered does, and all of it once idle", async (t) => {
  const [clock, lake] = [clockOf(t), warehouse()];
  const [kept, tiered] = [await withBase(lake, "a.kept"), await withBase(lake, "b.tiered")];
  const bytes = { kept: 0, tiered: 0 };
  for (let commit = 0; commit < 30; commit++) {
    const rows = padded(commit * 100, 5);
    for (const table of [kept, tiered]) await append(table, rows);
    clock.advance(HOUR);
    bytes.kept += (await maintain(lake.at("a.kept"))).tables[0].done.bytesRewritten;
    const plan = await tiered.plan({ strategy: "tiered" });
    bytes.tiered += plan.tasks.flatMap((task) => task.rewrites.flat()).reduce((sum, file) => sum + file.bytes, 0);
    await tiered.compact({ plan });
    assert.ok((await runsOf(kept)) <= 5);
  }
  t.diagnostic(`rewritten: ${JSON.stringify(bytes)}`);
  assert.ok(bytes.kept > 0 && bytes.kept <= 2 * bytes.tiered, JSON.stringify(bytes));
  clock.advance(DAY + 1);
  await maintain(lake.at("a.kept"));
  assert.equal(await runsOf(kept), 1);
  assert.deepEqual(await lake.rows("a.kept"), await lake.rows("b.tiered"));
});

test("an append table's joined file is not rewritten for each few small ones", async (t) => {
  const [clock, lake] = [clockOf(t), warehouse()];
  const table = await lake.create("a.log", { schema: WIDE.schema }, {}, padded(0, 5000));
  const { bytes: base } = await table.info();
  let rewritten = 0;
  for (let commit = 0; commit < 30; commit++) {
    await append(table, padded(5000 + commit, 1));
    rewritten += (await maintain(lake.store)).tables[0].done.bytesRewritten;
    assert.ok((await table.info()).files <= 8);
  }
  assert.ok(rewritten < base / 10, `${rewritten} of ${base}`);
  await append(table, padded(5030, 1));
  clock.advance(DAY + 1);
  await maintain(lake.store);
  assert.equal((await table.info()).files, 1);
  assert.deepEqual(
    (await lake.rows("a.log")).map(({ id }) => id),
    [...Array(5031).keys()],
  );
});

test("each partition is judged by itself", async (t) => {
  const [clock, lake] = [clockOf(t), warehouse()];
  const definition = { schema: "day INT, id INT", primaryKeys: ["day", "id"], partitionKeys: ["day"] };
  const table = await lake.create("a.t", definition, {}, [{ day: 1, id: 1 }], [{ day: 1, id: 1 }]);
  clock.advance(2 * DAY);
  for (const id of [1, 1]) await append(table, [{ day: 2, id }]);
  await maintain(lake.store);
  assert.deepEqual(
    (await table.info()).buckets.map(({ sortedRuns }) => sortedRuns),
    [1, 2],
  );
});

test("compaction.optimization-interval and its kin bring a full compaction forward", async (t) => {
  const [clock, lake] = [clockOf(t), warehouse()];
  const cases = {
    usual: [{}, [2, 3, 4, 2]],
    interval: [{ "compaction.optimization-interval": "150 min" }, [2, 3, 1, 2]],
    commits: [{ "full-compaction.delta-commits": 2 }, [2, 1, 2, 1]],
    changelog: [{ "changelog-producer": "full-compaction" }, [1, 1, 1, 1]],
    total: [{ "compaction.total-size-threshold": "10 mb" }, [1, 1, 1, 1]],
    incremental: [{ "compaction.incremental-size-threshold": "30 kb" }, [2, 1, 2, 1]],
    peak: [
      { "compaction.offpeak.start.hour": 22, "compaction.offpeak.end.hour": 6, "compaction.offpeak-ratio": 5000 },
      [2, 3, 4, 2],
    ],
    "off-peak": [
      { "compaction.offpeak.start.hour": 15, "compaction.offpeak.end.hour": 6, "compaction.offpeak-ratio": 5000 },
      [2, 3, 4, 1],
    ],
  };
  const [tables, runs] = [{}, {}];
  for (const [name, [options]] of Object.entries(cases))
    [tables[name], runs[name]] = [await withBase(lake, `a.${name}`, options), []];
  for (let commit = 0; commit < 4; commit++) {
    clock.advance(HOUR);
    for (const table of Object.values(tables)) await append(table, padded(0, 100));
    clock.advance(1);
    await maintain(lake.store);
    for (const [name, table] of Object.entries(tables)) runs[name].push(await runsOf(table));
  }
  assert.deepEqual(runs, Object.fromEntries(Object.entries(cases).map(([name, [, expected]]) => [name, expected])));
});

test("rows that only a compaction shows are shown at once", async () => {
  const lake = warehouse();
  await lake.create("a.vectors", KEYED, { "deletion-vectors.enabled": true }, ...upserts(1));
  await lake.create("a.first", KEYED, { "merge-engine": "first-row" }, ...upserts(1));
  await maintain(lake.store);
  for (const name of ["a.vectors", "a.first"]) assert.deepEqual(await lake.rows(name), upserts(1)[0]);
});

test("compaction.force-rewrite-all-files does not rewrite a bucket on every run", async () => {
  const lake = warehouse();
  await lake.create(
    "a.t",
    KEYED,
    { "compaction.force-rewrite-all-files": true, "lithify.compaction": "full" },
    ...upserts(2),
  );
  assert.equal((await maintain(lake.store)).tables[0].done.filesCompacted, 2);
  assert.equal((await maintain(lake.store)).tables[0].outcome, "nothing-to-do");
});

const PARTITIONED = { schema: "part INT, id INT", primaryKeys: ["part", "id"], partitionKeys: ["part"] };

/** Both partitions need a compaction. The last commit, to the first, is made to look like another writer's. */
async function besideWriter(lake, { kind, isStream, options = {}, commits = 6 }) {
  const both = Array.from({ length: commits - 1 }, () => [
    { part: 1, id: 1 },
    { part: 2, id: 1 },
  ]);
  const table = await lake.create("a.t", PARTITIONED, options, ...both, [{ part: 1, id: 1 }]);
  const snapshot = { ...lake.json("a.t", `snapshot/snapshot-${commits}`), commitUser: "flink", commitKind: kind };
  const text = JSON.stringify({ ...snapshot, commitIdentifier: 0 }).replace(
    '"commitIdentifier":0',
    `"commitIdentifier":${isStream ? 7 : 2n ** 63n - 1n}`,
  );
  await lake.at("a.t").put(`snapshot/snapshot-${commits}`, Buffer.from(text));
  return table;
}

for (const [writer, setting, isLeft] of [
  ["a writer that has compacted", { kind: "COMPACT", isStream: false }, true],
  ["a streaming job that is yet to compact", { kind: "APPEND", isStream: true }, true],
  ["a dedicated streaming compaction", { kind: "COMPACT", isStream: true, options: { "write-only": true } }, true],
  ["a streaming job on a write-only table", { kind: "APPEND", isStream: true, options: { "write-only": true } }, false],
  ["a streaming job that plainly never compacts", { kind: "APPEND", isStream: true, commits: 12 }, false],
  ["a batch job that appends", { kind: "APPEND", isStream: false }, false],
  ["a batch compaction that has ended", { kind: "COMPACT", isStream: false, options: { "write-only": true } }, false],
]) {
  test(`the bucket of ${writer} is ${isLeft ? "left alone, for an hour" : "compacted"}`, async (t) => {
    const [clock, lake] = [clockOf(t), warehouse()];
    const table = await besideWriter(lake, setting);
    const runs = async () => (await table.info()).buckets.map(({ sortedRuns }) => sortedRuns);
    for (const _ of [1, 2]) {
      const { notes } = (await maintain(lake.store)).tables[0];
      assert.deepEqual(await runs(), [isLeft ? 6 : 1, 1]);
      assert.deepEqual(
        notes,
        isLeft ? ["Left part=1/bucket-0 alone: another writer compacts there, and would have to restart."] : [],
      );
    }
    clock.advance(HOUR + 1);
    await maintain(lake.store);
    assert.deepEqual(await runs(), [1, 1]);
  });
}

test("a plan warns of a restart only while a job that compacts shows", async (t) => {
  const clock = clockOf(t);
  const warns = async (lake) =>
    (await (await openTable(lake.at("a.t"))).plan()).noteDetails.some(({ code }) => code === "not-write-only");
  const [streamed, batched, own] = [warehouse(), warehouse(), warehouse()];
  await besideWriter(streamed, { kind: "APPEND", isStream: true });
  await besideWriter(batched, { kind: "APPEND", isStream: false });
  await own.create("a.t", KEYED, {}, ...upserts(2));
  assert.deepEqual(await Promise.all([streamed, batched, own].map(warns)), [true, false, false]);
  clock.advance(2 * HOUR);
  assert.equal(await warns(streamed), false);
});
