// On copies of one table, lithify and Java expire the same partitions, make and expire the same tags, and expire the
// same consumers, in several zones.

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { maintain, openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { sorted } from "../support/rows.js";
import { copyOf, filesOf, ROOT } from "../support/tables.js";
import { DAY, HOUR } from "../support/warehouses.js";

const ZONES = ["UTC", "Asia/Kolkata", "America/Los_Angeles"];
const oracles = new Map(ZONES.map((timeZone) => [timeZone, startOracle({ timeZone })]));
after(() => [...oracles.values()].map((java) => java.stop()));

/** Only the chore under test changes the table. */
const QUIET = {
  "write-only": "true",
  "lithify.compaction": "none",
  "lithify.clean": "false",
  "snapshot.num-retained.min": "1000",
};
const namesIn = (table, folder) =>
  existsSync(join(table, folder)) ? readdirSync(join(table, folder), { recursive: true }).sort() : [];
const jsonAt = (table, path) => JSON.parse(readFileSync(join(table, path)));

async function ours(table, timeZone) {
  const [report] = (await maintain(fsStore(table), { timeZone })).tables;
  assert.equal(report.error, null);
  assert.deepEqual((await (await openTable(fsStore(table), { timeZone })).validate({ deep: true })).findings, []);
  return report;
}

/** The wall clock of a zone, as `2026-01-05 10:30:00`. */
function localTime(timeZone, millis) {
  return new Date(millis).toLocaleString("sv-SE", { timeZone });
}

test("the recorded readings of partition times are still Java's", async () => {
  const recorded = readFileSync(join(ROOT, "tests/fixtures/partition-times.jsonl"), "utf8");
  assert.equal(await oracles.get("UTC").text("partition-times"), recorded);
});

const digits = (text) => text.replace(/\D/g, "");
const BY_VALUES = {
  "the default formatter": [{ dt: "STRING" }, {}, (time) => ({ dt: `${time.slice(0, 13)}:00:00` })],
  "a day as INT": [
    { dt: "INT" },
    { "partition.timestamp-formatter": "yyyyMMdd" },
    (time) => ({ dt: Number(digits(time).slice(0, 8)) }),
  ],
  "a pattern with an INT hour, which nothing pads": [
    { dt: "STRING", hr: "INT" },
    { "partition.timestamp-pattern": "$dt $hr", "partition.timestamp-formatter": "yyyy-MM-dd HH" },
    (time, at) => ({ dt: time.slice(0, 10), hr: at === 0 ? null : Number(time.slice(11, 13)) }),
  ],
  "a column whose name begins another's": [
    { day: "STRING", d: "STRING", other: "STRING" },
    { "partition.timestamp-pattern": "$day $d:00:00", "partition.expiration-batch-size": "2" },
    (time, at) => ({ day: time.slice(0, 10), d: time.slice(11, 13), other: at === 0 ? null : "a b" }),
  ],
  "a limit on their number": [
    { dt: "STRING", region: "STRING" },
    { "partition.expiration-max-num": "3" },
    (time, at) => ({ dt: time.slice(0, 10), region: at === 1 ? null : `r${at % 3}` }),
  ],
  "a DATE column, which never parses": [{ dt: "DATE" }, {}, (time) => ({ dt: time.slice(0, 10) })],
};

for (const [timeZone, java] of oracles) {
  for (const [name, [columns, options, partitionOf]] of Object.entries(BY_VALUES)) {
    test(`partitions expire by ${name} in ${timeZone}`, async () => {
      // The cut-off lies half an hour from any whole hour, so the two checks cannot fall on either side of one.
      const minutes = 3 * 24 * 60 + 30 + Number(localTime(timeZone, Date.now()).slice(14, 16));
      // The newest is 28 hours old, so that its day has not expired whatever the time is now.
      const times = Array.from({ length: 24 }, (_, at) => localTime(timeZone, Date.now() - (120 - 4 * at) * HOUR));
      const table = await java.build({
        schema: { ...columns, id: "INT" },
        partitionKeys: Object.keys(columns),
        options: { ...QUIET, ...options, "partition.expiration-time": `${minutes} min` },
        steps: [{ op: "write", rows: times.map((time, id) => ({ ...partitionOf(time, id), id })) }],
      });
      const theirs = copyOf(table);
      await java.play(theirs, { op: "expire-partitions" });
      const { done } = await ours(table, timeZone);
      const rows = await java.lines("read", table);
      assert.deepEqual(sorted(rows), sorted(await java.lines("read", theirs)));
      assert.equal(done.partitionsDropped.length > 0, !name.includes("never"));
      assert.ok(rows.length > 0);
      const commits = (one) =>
        namesIn(one, "snapshot").flatMap((file) => (/\d$/.test(file) ? jsonAt(one, `snapshot/${file}`) : []));
      const facts = (one) => commits(one).map(({ commitKind, totalRecordCount }) => [commitKind, totalRecordCount]);
      assert.deepEqual(facts(table), facts(theirs));
    });
  }

  test(`partitions expire by update-time in ${timeZone}`, async () => {
    const options = { ...QUIET, "partition.expiration-strategy": "update-time", "partition.expiration-time": "2 h" };
    const table = await java.build({ schema: { p: "STRING", id: "INT" }, partitionKeys: ["p"], options, steps: [] });
    const real = Date.now;
    for (const [p, hours] of [
      ["old", 3],
      ["renewed", 3],
      ["young", 1],
    ]) {
      Date.now = () => real() - hours * HOUR;
      const writer = await openTable(fsStore(table), { timeZone });
      await writer.commit(await writer.write([{ p, id: 1 }])).finally(() => (Date.now = real));
    }
    await java.play(table, { op: "write", rows: [{ p: "renewed", id: 2 }] });
    const theirs = copyOf(table);
    await java.play(theirs, { op: "expire-partitions" });
    assert.deepEqual((await ours(table, timeZone)).done.partitionsDropped, ["p=old"]);
    assert.deepEqual(await java.lines("read", table), await java.lines("read", theirs));
  });

  test(`tags and consumers expire by their age in ${timeZone}`, async () => {
    const commit = (seed) => ({ op: "random", seed, rows: 5, keys: 5 });
    const tags = { ended: 1, lasting: 4 * 3600 };
    const table = await java.build({
      schema: { id: "INT NOT NULL", n: "INT" },
      primaryKeys: ["id"],
      options: { ...QUIET, bucket: "1", "consumer.expiration-time": "2 h" },
      steps: [
        ...Object.entries(tags).flatMap(([name, retainedSeconds], seed) => [
          commit(seed),
          { op: "tag", name, retainedSeconds },
          { op: "compact" },
        ]),
        { op: "tag", name: "for good" },
        commit(9),
        { op: "expire", retain: 1 },
        ...["stale", "active"].map((name) => ({ op: "consumer", name, nextSnapshot: 6 })),
      ],
    });
    await new Promise((resolve) => setTimeout(resolve, 1100));
    const theirs = copyOf(table);
    for (const one of [table, theirs]) {
      for (const [name, hours] of [
        ["stale", 3],
        ["active", 1],
      ]) {
        const time = new Date(Date.now() - hours * HOUR);
        utimesSync(join(one, `consumer/consumer-${name}`), time, time);
      }
    }
    for (const op of ["keep-tags", "expire-consumers"]) await java.play(theirs, { op });
    const { done } = await ours(table, timeZone);
    assert.deepEqual([done.tagsExpired, done.consumersExpired], [["ended"], ["stale"]]);
    const paths = (one) => [...filesOf(one).keys()].filter((path) => !path.startsWith("_lithify"));
    assert.deepEqual(paths(table), paths(theirs));
  });
}

for (const kind of [
  { bucket: "2", "deletion-vectors.enabled": "true", "write-only": "false" },
  { bucket: "-1", "dynamic-bucket.target-row-num": "3" },
  { bucket: "-2" },
]) {
  test(`a dropped partition takes its indexes along, and Java writes to it again: ${JSON.stringify(kind)}`, async () => {
    const java = oracles.get("UTC");
    const rows = (n) =>
      ["2001-01-01", "2901-01-01"].flatMap((dt) => [1, 2, 3, 4].slice(0, 5 - n).map((id) => ({ dt, id, n })));
    const table = await java.build({
      schema: { dt: "STRING NOT NULL", id: "INT NOT NULL", n: "INT" },
      primaryKeys: ["dt", "id"],
      partitionKeys: ["dt"],
      options: { ...QUIET, ...kind, "partition.expiration-time": "1 d" },
      steps: [1, 3].map((n) => ({ op: "write", rows: rows(n) })),
    });
    const theirs = copyOf(table);
    await java.play(theirs, { op: "expire-partitions" });
    assert.deepEqual((await ours(table, "UTC")).done.partitionsDropped, ["dt=2001-01-01"]);
    const indexes = async (one) => sorted(await java.lines("read", one, "--system", "table_indexes"));
    assert.deepEqual(await indexes(table), await indexes(theirs));
    assert.deepEqual(sorted(await java.lines("files", table)), sorted(await java.lines("files", theirs)));
    for (const one of [table, theirs]) await java.play(one, { op: "write", rows: rows(2) });
    assert.deepEqual(sorted(await java.lines("read", table)), sorted(await java.lines("read", theirs)));
  });
}

const BY_PROCESS_TIME = { "tag.automatic-creation": "process-time" };
const TAG_RULES = {
  daily: BY_PROCESS_TIME,
  "a delay and a limit": {
    ...BY_PROCESS_TIME,
    "tag.creation-delay": "5 h",
    "tag.num-retained-max": "2",
    "tag.create-success-file": "true",
  },
  "hours without dashes": {
    ...BY_PROCESS_TIME,
    "tag.creation-period": "hourly",
    "tag.period-formatter": "without_dashes",
  },
  "hours without spaces, filling gaps": {
    ...BY_PROCESS_TIME,
    "tag.creation-period": "HOURLY",
    "tag.period-formatter": "without_dashes_and_spaces",
    "tag.automatic-completion": "true",
    "tag.num-retained-max": "5",
  },
  "two hours with a retention": {
    ...BY_PROCESS_TIME,
    "tag.creation-period": "two-hours",
    "tag.default-time-retained": "36 h",
  },
  "a duration in a zone of its own": {
    ...BY_PROCESS_TIME,
    "tag.creation-period-duration": "7 h",
    "sink.process-time-zone": "Australia/Lord_Howe",
  },
  watermarks: { "tag.automatic-creation": "watermark", "tag.period-formatter": "without_dashes" },
  "watermarks in a zone": { "tag.automatic-creation": "watermark", "sink.watermark-time-zone": "GMT+09:00" },
};
/** In hours from the start, with bursts and a gap of days. The clocks of Los Angeles are changed on the third day. */
const COMMIT_HOURS = [0, 0.2, 3, 9.5, 17, 18.4, 18.6, 26, 31, 41, 49.9, 50.1, 52, 120, 121, 133, 140, 150];
const START = Date.UTC(2026, 2, 6, 7, 40);

for (const [timeZone, java] of oracles) {
  for (const [name, rules] of Object.entries(TAG_RULES)) {
    test(`automatic tags by ${name} are Java's in ${timeZone}`, async () => {
      const table = await java.build({ schema: { id: "INT" }, options: { ...QUIET, ...rules }, steps: [] });
      const writer = await openTable(fsStore(table), { timeZone });
      const tagsOf = (one) =>
        namesIn(one, "tag").map((file) => {
          if (file.startsWith("tag-success")) return file;
          const { id, tagTimeRetained, tagCreateTime } = jsonAt(one, `tag/${file}`);
          const isNow =
            tagCreateTime &&
            Math.abs(
              Date.UTC(tagCreateTime[0], tagCreateTime[1] - 1, ...tagCreateTime.slice(2, 5)) -
                Date.parse(`${localTime(timeZone, Date.now())}Z`),
            ) <
              HOUR / 4;
          return [file, id, tagTimeRetained, isNow];
        });
      // The second half begins from the tags of the first.
      for (const hours of [COMMIT_HOURS.slice(0, 9), COMMIT_HOURS.slice(9)]) {
        for (const hour of hours) {
          const { snapshot: id } = await writer.commit(await writer.write([{ id: 1 }]));
          const path = join(table, `snapshot/snapshot-${id}`);
          const [time, watermark] = [START + hour * HOUR, id < 3 ? -(2n ** 63n) : START - 10 * DAY + hour * HOUR];
          writeFileSync(
            path,
            readFileSync(path, "utf8")
              .replace(/,\s*"watermark": -?\d+/, "")
              .replace(/"timeMillis": \d+/, `"timeMillis": ${time}${id > 1 ? `, "watermark": ${watermark}` : ""}`),
          );
        }
        const theirs = copyOf(table);
        await java.play(theirs, { op: "keep-tags" });
        assert.notDeepEqual((await ours(table, timeZone)).done.tagsCreated, []);
        assert.deepEqual(tagsOf(table), tagsOf(theirs));
      }
      const before = tagsOf(table);
      await java.play(table, { op: "keep-tags" });
      assert.deepEqual(tagsOf(table), before);
      const [file, id] = before[0];
      assert.equal((await java.lines("read", table, "--tag", file.slice("tag-".length))).length, id);
    });
  }
}

test("a tag that was made by hand counts as automatic if its name parses, as in Java", async () => {
  const java = oracles.get("UTC");
  const write = { op: "write", rows: [{ id: 1 }] };
  const tags = ["2001-01-01 by hand", "2001-02-30", "2001-1-3", "release"].flatMap((name) => [
    write,
    { op: "tag", name },
  ]);
  const options = { ...QUIET, ...BY_PROCESS_TIME, "tag.num-retained-max": "1" };
  const table = await java.build({ schema: { id: "INT" }, options: QUIET, steps: [...tags, write] });
  const schema = { ...jsonAt(table, "schema/schema-0"), id: 1, options };
  writeFileSync(join(table, "schema/schema-1"), JSON.stringify(schema));
  const theirs = copyOf(table);
  await java.play(theirs, { op: "keep-tags" });
  assert.deepEqual((await ours(table, "UTC")).done.tagsExpired, ["2001-01-01 by hand"]);
  assert.deepEqual(namesIn(table, "tag"), namesIn(theirs, "tag"));
});
