// What depends on the time zone of a table's writers, judged by Java in that zone.

import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { assertSameRows } from "../support/rows.js";
import { collect, filesOf, lithify, newest, output } from "../support/tables.js";

const LTZ = "TIMESTAMP(6) WITH LOCAL TIME ZONE";
const KEYED = { primaryKeys: ["id"], options: { bucket: "1", "write-only": "true" } };
const ASKS_FOR_ZONE = { code: "unsupported", message: /time zone/, hint: /--time-zone/ };
/** Among them are an hour that New York skips, one that it repeats, and times from before there were zones. */
const TIMES = [
  "1850-06-01T12:00:00",
  "1900-01-01T00:00:00",
  "1969-12-31T23:59:59",
  "1988-07-01T20:00:00",
  "2024-03-10T02:30:00",
  "2024-03-10T07:30:00",
  "2024-11-03T01:30:00",
  "2024-11-03T06:30:00",
  "2400-07-01T03:00:00",
].map((time) => `${time}.123456`);

const open = (folder, options) => openTable(fsStore(folder), options);
const writes = (rows) => [rows, rows.slice(0, 2)].map((rows) => ({ op: "write", rows }));
const partitionsIn = (folder) => readdirSync(folder).filter((name) => name.startsWith("p="));

function retyped() {
  const columns = [
    [LTZ, ["TIMESTAMP(3)", "DATE", "TIME(3)", "STRING", "BIGINT"], (time) => `${time}Z`],
    [`ARRAY<${LTZ}>`, ["ARRAY<STRING>"], (time) => [`${time}Z`]],
    ["TIMESTAMP(6)", [LTZ, "TIMESTAMP(0) WITH LOCAL TIME ZONE"], (time) => time],
    ["STRING", [LTZ], (time) => time.replace("T", " ")],
    ["DATE", [LTZ], (time) => time.slice(0, 10)],
    ["TIME(3)", [LTZ], (time) => time.slice(11, 23)],
    ["INT", [LTZ], (time) => Math.floor(Date.parse(`${time}Z`) / 1000) | 0],
  ].flatMap(([from, targets, spell]) => targets.map((to) => ({ from, to, spell })));
  const each = (part) => Object.fromEntries(columns.map((column, at) => [`c${at}`, part(column)]));
  const rows = TIMES.map((time, id) => ({ id, ...each((column) => column.spell(time)) }));
  const changes = columns.map(({ from, to }, at) =>
    from.startsWith("ARRAY") ? { retype: `c${at}.element`, type: "STRING" } : { retype: `c${at}`, type: to },
  );
  const schema = { id: "INT NOT NULL", ...each((column) => column.from) };
  return { ...KEYED, schema, steps: [...writes(rows), { op: "alter", changes }] };
}

const inOrc = (options) => ({
  ...KEYED,
  schema: { id: "INT NOT NULL", at: LTZ },
  options: { ...KEYED.options, "file.format": "orc", ...options },
  steps: writes(TIMES.map((time, id) => ({ id, at: `${time}Z` }))),
});

const partitioned = () => ({
  schema: { id: "INT", p: LTZ },
  partitionKeys: ["p"],
  options: { "write-only": "true", "partition.legacy-name": "false", "compaction.min.file-num": "2" },
  steps: writes(TIMES.map((time, id) => ({ id, p: `${time}Z` }))),
});

const expiring = (options) => ({
  schema: { id: "INT NOT NULL", p: "STRING NOT NULL" },
  primaryKeys: ["id", "p"],
  partitionKeys: ["p"],
  options: { ...KEYED.options, ...options },
  steps: writes([{ id: 1, p: "java" }]),
});
const BY_UPDATE_TIME = { "partition.expiration-time": "6h", "partition.expiration-strategy": "update-time" };

const DEPENDENT = {
  "changes of type": retyped(),
  "instants in ORC": inOrc(),
  "instants in ORC without bounds": inOrc({ "metadata.stats-mode": "none" }),
  "partitions by an instant": partitioned(),
};

async function assertReadAndCompacted(java, folder, options) {
  const [schema, expected] = [newest(filesOf(folder), "schema"), await java.text("read", folder)];
  const table = await open(folder, options);
  assertSameRows(schema, await collect(table.rows()), expected);
  assert.deepEqual((await table.validate({ deep: true })).findings, []);
  assert.ok((await table.compact({ verify: true })).committed);
  await table.expire({ retain: 1 });
  assertSameRows(schema, await java.text("read", folder), expected, { message: "after compaction" });
  assert.deepEqual((await table.clean({ olderThanMillis: 0 })).paths, []);
}

/** How far the wall-clock creation time of each live file lies from the first's, in minutes. */
async function spreadOfCreationTimes(table) {
  const times = (await table.files()).buckets.flatMap(({ files }) => files.map((file) => file.createdMillis));
  return (Math.max(...times) - Math.min(...times)) / 60_000;
}

describe("written in UTC", () => {
  const java = startOracle();
  after(java.stop);

  for (const [what, scenario] of Object.entries(DEPENDENT)) {
    test(`${what} need no zone`, async () => assertReadAndCompacted(java, await java.build(scenario)));
  }

  test("nor does expiry by update time, once only lithify's commits are left", async () => {
    const table = await open(await java.build(expiring(BY_UPDATE_TIME)));
    await table.compact();
    await table.expire({ retain: 1 });
    assert.ok((await table.commit(await table.write({ id: 2, p: "new" }))).committed);
  });

  test("a table without commits shows no zone", async () => {
    for (const scenario of [expiring(BY_UPDATE_TIME), partitioned()]) {
      const table = await open(await java.build({ ...scenario, steps: [] }));
      const row = { id: 1, p: "2026-01-01T00:00:00Z" };
      await assert.rejects(table.write(row), ASKS_FOR_ZONE);
      assert.equal((await table.write(row, { timeZone: "UTC" })).length, 1);
    }
  });

  test("a file that is missing from a partition by an instant is still damage", async () => {
    const folder = await java.build(partitioned());
    const table = await open(folder);
    const [{ path }] = (await table.files()).buckets.find(({ files }) => files.length === 2).files;
    rmSync(join(folder, path));
    assert.deepEqual(
      (await table.validate()).findings.map(({ code, file }) => [code, file]),
      [["file-missing", path]],
    );
  });
});

for (const timeZone of ["Asia/Kolkata", "America/New_York"]) {
  describe(`written in ${timeZone}`, () => {
    const java = startOracle({ timeZone });
    after(java.stop);

    for (const [what, scenario] of Object.entries(DEPENDENT)) {
      test(`${what} are refused without the zone, and right with it`, async () => {
        const folder = await java.build(scenario);
        const [before, table] = [filesOf(folder), await open(folder)];
        await assert.rejects(collect(table.rows()), ASKS_FOR_ZONE);
        await assert.rejects(table.compact(), ASKS_FOR_ZONE);
        assert.match((await table.plan()).notes.join(), /cannot run this plan.*time zone/);
        assert.notEqual(lithify("validate", folder, "--deep").status, 1);
        assert.deepEqual(filesOf(folder), before);
        await assertReadAndCompacted(java, folder, { timeZone });
      });
    }

    test("bounds and folders show up a wrong zone", async () => {
      for (const scenario of [inOrc(), partitioned()]) {
        const folder = await java.build(scenario);
        const before = filesOf(folder);
        await assert.rejects((await open(folder, { timeZone: "Asia/Tokyo" })).compact(), ASKS_FOR_ZONE);
        assert.deepEqual(filesOf(folder), before);
      }
    });

    test("lithify's own commits do not make the table look like UTC", async () => {
      for (const scenario of [retyped(), inOrc(), inOrc({ "metadata.stats-mode": "none" })]) {
        const table = await open(await java.build(scenario));
        await table.commit(await table.write({ id: 99 }));
        await table.expire({ retain: 1 });
        await assert.rejects(table.compact(), ASKS_FOR_ZONE);
      }
    });

    test("rows go to the folders that Java looks in, and threads are told the zone", async () => {
      const folder = await java.build(partitioned());
      const rows = [`${TIMES[3]}Z`, "2026-07-01T00:00:00Z"].map((p) => ({ id: 99, p }));
      await assert.rejects((await open(folder)).write(rows), ASKS_FOR_ZONE);
      const table = await open(folder, { timeZone });
      await table.commit(await table.write(rows));
      output("compact", folder, "--jobs", 2, "--time-zone", timeZone);
      assert.equal(partitionsIn(folder).length, TIMES.length + 1);
      assert.equal((await java.lines("read", folder)).filter(({ id }) => id === 99).length, 2);
    });

    test("where partitions expire by update time, new files are dated by the zone's clock", async () => {
      const folder = await java.build(expiring(BY_UPDATE_TIME));
      const table = await open(folder);
      assert.equal((await collect(table.rows())).length, 1);
      await assert.rejects(table.write({ id: 2, p: "new" }), ASKS_FOR_ZONE);
      await assert.rejects(table.compact(), ASKS_FOR_ZONE);
      await table.commit(await table.write({ id: 2, p: "new" }, { timeZone }));
      assert.ok((await spreadOfCreationTimes(table)) < 10);
    });

    test("a table that does not depend on the zone needs none, and its new files look no older than Java's", async () => {
      const folder = await java.build(expiring());
      const table = await open(folder);
      await table.commit(await table.write({ id: 2, p: "new" }));
      const [javas, ours] = (await table.files()).buckets.map(({ files }) => files[0].createdMillis);
      assert.ok(ours >= javas);
      await assertReadAndCompacted(java, folder);
    });
  });
}

test("a zone that Java does not have is refused", () => {
  const { status, stderr } = lithify("info", "demo/orders", "--time-zone", "Asia/Nowhere");
  assert.deepEqual([status, /no time zone "Asia\/Nowhere"/.test(stderr)], [2, true]);
});
