// `maintain` and `status` on warehouses in memory: what is done, in which order, and what one table's trouble costs.

import assert from "node:assert/strict";
import { test } from "node:test";
import { listTables, maintain, openTable, status } from "lithify";
import { status as statusOfMetadata } from "lithify/plan";
import { memoryStore } from "lithify/stores/memory";
import { assertSameRows } from "../support/rows.js";
import { collect, filesOf, fixture, fixtureNames, newest } from "../support/tables.js";
import {
  append,
  byName,
  clockOf,
  DAILY,
  DAY,
  HOUR,
  KEYED,
  upserts,
  warehouse,
  watched,
  within,
} from "../support/warehouses.js";

const BRIEF = { "snapshot.num-retained.min": 1, "snapshot.time-retained": "1 h" };
const codesOf = (table) => table.noteDetails.map(({ code }) => code);

test("every table that Java wrote keeps its rows, and a second run finds nothing to do", async (t) => {
  const names = fixtureNames("basic", "append", "features", "history", "merge");
  const files = new Map();
  for (const name of names) {
    for (const [path, bytes] of filesOf(fixture(name).table)) files.set(`${name.replace("/", ".db/")}/${path}`, bytes);
  }
  const store = memoryStore(files);
  // Long after the last of them was written.
  clockOf(t).advance(3000 * DAY);
  const first = await maintain(store);
  assert.deepEqual(
    first.tables.filter(({ outcome }) => outcome !== "done").map(({ name }) => name),
    ["basic.empty"],
  );
  for (const name of names.filter((name) => name !== "features/record-expiry")) {
    const { table, expectedCompacted, scenario } = fixture(name);
    const rows = await collect((await openTable(within(store, name.replace("/", ".db/")))).rows());
    // A sketch's bytes depend on the order of its unions.
    const ignoring = /bitmaps|sketches/.test(name) ? Object.keys(scenario.schema).slice(1) : [];
    assertSameRows(newest(filesOf(table), "schema"), rows, expectedCompacted, { message: name, ignoring });
  }
  const before = new Map(store.files);
  assert.deepEqual(new Set(Object.values(byName(await maintain(store), "outcome"))), new Set(["nothing-to-do"]));
  assert.deepEqual(new Set(Object.values(byName(await status(store), "health"))), new Set(["healthy"]));
  assert.deepEqual(store.files, before);
});

test("status gives the figures behind what is due, in both builds, and opens no data file", async (t) => {
  const [clock, lake] = [clockOf(t), warehouse()];
  await lake.create("shop.runs", KEYED, {}, ...upserts(6));
  await lake.create("shop.hidden", KEYED, { "deletion-vectors.enabled": true }, ...upserts(2, 4));
  const days = [[{ day: "2026-03-01", id: 1 }], [{ day: "2026-03-02", id: 2 }], [{ day: "2026-03-10", id: 3 }]];
  await lake.create("log.days", DAILY, { "partition.expiration-time": "7 d" }, ...days);
  await lake.create("log.tagged", KEYED, { "tag.automatic-creation": "process-time" }, ...upserts(1));
  const old = await lake.create("log.old", KEYED, BRIEF, ...upserts(3));
  await old.compact();
  await lake.create("log.idle", KEYED, {});
  clock.advance(2 * HOUR);

  const before = new Map(lake.store.files);
  const store = watched(lake.store, (_, path) => assert.doesNotMatch(path, /\.parquet$/));
  const found = await statusOfMetadata(store, { timeZone: "UTC" });
  assert.deepEqual(found, await status(store, { timeZone: "UTC" }));
  assert.deepEqual(lake.store.files, before);
  assert.deepEqual(byName(found, "due"), {
    "log.days": ["expire-partitions"],
    "log.idle": [],
    "log.old": ["expire-snapshots"],
    "log.tagged": ["create-tags"],
    "shop.hidden": ["compact"],
    "shop.runs": ["compact"],
  });
  const figures = byName(found, "figures");
  assert.deepEqual([figures["shop.runs"].smallFiles, figures["shop.runs"].maxSortedRuns], [6, 6]);
  assert.equal(figures["shop.hidden"].invisibleRows, 8);
  assert.equal(figures["log.days"].overduePartitions, 2);
  assert.equal(figures["log.tagged"].missingTags, 1);

  await maintain(lake.store, { include: ["log.old"] });
  const gone = [...before].filter(([path]) => !lake.store.files.has(path));
  assert.equal(
    figures["log.old"].reclaimableBytes,
    gone.reduce((sum, [, bytes]) => sum + bytes.length, 0),
  );
  assert.equal(figures["log.old"].overdueSnapshots, 3);
});

test("status counts the partitions that await a rescale", async () => {
  const { tables } = await status(fixture("features/rescaled-buckets").inMemory());
  assert.deepEqual([tables[0].figures.partitionsAwaitingRescale, codesOf(tables[0])], [1, ["rescale-awaited"]]);
});

test("a warehouse, a database and a table are each found, and globs choose among them", async () => {
  const lake = warehouse();
  for (const name of ["a.one", "a.schema", "b.one"]) await lake.create(name, KEYED);
  for (const path of ["iceberg/a/one/metadata/v1.json", "a.db/notes/readme", "a.db/file"])
    await lake.store.put(path, Uint8Array.of(1));
  assert.deepEqual(await listTables(lake.store), ["a.one", "a.schema", "b.one"]);
  assert.deepEqual(await listTables(within(lake.store, "a.db")), ["one", "schema"]);
  assert.deepEqual(await listTables(within(lake.store, "a.db"), { path: "s3://lake/a.db/" }), ["a.one", "a.schema"]);
  assert.deepEqual(await listTables(lake.at("b.one"), { path: "C:\\lake\\b.db\\one" }), ["b.one"]);
  assert.deepEqual(await listTables(lake.store, { include: ["*.o?e"], exclude: ["b.*"] }), ["a.one"]);
  await assert.rejects(maintain(lake.store, { include: ["c.*"] }), { code: "invalid-input" });
  for (const folder of ["nowhere", "iceberg"]) {
    await assert.rejects(maintain(within(lake.store, folder)), { code: "not-a-table" });
    await assert.rejects(status(within(lake.store, folder)), { code: "not-a-table" });
  }
});

test("one table's trouble is told of that table, and the others are served", async () => {
  const lake = warehouse();
  for (const name of ["a.good", "a.damaged", "a.locked", "a.dropped", "a.gone", "a.odd", "hidden.one"]) {
    await lake.create(name, KEYED, {}, ...upserts(6));
  }
  const { files } = lake.store;
  const lost = [...files.keys()].find((path) => /^a.db\/damaged\/.*parquet$/.test(path));
  files.delete(lost);
  const schema = lake.json("a.odd", "schema/schema-0");
  files.set(
    "a.db/odd/schema/schema-0",
    Buffer.from(JSON.stringify({ ...schema, options: { ...schema.options, "commit.callbacks": "x" } })),
  );
  const drop = (name) =>
    [...files.keys()].filter((path) => path.startsWith(`a.db/${name}/`)).map((path) => files.delete(path));
  const store = watched(lake.store, (method, path) => {
    if (/^(a.db\/locked|hidden.db)/.test(path)) throw new Error("permission denied");
    if (path === "a.db/gone") drop("gone");
    if (method === "get" && /^a.db\/dropped\/.*parquet$/.test(path)) drop("dropped");
  });
  const told = [];
  const result = await maintain(store, { onTable: ({ name }) => void told.push(name) });
  const errors = Object.entries(byName(result, "error")).map(([name, error]) => [name, error?.code, error?.message]);
  assert.deepEqual(errors, [
    ["a.damaged", "corrupt", `${lost.replace("a.db/damaged/", "")}: the table needs this file, but it is missing`],
    ["a.dropped", "not-a-table", "the table was dropped or renamed during the run"],
    ["a.gone", "not-a-table", "the table was dropped or renamed during the run"],
    ["a.good", undefined, undefined],
    ["a.locked", "storage", "permission denied"],
    ["a.odd", "unsupported", "schema/schema-0: the table option commit.callbacks=x is not supported"],
    ["hidden.*", "storage", "hidden.db: permission denied"],
  ]);
  assert.deepEqual(
    told.sort(),
    errors.map(([name]) => name),
  );
  assert.equal(byName(result, "outcome")["a.good"], "done");
  assert.deepEqual(await lake.names("a.dropped", ""), []);
  assert.deepEqual(byName(await status(store), "health"), {
    "a.damaged": "damaged",
    "a.good": "healthy",
    "a.locked": "damaged",
    "a.odd": "unsupported",
    "hidden.*": "damaged",
  });
});

test("a table that cannot be compacted still has its snapshots expired", async (t) => {
  const [clock, lake] = [clockOf(t), warehouse()];
  await lake.create("a.t", KEYED, BRIEF, ...upserts(6));
  const schema = lake.json("a.t", "schema/schema-0");
  schema.options["commit.callbacks"] = "x";
  await lake.at("a.t").put("schema/schema-0", Buffer.from(JSON.stringify(schema)));
  clock.advance(2 * HOUR);
  const [{ outcome, done }] = (await maintain(lake.store)).tables;
  assert.deepEqual([outcome, done.snapshotsExpired, done.filesCompacted], ["failed", 5, 0]);
});

test("a table opts out, or sets its policy; a misspelt option stops all work on it", async (t) => {
  const [clock, lake] = [clockOf(t), warehouse()];
  const policies = {
    out: { "lithify.maintain": false },
    never: { "lithify.compaction": "none" },
    tiered: { "lithify.compaction": "tiered" },
    full: { "lithify.compaction": "full" },
    soon: { "lithify.idle-time": "1 h" },
    usual: {},
    typo: { "lithify.maintian": false },
  };
  for (const [name, options] of Object.entries(policies)) await lake.create(`a.${name}`, KEYED, options, ...upserts(2));
  const before = new Map(lake.store.files);
  const compacted = async () =>
    (await maintain(lake.store)).tables.flatMap(({ name, done }) => (done.filesCompacted ? name : []));
  assert.deepEqual(await compacted(), ["a.full"]);
  clock.advance(2 * HOUR);
  assert.deepEqual(await compacted(), ["a.soon"]);
  clock.advance(DAY);
  assert.deepEqual(await compacted(), ["a.usual"]);
  const result = await maintain(lake.store);
  assert.match(byName(result, "error")["a.typo"].message, /no table option lithify.maintian/);
  assert.match(byName(result, "notes")["a.out"][0], /opted out/);
  const untouched = (files) => [...files].filter(([path]) => /^a.db\/(out|typo)\//.test(path));
  assert.deepEqual(untouched(lake.store.files), untouched(before));
});

test("every branch is maintained, and keeps its own rows", async (t) => {
  const store = fixture("history/branch").inMemory();
  const [branch] = (await store.list("branch")).map(({ name }) => name.slice("branch-".length));
  const read = async () =>
    Promise.all(["main", branch].map(async (branch) => collect((await openTable(store, { branch })).rows())));
  const rows = await read();
  clockOf(t).advance(3000 * DAY);
  assert.deepEqual(
    (await status(store)).tables[0].branches.map(({ name, due }) => [name, due]),
    [
      ["main", ["compact"]],
      [branch, ["compact"]],
    ],
  );
  await maintain(store);
  assert.deepEqual(await read(), rows);
  assert.equal((await (await openTable(store, { branch })).info()).maxSortedRuns, 1);
});

test("orphans go once they are old, and are looked for once in an interval", async (t) => {
  const [clock, lake] = [clockOf(t), warehouse()];
  await lake.create("a.t", KEYED, { "lithify.compaction": "none" }, ...upserts(1));
  await lake.create("a.spared", KEYED, { "lithify.compaction": "none", "lithify.clean": false }, ...upserts(1));
  const removed = async () =>
    Object.values(byName(await maintain(lake.store), "done")).map((done) => done.orphansRemoved);
  for (const name of ["a.t", "a.spared"]) await lake.at(name).put("bucket-0/data-orphan.parquet", Uint8Array.of(1));
  clock.advance(20 * HOUR);
  assert.deepEqual(await removed(), [0, 0]);
  clock.advance(20 * HOUR);
  assert.deepEqual(await removed(), [0, 0]);
  clock.advance(5 * HOUR);
  assert.deepEqual(await removed(), [0, 1]);
});

test("a dry run changes nothing, and says what the run then does", async (t) => {
  const [clock, lake] = [clockOf(t), warehouse()];
  const days = Array.from({ length: 6 }, (_, id) => [
    { day: "2026-03-10", id },
    { day: "2026-03-01", id },
  ]);
  await lake.create(
    "a.days",
    DAILY,
    { "partition.expiration-time": "7 d", "tag.automatic-creation": "process-time" },
    ...days,
  );
  clock.advance(HOUR);
  const before = new Map(lake.store.files);
  const dry = await maintain(lake.store, { dryRun: true, maxBytes: 1 << 20, timeZone: "UTC" });
  assert.deepEqual(lake.store.files, before);
  assert.deepEqual(dry.tables, (await maintain(lake.store, { timeZone: "UTC" })).tables);
  assert.deepEqual(dry.tables[0].done.partitionsDropped, ["day=2026-03-01"]);
});

test("what is rewritten is verified before it is committed", async () => {
  const lake = warehouse();
  await lake.create("a.t", KEYED, {}, ...upserts(6));
  const [stale] = [...lake.store.files].filter(([path]) => path.endsWith(".parquet")).map(([, bytes]) => bytes);
  const put = (path, bytes) => lake.store.put(path, path.endsWith(".parquet") ? stale : bytes);
  const { tables } = await maintain({ ...watched(lake.store, () => {}), put });
  assert.equal(tables[0].outcome, "failed");
  assert.deepEqual(await lake.rows("a.t"), upserts(6)[5]);
});

test("two runs at once, beside a writer, fail nothing and lose nothing", async (t) => {
  const clock = clockOf(t);
  for (let trial = 0; trial < 25; trial++) {
    const lake = warehouse();
    const options = {
      ...BRIEF,
      "snapshot.num-retained.min": 3,
      "tag.automatic-creation": "process-time",
      "tag.num-retained-max": 2,
      "partition.expiration-time": "3 d",
    };
    const table = await lake.create("a.t", DAILY, options);
    const rows = [];
    const write = async () => {
      const row = { day: new Date(Date.now()).toISOString().slice(0, 10), id: rows.length };
      await append(table, [row]);
      rows.push(row);
    };
    for (let commit = 0; commit < 16; commit++) await write().then(() => clock.advance(8 * HOUR));
    const jittered = watched(lake.store, async () => {
      for (let turns = Math.random() < 0.05 ? 200 : Math.random() * 3; turns > 0; turns--)
        await new Promise(setImmediate);
    });
    const run = () => maintain(jittered, { timeZone: "UTC" });
    const results = await Promise.all([run(), run(), write()]);
    assert.deepEqual(
      results.slice(0, 2).map(({ tables }) => tables[0].error),
      [null, null],
    );
    await run();
    assert.equal((await run()).tables[0].outcome, "nothing-to-do");
    const kept = rows.filter(({ day }) => Date.parse(day) >= Date.now() - 3 * DAY);
    assert.deepEqual(
      (await lake.rows("a.t")).sort((a, b) => a.id - b.id),
      kept,
    );
    assert.equal((await lake.names("a.t", "tag")).length, 2);
    assert.deepEqual(
      (await table.validate({ deep: true })).findings.filter(({ severity }) => severity === "error"),
      [],
    );
  }
});

test("stopping postpones the rest, and a callback's error is thrown once the tables are safe", async () => {
  const lake = warehouse();
  for (const name of ["a.one", "a.two", "a.three"]) await lake.create(name, KEYED, {}, ...upserts(6));
  const stopper = new AbortController();
  const result = await maintain(lake.store, { signal: stopper.signal, onTable: () => stopper.abort() });
  assert.deepEqual(
    [result.stopped, result.tables.map(({ outcome }) => outcome).sort()],
    [true, ["done", "postponed", "postponed"]],
  );
  const onTable = () => Promise.reject(new RangeError("mine"));
  await assert.rejects(maintain(lake.store, { onTable }), RangeError);
  await assert.rejects(maintain(lake.store, { maxbytes: 1 }), /no option "maxbytes"/);
});
