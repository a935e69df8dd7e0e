// On copies of one table, lithify and Java expire and clean the same files. Java then carries on.

import assert from "node:assert/strict";
import { utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { sorted } from "../support/rows.js";
import { copyOf, filesOf, fixture, fixtureNames } from "../support/tables.js";

const java = startOracle();
after(java.stop);

const pathsOf = (table) => [...filesOf(table).keys()].filter((path) => !/(EARLIEST|LATEST)$/.test(path));
const commits = (seed, count = 2) => ({ op: "random", seed, commits: count, rows: 20, keys: 30, deleteRate: 0.1 });
const COMPACT = { op: "compact", mode: "full" };

async function assertSound(table) {
  assert.deepEqual((await (await openTable(fsStore(table))).validate({ deep: true })).findings, []);
}

for (const name of [
  ...fixtureNames("features", "history", "append"),
  "basic/several-levels",
  "basic/written-by-java-0.9",
]) {
  test(`${name} expires as in Java`, async () => {
    const [ours, theirs] = [fixture(name).copy(), fixture(name).copy()];
    const table = await openTable(fsStore(ours));
    for (const retain of [3, 1]) {
      const { expired } = await java.json("expire", theirs, "--retain", retain);
      assert.equal((await table.expire({ retain })).snapshots, expired);
      assert.deepEqual(pathsOf(ours), pathsOf(theirs));
    }
    await assertSound(theirs);
  });
}

for (const producer of ["none", "input", "full-compaction"]) {
  test(`changelogs of producer ${producer} outlive their snapshots as in Java`, async () => {
    const retention = { "snapshot.num-retained.min": "2", "snapshot.num-retained.max": "2" };
    const changelogs = { "changelog.num-retained.min": "6", "changelog.num-retained.max": "6" };
    const ours = await java.build({
      schema: { id: "INT NOT NULL", name: "STRING" },
      primaryKeys: ["id"],
      options: { bucket: "1", "write-only": "true", "changelog-producer": producer, ...retention, ...changelogs },
      steps: [commits(1), COMPACT, { op: "tag", name: "kept" }, commits(2), COMPACT, commits(3)],
    });
    const table = await openTable(fsStore(ours));
    for (const seed of [4, 5, 6]) {
      const theirs = copyOf(ours);
      await java.play(theirs, { op: "expire-by-options" });
      assert.equal((await table.expire()).changelogs > 0, seed > 4);
      const kept = pathsOf(ours);
      const isManifest = (path) => path.startsWith("manifest/");
      assert.deepEqual(
        kept.filter((path) => !isManifest(path)),
        pathsOf(theirs).filter((path) => !isManifest(path)),
      );
      // Java leaves some manifests behind as orphans.
      await java.play(theirs, { op: "remove-orphans" });
      assert.deepEqual(kept.filter(isManifest), pathsOf(theirs).filter(isManifest));
      for (const folder of [ours, theirs]) await assertSound(folder);
      assert.equal((await table.clean({ olderThanMillis: 0 })).files, 0);
      for (const step of [COMPACT, commits(seed)]) await java.play(ours, step);
    }
  });
}

test("clean removes the orphans that Java removes", async () => {
  for (const name of ["history/branch", "history/tags-and-expired-snapshots", "features/deletion-vectors"]) {
    const ours = fixture(name).copy();
    await java.play(ours, { ...commits(1, 1), saveAs: "never-committed" });
    for (const path of ["manifest/manifest-x", "snapshot/.snapshot-1.tmp", "notes.txt"])
      writeFileSync(join(ours, path), "");
    // A younger one may be a live writer's.
    utimesSync(join(ours, "snapshot/.snapshot-1.tmp"), 1, 1);
    const theirs = copyOf(ours);
    await java.play(theirs, { op: "remove-orphans" });
    assert.ok((await (await openTable(fsStore(ours))).clean({ olderThanMillis: 0 })).files > 2);
    assert.deepEqual(pathsOf(ours), pathsOf(theirs));
  }
});

test("Java reads, writes and expires a branch that lithify compacted and expired", async () => {
  const folder = fixture("history/branch").copy();
  const read = async (...words) => sorted(await java.lines("read", folder, ...words));
  const views = async () => [await read(), await read("--branch", "dev"), await read("--tag", "fork")];
  const before = await views();
  for (const branch of ["dev", "main"]) {
    const table = await openTable(fsStore(folder), { branch });
    assert.ok((await table.compact()).committed);
    await table.expire({ retain: 1 });
  }
  assert.deepEqual(await views(), before);
  for (const step of [commits(1), COMPACT, { op: "expire", retain: 1 }])
    await java.play(folder, { ...step, branch: "dev" });
  await assertSound(folder);
});

for (const format of ["parquet", "orc", "avro"]) {
  test(`nothing is found in Java's ${format} files of awkward values`, async () => {
    const schema = {
      id: "INT NOT NULL",
      tag: "STRING NOT NULL",
      flag: "BOOLEAN",
      tiny: "TINYINT",
      single: "FLOAT",
      real: "DOUBLE",
      money: "DECIMAL(10, 2)",
      wide: "DECIMAL(30, 5)",
      code: "CHAR(4)",
      word: "VARCHAR(6)",
      text: "STRING",
      blob: "BYTES",
      day: "DATE",
      clock: "TIME(3)",
      seconds: "TIMESTAMP(0)",
      micros: "TIMESTAMP(6)",
      instant: "TIMESTAMP(3) WITH LOCAL TIME ZONE",
      list: "ARRAY<INT>",
      pairs: "MAP<STRING, INT>",
      parts: "ROW<a INT, b STRING>",
      ...(format === "avro" ? {} : { nanos: "TIMESTAMP(9)" }),
    };
    const random = (seed, rows) => ({ op: "random", seed, commits: 6, rows, nullRate: 0.2, edgeRate: 0.4 });
    for (const [primaryKeys, bucket] of [
      [["id", "tag"], "3"],
      [[], "-1"],
    ]) {
      const options = { "file.format": format, "write-only": "true", bucket };
      await assertSound(
        await java.build({ schema, primaryKeys, options, steps: [random(1, 40), COMPACT, random(2, 3)] }),
      );
    }
  });
}
