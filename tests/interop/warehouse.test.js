// Java writes a warehouse for a week by a shifted clock, and never compacts or expires. Only `lithify maintain` does.

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, renameSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { startCatalogs, TOKEN } from "../rest-catalog/server.js";
import { startOracle } from "../support/oracle.js";
import { sorted } from "../support/rows.js";
import { node } from "../support/servers.js";
import { CLI, filesOf, ROOT, scratch } from "../support/tables.js";
import { byName, DAY, folderOf, HOUR } from "../support/warehouses.js";
import { TABLES } from "./warehouse-tables.js";

const [DAYS, COMMITS_A_DAY] = [7, 4];
const TIME_ZONE = "Asia/Shanghai";
/** Midnight there. It lies in the past, so that no file looks old by its real time. */
const FIRST_MIDNIGHT = Date.UTC(2024, 1, 25, 16);
const dayName = (day) => new Date(FIRST_MIDNIGHT + day * DAY + 8 * HOUR).toISOString().slice(0, 10);

const catalogs = startCatalogs();
after(catalogs.stop);

/** A JVM whose wall clock libfaketime shifts, and the same shift for the command line. */
function shiftedJava(t) {
  const library = readdirSync("/usr/lib")
    .map((folder) => `/usr/lib/${folder}/faketime/libfaketimeMT.so.1`)
    .find(existsSync);
  assert.ok(library, "this test needs libfaketime");
  const file = join(scratch(), "shift");
  writeFileSync(file, "+0");
  const variables = {
    LD_PRELOAD: library,
    FAKETIME_TIMESTAMP_FILE: file,
    FAKETIME_CACHE_DURATION: "1",
    FAKETIME_DONT_FAKE_MONOTONIC: "1",
    FAKETIME_FORCE_MONOTONIC_FIX: "0",
    NO_FAKE_STAT: "1",
  };
  const java = startOracle({ timeZone: TIME_ZONE, variables });
  t.after(java.stop);
  const moveTo = async (millis) => {
    writeFileSync(`${file}.next`, String(Math.round((millis - Date.now()) / 1000)));
    renameSync(`${file}.next`, file);
    for (let tries = 0; Math.abs((await java.json("clock")) - millis) > HOUR / 2; tries++) {
      assert.ok(tries < 100, "the JVM's clock has not moved");
      await sleep(100);
    }
  };
  return { java, moveTo };
}

async function keepForAWeek(t, { warehouse, uri, flags = [warehouse], env = {} }) {
  const { java, moveTo } = shiftedJava(t);
  const lithify = async (millis, command) => {
    const words = [
      "--import",
      join(ROOT, "tests/support/shifted-clock.js"),
      CLI,
      command,
      ...flags,
      "--time-zone",
      TIME_ZONE,
      "--json",
    ];
    const { status, stdout, stderr } = await node(words, { ...env, SHIFT_MILLIS: millis - Date.now() });
    assert.equal(status, 0, stderr + stdout);
    return JSON.parse(stdout);
  };
  const tables = Object.entries(TABLES).map(([name, table]) => ({
    ...table,
    name,
    folder: join(warehouse, folderOf(name)),
    commits: [],
    sizes: [],
  }));
  const named = (name) => tables.find((table) => table.name === name);
  const assertRows = async ({ name, folder, model }, commits, ...view) =>
    assert.deepEqual(
      sorted(await java.lines("read", folder, ...view)),
      sorted(model(commits.flat())),
      `${name} ${view}`,
    );

  await moveTo(FIRST_MIDNIGHT);
  if (uri) await java.text("use-catalog", uri, TOKEN);
  for (const { schema, primaryKeys, partitionKeys, options, folder } of tables) {
    const all = { ...options, "write-only": "true", "snapshot.num-retained.min": "3" };
    await java.build({ schema, primaryKeys, partitionKeys, options: all, steps: [] }, folder);
  }
  const [branched, branchCommits] = [named("logs.branched"), []];
  const orphan = join(named("shop.orders").folder, "bucket-0/data-orphan.parquet");
  for (let day = 0; day < DAYS; day++) {
    const morning = FIRST_MIDNIGHT + day * DAY + 7 * HOUR;
    await moveTo(morning);
    for (let commit = day * COMMITS_A_DAY; commit < (day + 1) * COMMITS_A_DAY; commit++) {
      for (const { folder, rowsAt, commits } of tables) {
        commits.push(rowsAt({ commit, day: dayName(day) }));
        // A committer would make the tags itself.
        await java.play(folder, { op: "write", rows: commits.at(-1), with: { "tag.automatic-creation": "none" } });
      }
      if (day === 0) continue;
      branchCommits.push(branched.rowsAt({ commit: 100 + commit }));
      await java.play(branched.folder, { op: "write", rows: branchCommits.at(-1), branch: branched.branch });
    }
    if (day === 0) {
      await java.play(branched.folder, { op: "tag", name: "fork" });
      await java.play(branched.folder, { op: "branch", name: branched.branch, tag: "fork" });
      branchCommits.push(...branched.commits);
      await java.play(named("shop.changes").folder, { op: "consumer", name: "gone", nextSnapshot: 1 });
      writeFileSync(orphan, "never committed");
      for (const path of [orphan, join(named("shop.changes").folder, "consumer/consumer-gone")])
        utimesSync(path, new Date(morning), new Date(morning));
    }

    const night = morning + 18 * HOUR;
    await lithify(night, "maintain");
    assert.deepEqual(
      new Set(Object.values(byName(await lithify(night, "maintain"), "outcome"))),
      new Set(["nothing-to-do"]),
    );
    for (const table of tables) {
      await assertRows(table, table.commits.slice(-(table.keptDays ?? DAYS) * COMMITS_A_DAY));
      table.sizes.push(filesOf(table.folder).size);
    }
    await assertRows(branched, branchCommits, "--branch", branched.branch);
  }

  const status = await lithify(FIRST_MIDNIGHT + DAYS * DAY + HOUR, "status");
  for (const { name, health, branches } of status.tables) {
    assert.equal(health, "healthy", name);
    // The minimum, or the last day's commits and compactions.
    for (const { figures } of branches)
      assert.ok(figures.snapshots <= 4 && figures.files <= 12, `${name}: ${JSON.stringify(figures)}`);
  }
  assert.equal(status.tables.length, 12);
  // Without maintenance, a day adds some twenty files to each table.
  for (const { name, sizes } of tables)
    assert.ok(sizes.at(-1) <= Math.max(...sizes.slice(2, 5)) + 12, `${name}: ${sizes}`);
  assert.deepEqual([existsSync(orphan), readdirSync(join(named("shop.changes").folder, "consumer"))], [false, []]);

  for (const table of [named("shop.totals"), named("logs.events")]) {
    const tags = (await java.lines("read", table.folder, "--system", "tags")).map((tag) => tag.tag_name).sort();
    t.diagnostic(`${table.name}: ${tags}`);
    assert.ok(tags.length >= 3 && tags.length <= 4 && tags.at(-1) >= dayName(DAYS - 2), `${tags}`);
    for (const tag of tags) {
      // A day's tag is the next day's first snapshot: a compaction that night, or else the morning's first commit.
      const { commitKind: kind } = JSON.parse(readFileSync(join(table.folder, `tag/tag-${tag}`)));
      const days = (Date.parse(tag) - Date.parse(dayName(0))) / DAY + 1;
      await assertRows(table, table.commits.slice(0, days * COMMITS_A_DAY + Number(kind === "APPEND")), "--tag", tag);
    }
  }
  // Java carries on with all that lithify has left.
  for (const table of tables) {
    for (const op of ["compact", "expire-by-options", "remove-orphans"]) await java.play(table.folder, { op });
    await assertRows(table, table.commits.slice(-(table.keptDays ?? DAYS) * COMMITS_A_DAY));
  }
}

test("a warehouse on a disk stays right and bounded", (t) => keepForAWeek(t, { warehouse: scratch() }));

test("so does one behind a REST catalog", async (t) => keepForAWeek(t, await catalogs.serve()));
