// Partitions, tags and consumers where Java is no guide: races, unknown zones and refusals. tests/interop has the rest.

import assert from "node:assert/strict";
import { test } from "node:test";
import { maintain, openTable } from "lithify";
import { append, clockOf, DAILY, DAY, HOUR, KEYED, upserts, warehouse, watched } from "../support/warehouses.js";

const UTC = { timeZone: "UTC" };
const WEEK = { "partition.expiration-time": "7 d" };
const TAGGED = { "tag.automatic-creation": "process-time", "snapshot.num-retained.min": 1 };
const inDays = (...days) => days.map((day, id) => ({ day, id }));
const daysOf = async (lake) => (await lake.rows("a.t")).map(({ day }) => day).sort();

for (const moment of [/^put .*manifest/, /^createIfAbsent .*snapshot-/]) {
  test(`a commit that lands at ${moment} is not swallowed, and the other partitions still go`, async (t) => {
    clockOf(t);
    const lake = warehouse();
    const table = await lake.create("a.t", DAILY, WEEK, inDays("2026-01-01", "2026-01-02"));
    let late;
    const store = watched(lake.store, (method, path) => {
      if (moment.test(`${method} ${path}`)) late ??= append(table, [{ day: "2026-01-02", id: 9 }]);
      return late;
    });
    const [{ outcome, done }] = (await maintain(store, UTC)).tables;
    assert.deepEqual([outcome, done.partitionsDropped], ["postponed", ["day=2026-01-01"]]);
    assert.deepEqual(await lake.rows("a.t"), [
      { day: "2026-01-02", id: 1 },
      { day: "2026-01-02", id: 9 },
    ]);
  });
}

test("a change of the retention while a drop is under way stops it", async (t) => {
  clockOf(t);
  const lake = warehouse();
  await lake.create("a.t", DAILY, WEEK, inDays("2026-01-01"));
  const longer = { ...lake.json("a.t", "schema/schema-0"), id: 1, options: {} };
  let hasPrepared = false;
  const store = watched(
    lake.store,
    () => hasPrepared && lake.at("a.t").put("schema/schema-1", Buffer.from(JSON.stringify(longer))),
  );
  store.prepare = async ({ commits }) => {
    hasPrepared ||= commits;
  };
  assert.equal((await maintain(store, UTC)).tables[0].outcome, "postponed");
  assert.deepEqual(await daysOf(lake), ["2026-01-01"]);
});

test("a partition whose time does not parse is kept and reported, on every run", async (t) => {
  clockOf(t);
  const lake = warehouse();
  await lake.create("a.t", DAILY, WEEK, inDays("2026-01-01", "20260101", null));
  for (const _ of [1, 2]) {
    const [{ noteDetails }] = (await maintain(lake.store, UTC)).tables;
    assert.deepEqual(
      noteDetails.map(({ code }) => code),
      ["partitions-kept"],
    );
    assert.match(noteDetails[0].message, /^Kept day=__DEFAULT_PARTITION__, day=20260101: the values do not parse/);
  }
  assert.deepEqual(await daysOf(lake), ["20260101", null]);
});

test("without a known zone, only what has expired in every zone goes", async (t) => {
  const [clock, lake] = [clockOf(t), warehouse()];
  await lake.create("a.t", DAILY, WEEK, inDays("2026-03-02", "2026-03-03", "2026-03-04", "2026-03-05"));
  // It is 23:00 on the 9th furthest west, and 01:00 on the 11th furthest east.
  clock.advance(-HOUR);
  const [{ notes }] = (await maintain(lake.store)).tables;
  assert.deepEqual(await daysOf(lake), ["2026-03-03", "2026-03-04", "2026-03-05"]);
  assert.match(notes[0], /^Kept day=2026-03-03, day=2026-03-04: expired in some time zones.*--time-zone/);
  await maintain(lake.store, { timeZone: "Pacific/Kiritimati" });
  assert.deepEqual(await daysOf(lake), ["2026-03-05"]);
});

test("partition.expiration-max-num holds for a check interval", async (t) => {
  const [clock, lake] = [clockOf(t), warehouse()];
  const options = { ...WEEK, "partition.expiration-max-num": 2, "partition.expiration-batch-size": 1 };
  const table = await lake.create("a.t", DAILY, options, inDays("2026-01-03", "2026-01-02", "2026-01-01"));
  const dropped = async () => (await maintain(lake.store, UTC)).tables[0].done.partitionsDropped;
  assert.deepEqual([await dropped(), await dropped()], [["day=2026-01-01", "day=2026-01-02"], []]);
  assert.equal((await table.info()).snapshot, 3);
  clock.advance(HOUR + 1);
  assert.deepEqual(await dropped(), ["day=2026-01-03"]);
});

test("by update-time, an overdue partition is dropped and not first compacted", async (t) => {
  const [clock, lake] = [clockOf(t), warehouse()];
  const table = await lake.create("a.t", DAILY, {
    ...WEEK,
    "partition.expiration-strategy": "update-time",
    "partition.expiration-max-num": 1,
  });
  for (const _ of [1, 2]) await table.commit(await table.write(inDays("x", "y"), UTC));
  clock.advance(8 * DAY);
  for (const left of [["y", "y"], []]) {
    await maintain(lake.store, UTC);
    assert.deepEqual(await daysOf(lake), left);
    clock.advance(2 * HOUR);
  }
});

test("what Java would do beyond lithify is refused by name, and nothing expires", async (t) => {
  const clock = clockOf(t);
  for (const [options, named] of [
    [{ ...WEEK, "partition.timestamp-formatter": "yyyy-ww" }, /partition.timestamp-formatter/],
    [{ ...WEEK, "partition.expiration-strategy": "custom" }, /partition.expiration-strategy=custom/],
    [{ ...WEEK, "metastore.partitioned-table": "true" }, /metastore.partitioned-table=true/],
    [{ ...TAGGED, "tag.callbacks": "a.Class" }, /tag.callbacks/],
    [{ ...TAGGED, "metastore.tag-to-partition": "day" }, /metastore.tag-to-partition=day/],
  ]) {
    const lake = warehouse();
    await lake.create("a.t", DAILY, {}, inDays("2026-01-01"), inDays("2026-01-02"));
    const schema = { ...lake.json("a.t", "schema/schema-0"), id: 1, options };
    await lake.at("a.t").put("schema/schema-1", Buffer.from(JSON.stringify(schema)));
    clock.advance(2 * HOUR);
    const [{ error }] = (await maintain(lake.store, UTC)).tables;
    assert.equal(error.code, "unsupported");
    assert.match(error.message, named);
    assert.deepEqual(
      [await daysOf(lake), (await lake.names("a.t", "snapshot")).length],
      [["2026-01-01", "2026-01-02"], 3],
    );
  }
});

test("automatic tags wait for the zone if the commits show another than UTC, and so do their snapshots", async (t) => {
  const [clock, lake] = [clockOf(t), warehouse()];
  await lake.create("a.t", KEYED, TAGGED);
  const table = await openTable(lake.at("a.t"), { timeZone: "America/Los_Angeles" });
  for (const rows of upserts(2)) await append(table, rows).then(() => clock.advance(2 * HOUR));
  const [{ error }] = (await maintain(lake.store)).tables;
  assert.match(`${error.code} ${error.hint}`, /^unsupported .*--time-zone/);
  await assert.rejects((await openTable(lake.at("a.t"))).expire({ retain: 1 }), { code: "unsupported" });
  assert.deepEqual(await lake.names("a.t", "snapshot"), ["LATEST", "snapshot-1", "snapshot-2"]);
});

test("expire makes the automatic tags first, and its dry run counts their files as kept", async (t) => {
  const [clock, lake] = [clockOf(t), warehouse()];
  const table = await lake.create("a.t", KEYED, {
    ...TAGGED,
    "tag.num-retained-max": 2,
    "tag.create-success-file": true,
  });
  const expire = async (commits) => {
    for (const rows of commits)
      await append(table, rows)
        .then(() => table.compact())
        .then(() => clock.advance(DAY));
    const dry = await table.expire({ retain: 1, dryRun: true, ...UTC });
    const real = await table.expire({ retain: 1, ...UTC });
    assert.deepEqual(real, { ...dry, dryRun: false });
    return [real.tagsCreated, real.tagsExpired];
  };
  assert.deepEqual(await expire(upserts(3)), [["2026-03-10", "2026-03-11"], []]);
  assert.deepEqual(await expire(upserts(1)), [["2026-03-12"], ["2026-03-10"]]);
  assert.deepEqual(await lake.names("a.t", "tag/tag-success-file"), ["2026-03-11_SUCCESS", "2026-03-12_SUCCESS"]);
  assert.deepEqual(await table.rows({ tag: "2026-03-11" }).next(), { done: false, value: { id: 0, n: 2 } });
  assert.deepEqual((await table.validate({ deep: true })).findings, []);
  assert.equal((await table.clean({ olderThanMillis: 0 })).files, 0);
});

test("a tag is taken back if its snapshot expires while it is made", async (t) => {
  const [clock, lake] = [clockOf(t), warehouse()];
  const table = await lake.create(
    "a.t",
    KEYED,
    { ...TAGGED, "tag.num-retained-max": 1, "lithify.compaction": "none" },
    ...upserts(2),
  );
  let rival;
  const store = watched(lake.store, (method, path) => {
    if (method !== "put" || !path.includes("/tag-")) return;
    clock.advance(DAY);
    rival ??= append(table, upserts(1)[0]).then(() => table.expire({ retain: 1, ...UTC }));
    return rival;
  });
  assert.equal((await maintain(store, UTC)).tables[0].outcome, "postponed");
  assert.deepEqual(await lake.names("a.t", "tag"), ["tag-2026-03-10"]);
  assert.ok((await table.validate()).ok);
});

test("a consumer that wakes while the table is read keeps its snapshots", async (t) => {
  const [clock, lake] = [clockOf(t), warehouse()];
  const options = { "consumer.expiration-time": "1 h", "snapshot.num-retained.min": 1, "lithify.clean": false };
  await lake.create("a.t", KEYED, options, ...upserts(3));
  const consume = () => lake.at("a.t").put("consumer/consumer-job", Buffer.from('{"nextSnapshot":1}'));
  await consume();
  clock.advance(2 * HOUR);
  // The sizes of what is to go are asked for once that has been decided.
  const store = watched(lake.store, (method, path) => method === "list" && path.endsWith("/manifest") && consume());
  assert.equal((await maintain(store)).tables[0].outcome, "postponed");
  assert.equal((await lake.names("a.t", "snapshot")).length, 4);
  clock.advance(2 * HOUR);
  const [{ done }] = (await maintain(lake.store)).tables;
  assert.deepEqual([done.consumersExpired, done.snapshotsExpired], [["job"], 2]);
});
