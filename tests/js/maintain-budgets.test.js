// The budgets of a whole run, and what an idle table costs.

import assert from "node:assert/strict";
import { test } from "node:test";
import { maintain } from "lithify";
import { fixture } from "../support/tables.js";
import { append, byName, clockOf, DAY, HOUR, KEYED, upserts, warehouse, watched } from "../support/warehouses.js";

const served = (result) => result.tables.filter(({ done }) => done.filesCompacted > 0).map(({ name }) => name);

async function counted(store, options) {
  let requests = 0;
  const result = await maintain(
    watched(store, () => requests++),
    options,
  );
  return { ...result, counted: requests };
}

test("bytes go to the most benefit first, and hold for all tables together", async () => {
  const lake = warehouse();
  const [few, many] = [
    await lake.create("a.few", KEYED, {}, ...upserts(6)),
    await lake.create("a.many", KEYED, {}, ...upserts(20)),
  ];
  const maxBytes = (await many.info()).bytes + 100;
  const result = await maintain(lake.store, { maxBytes });
  assert.deepEqual(byName(result, "outcome"), { "a.few": "postponed", "a.many": "done" });
  assert.equal((await few.info()).files, 6);
  assert.deepEqual(byName(await maintain(lake.store, { maxBytes }), "outcome"), {
    "a.few": "done",
    "a.many": "nothing-to-do",
  });
});

test("a table that always gains more does not starve the others", async (t) => {
  const [clock, lake] = [clockOf(t), warehouse()];
  const hot = await lake.create("a.hot", KEYED);
  for (const name of ["a.one", "a.two", "a.three"]) await lake.create(name, KEYED, {}, ...upserts(6));
  const seen = new Set();
  for (let run = 0; run < 3; run++) {
    for (const rows of upserts(12)) await append(hot, rows);
    clock.advance(1000);
    for (const name of served(await maintain(lake.store, { maxBytes: 13_000 }))) seen.add(name);
  }
  assert.deepEqual([...seen].sort(), ["a.hot", "a.one", "a.three", "a.two"]);
});

test("under a budget of requests no run exceeds it, and every table is served in the end", async (t) => {
  const [clock, lake] = [clockOf(t), warehouse()];
  const options = { "snapshot.num-retained.min": 1, "snapshot.num-retained.max": 1 };
  const tables = [];
  for (let at = 0; at < 12; at++) tables.push(await lake.create(`a.t${at}`, KEYED, options, ...upserts(6)));
  let runs = 0;
  for (let isDone = false; !isDone; runs++) {
    assert.ok(runs < 40);
    clock.advance(1000);
    const result = await counted(lake.store, { maxRequests: 300 });
    assert.ok(result.counted <= 300 && result.counted <= result.requests, `${result.counted} requests`);
    assert.deepEqual(
      result.tables.filter(({ error }) => error),
      [],
    );
    isDone = result.tables.every(({ outcome }) => outcome === "nothing-to-do");
  }
  assert.ok(runs > 3, `${runs} runs`);
  for (const [at, table] of tables.entries()) {
    assert.deepEqual(
      [(await table.info()).files, await lake.names(`a.t${at}`, "snapshot")],
      [1, ["EARLIEST", "LATEST", "snapshot-7"]],
    );
    assert.deepEqual(await lake.rows(`a.t${at}`), upserts(6)[5]);
  }
});

test("wherever the requests end, the table stays whole and a later run finishes", async (t) => {
  const [clock, lake] = [clockOf(t), warehouse()];
  const options = {
    "snapshot.num-retained.min": 1,
    "tag.automatic-creation": "process-time",
    "tag.num-retained-max": 1,
  };
  const table = await lake.create("a.t", KEYED, options);
  for (const rows of upserts(5)) await append(table, rows).then(() => clock.advance(DAY));
  const start = new Map(lake.store.files);
  for (let maxRequests = 1, isDone = false; !isDone; maxRequests += 3) {
    lake.store.files.clear();
    for (const [path, bytes] of start) lake.store.files.set(path, bytes);
    const [{ outcome }] = (await maintain(lake.store, { maxRequests, timeZone: "UTC" })).tables;
    isDone = outcome === "done";
    assert.ok(isDone || outcome === "postponed", outcome);
    assert.ok((await table.validate()).ok);
    await maintain(lake.store, { timeZone: "UTC" });
    assert.deepEqual([await lake.rows("a.t"), await lake.names("a.t", "tag")], [upserts(5)[4], ["tag-2026-03-14"]]);
    assert.equal((await lake.names("a.t", "bucket-0")).length, 6);
  }
});

test("when the time is up, finished tasks are committed and the rest is postponed", async (t) => {
  const [clock, lake] = [clockOf(t), warehouse()];
  const table = await lake.create("a.t", KEYED, { bucket: 4 }, ...upserts(6, 40));
  const slow = watched(
    lake.store,
    (method, path) => method === "put" && path.endsWith(".parquet") && clock.advance(1000),
  );
  const [{ outcome, notes }] = (await maintain(slow, { maxTimeMillis: 2500 })).tables;
  assert.deepEqual([outcome, notes], ["postponed", ["The budget of time ran out after 2 of 4 tasks."]]);
  assert.equal((await table.info()).files, 2 + 12);
  assert.equal((await lake.store.list("a.db/t")).filter(({ name }) => name.startsWith("bucket")).length, 4);
  assert.equal([...lake.store.files.keys()].filter((path) => path.endsWith(".parquet")).length, 24 + 2);
});

test("a task that outlasts every run is cut down until it fits", async (t) => {
  const [clock, lake] = [clockOf(t), warehouse()];
  const table = await lake.create("a.t", KEYED, {}, ...upserts(16));
  const slow = watched(
    lake.store,
    (method, path) => method === "get" && path.endsWith(".parquet") && clock.advance(1000),
  );
  for (let run = 0; run < 8; run++) await maintain(slow, { maxTimeMillis: 20_000 });
  assert.ok((await table.info()).files <= 5);
  assert.deepEqual(await lake.rows("a.t"), upserts(16)[15]);
});

test("a table with nothing due takes at most 15 requests, whatever its size, until it changes or time passes", async (t) => {
  const [clock, lake] = [clockOf(t), warehouse()];
  await (await lake.create("a.small", KEYED, {}, ...upserts(3))).compact();
  assert.ok((await counted(lake.at("a.small"))).counted <= 15);

  const options = {
    "manifest.merge-min-count": 1000,
    "lithify.compaction": "none",
    "tag.automatic-creation": "process-time",
  };
  const table = await lake.create("a.large", KEYED, options, ...upserts(40));
  await lake.at("a.large").put("consumer/consumer-reader", Buffer.from('{"nextSnapshot":41}'));
  const branched = fixture("history/branch").inMemory();
  for (const store of [lake.at("a.large"), branched]) {
    await maintain(store, { timeZone: "UTC" });
    const again = await counted(store, { timeZone: "UTC" });
    assert.ok(again.counted <= 15 && again.tables[0].outcome === "nothing-to-do", `${again.counted} requests`);
  }
  clock.advance(HOUR + 1);
  assert.equal((await maintain(lake.at("a.large"), { timeZone: "UTC" })).tables[0].done.snapshotsExpired, 30);
  await append(table, upserts(1)[0]);
  assert.equal((await maintain(lake.at("a.large"), { timeZone: "UTC" })).tables[0].done.snapshotsExpired, 1);
});

test("a damaged record costs only a look", async () => {
  const lake = warehouse();
  await lake.create("a.t", KEYED, {}, ...upserts(6));
  await lake.at("a.t").put("_lithify-upkeep", Buffer.from('{"rest":'));
  assert.equal((await maintain(lake.store)).tables[0].outcome, "done");
});
