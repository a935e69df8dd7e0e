// `expire` and `clean` remove what nothing needs, and nothing else. tests/interop compares them with Java's.

import assert from "node:assert/strict";
import { mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { Forge, row } from "../support/forge.js";
import { collect, filesOf, fixture, lithify, output, setOptions } from "../support/tables.js";

const HOUR = 3_600_000;
const STEPS = [[row(1), row(2)], [row(2), row(3)], "compact", [row(4)], "compact"];
const pathsOf = (store) => [...store.files.keys()].sort();
const copyOf = (store) => memoryStore(store.files);

/** The rows of every tag and branch, and of the newest snapshot. */
async function views(store) {
  const all = {};
  for (const branch of new Set([
    "main",
    ...pathsOf(store).flatMap((path) => /^branch\/branch-(\w+)/.exec(path)?.[1] ?? []),
  ])) {
    const table = await openTable(store, { branch });
    const folder = branch === "main" ? "tag" : `branch/branch-${branch}/tag`;
    const tags = (await store.list(folder)).map(({ name }) => name.slice("tag-".length));
    for (const tag of [undefined, ...tags]) all[`${branch} ${tag}`] = await collect(table.rows({ tag }));
  }
  return all;
}

async function assertSound(store, message) {
  const { ok, findings } = await (await openTable(store)).validate({ deep: true });
  assert.ok(ok, `${message}: ${JSON.stringify(findings)}`);
}

/** Snapshot n was made `hours[n - 1]` hours ago. */
async function aged(hours, options) {
  const forge = await Forge.of(
    hours.map((_, id) => [row(id)]),
    { options },
  );
  for (const [index, age] of hours.entries()) forge.editSnapshot(index + 1, { timeMillis: Date.now() - age * HOUR });
  return forge;
}

test("expiry leaves only the files of the last snapshot, and a dry run foretells it", async () => {
  const forge = await Forge.of(STEPS);
  const { store, table } = forge;
  const [before, rows, live] = [new Map(store.files), await views(store), forge.dataFile(5)];
  const foretold = await table.expire({ retain: 1, dryRun: true });
  assert.deepEqual(store.files, before);
  const result = await table.expire({ retain: 1 });
  assert.deepEqual(result, { ...foretold, dryRun: false });
  const gone = [...before].filter(([path]) => !store.files.has(path));
  assert.deepEqual(result.paths.toSorted(), gone.map(([path]) => path).sort());
  assert.deepEqual(
    [result.snapshots, result.earliestSnapshot, result.files, result.bytes],
    [4, 5, gone.length, gone.reduce((sum, [, bytes]) => sum + bytes.length, 0)],
  );
  assert.deepEqual(
    pathsOf(store).filter((path) => !path.startsWith("manifest/")),
    [live, "schema/schema-0", "snapshot/EARLIEST", "snapshot/LATEST", "snapshot/snapshot-5"],
  );
  assert.deepEqual(await views(store), rows);
  assert.equal((await table.expire({ retain: 1 })).files, 0);
  assert.equal((await table.clean({ olderThanMillis: 0 })).files, 0);
});

test("a file that only moved level stays", async () => {
  const forge = await Forge.of([[row(1)], "compact"]);
  assert.equal(forge.dataFile(1), forge.dataFile(2));
  await forge.table.expire({ retain: 1 });
  assert.deepEqual(await collect(forge.table.rows()), [row(1)]);
});

test("the table's options and the caller's decide how many snapshots stay", async () => {
  const hours = [50, 40, 30, 20, 10, 0];
  const least = (count) => ({ "snapshot.num-retained.min": count });
  const cases = [
    [{}, {}, 1, /at least 10/],
    [least(2), {}, 5, /at least 2/],
    [{ ...least(1), "snapshot.time-retained": "25 h" }, {}, 3, /too recent/],
    [{ ...least(1), "snapshot.time-retained": "9d", "snapshot.num-retained.max": 3 }, {}, 4, /too recent/],
    [{ ...least(1), "snapshot.expire.limit": 1 }, {}, 2, /limit/],
    [{ "snapshot.expire.limit": 1 }, { retain: 2 }, 5, /^$/],
    [{}, { retain: 99 }, 1, /^$/],
    [{}, { olderThanMillis: HOUR }, 1, /at least 10/],
    [least(1), { olderThanMillis: 35 * HOUR }, 2, /too recent/],
    [{}, { retain: 1, olderThanMillis: 15 * HOUR }, 4, /too recent/],
    [{}, { retain: 4, olderThanMillis: 15 * HOUR }, 3, /^$/],
  ];
  for (const [options, asked, earliest, note] of cases) {
    const { table, files } = await aged(hours, options);
    const result = await table.expire(asked);
    const message = JSON.stringify([options, asked]);
    assert.equal(result.earliestSnapshot, earliest, message);
    assert.match(result.notes.join(), note, message);
    assert.deepEqual(
      [earliest - 1, earliest].map((id) => files.has(`snapshot/snapshot-${id}`)),
      [false, true],
    );
  }
  await assert.rejects((await aged([0])).table.expire({ retain: 0 }), { code: "invalid-input" });
});

test("a consumer holds the snapshots that it has yet to read", async () => {
  const { store, table } = await Forge.from(fixture("history/consumer"));
  assert.deepEqual((await table.expire({ retain: 1 })).notes, [
    'Snapshot 3 stays: the consumer "reader" has yet to read it.',
  ]);
  setOptions(store, { "consumer.changelog-only": "true" });
  assert.equal((await table.expire({ retain: 1 })).earliestSnapshot, 7);
});

test("tags and other branches keep their files, even a branch whose tag is gone", async () => {
  for (const [name, dropsTags] of [["tags-and-expired-snapshots"], ["branch"], ["branch", true]]) {
    const store = fixture(`history/${name}`).inMemory();
    for (const path of pathsOf(store)) if (dropsTags && path.includes("tag/tag-")) store.files.delete(path);
    const before = await views(store);
    for (const branch of name === "branch" ? ["main", "dev"] : ["main"]) {
      const table = await openTable(store, { branch });
      await table.compact();
      assert.ok((await table.expire({ retain: 1 })).paths.some((path) => path.endsWith(".parquet")));
      await table.clean({ olderThanMillis: 0 });
      await assertSound(store, branch);
      assert.deepEqual(await views(store), before);
    }
  }
});

test("nothing is removed if any metadata cannot be read", async () => {
  const original = fixture("history/branch").inMemory();
  original.files.set("bucket-0/orphan", Buffer.from("x"));
  original.files.set("consumer/consumer-c", Buffer.from('{"nextSnapshot":6}'));
  for (const path of pathsOf(original).filter((path) => !/^bucket|LATEST$/.test(path))) {
    const mayVanish = /^(tag|consumer)\/|\/tag\/|^snapshot\/snapshot-1$|dev\/snapshot\/snapshot-3$/.test(path);
    for (const removes of mayVanish ? [false] : [false, true]) {
      const store = copyOf(original);
      const table = await openTable(store);
      if (removes) store.files.delete(path);
      else store.files.set(path, store.files.get(path).subarray(0, 10));
      const before = pathsOf(store);
      await assert.rejects(table.expire({ retain: 1 }), { code: "corrupt" }, path);
      await assert.rejects(table.clean({ olderThanMillis: 0 }), { code: "corrupt" }, path);
      assert.deepEqual(pathsOf(store), before);
    }
  }
});

test("what expiry does not understand is refused by name", async () => {
  const changes = [
    [
      /tag.creation-period-duration/,
      ({ store }) =>
        setOptions(store, { "tag.automatic-creation": "watermark", "tag.creation-period-duration": "30 s" }),
    ],
    [/iceberg/, ({ store }) => setOptions(store, { "metadata.iceberg.storage": "hive-catalog" })],
    [/novelty/, (forge) => forge.editSnapshot(5, { novelty: "manifest-x" })],
  ];
  for (const [message, change] of changes) {
    const forge = await Forge.of(STEPS);
    change(forge);
    const before = pathsOf(forge.store);
    await assert.rejects(forge.table.expire({ retain: 1 }), { code: "unsupported", message });
    assert.deepEqual(pathsOf(forge.store), before);
  }
});

test("cut off at any write, expiry leaves a valid table, and a second run finishes it", async () => {
  for (const options of [{}, { "changelog.num-retained.min": 3, "changelog.num-retained.max": 3 }]) {
    const { store: original } = await Forge.of(STEPS, { options });
    const [rows, finished] = [await views(original), copyOf(original)];
    await (await openTable(finished)).expire({ retain: 1 });
    let allowed = 0;
    for (let hasFailed = true; hasFailed; allowed++) {
      const store = copyOf(original);
      let left = allowed;
      const dying =
        (name) =>
        (...call) =>
          left-- > 0 ? store[name](...call) : Promise.reject(new Error("gone"));
      const writes = Object.fromEntries(["put", "createIfAbsent", "delete"].map((name) => [name, dying(name)]));
      const cut = await openTable({ ...store, ...writes });
      hasFailed = await cut.expire({ retain: 1 }).then(
        () => false,
        ({ code }) => assert.equal(code, "storage") ?? true,
      );
      await assertSound(store, `after ${allowed} writes`);
      assert.deepEqual(await views(store), rows);
      await (await openTable(store)).expire({ retain: 1 });
      assert.deepEqual(pathsOf(store), pathsOf(finished), `after ${allowed} writes`);
    }
    assert.ok(allowed > 10);
  }
});

test("a full disk does not stop expiry", async () => {
  const { store } = await Forge.of(STEPS);
  const table = await openTable({ ...store, put: () => Promise.reject(new Error("ENOSPC")) });
  assert.equal((await table.expire({ retain: 1 })).snapshots, 4);
  await assertSound(store);
});

test("an expiry that another has overtaken does not lower the EARLIEST hint, but replaces one that is ahead", async () => {
  for (const [meanwhile, written] of [
    [({ table }) => table.expire({ retain: 1 }), []],
    [(forge) => forge.put("snapshot/EARLIEST", "9"), ["4"]],
  ]) {
    const [forge, hints] = [await Forge.of(STEPS), []];
    const put = async (path, bytes) => {
      if (path.startsWith("snapshot/EXPIRING-")) await meanwhile(forge);
      if (path === "snapshot/EARLIEST") hints.push(Buffer.from(bytes).toString());
      await forge.store.put(path, bytes);
    };
    await (await openTable({ ...forge.store, put })).expire({ retain: 2 });
    assert.deepEqual(hints, written);
    await assertSound(forge.store);
  }
});

test("a stray snapshot below the EARLIEST hint is removed, even if the hinted one has expired too", async () => {
  const forge = await Forge.of(STEPS);
  const stray = forge.files.get("snapshot/snapshot-2");
  await forge.table.expire({ retain: 1 });
  forge.put("snapshot/snapshot-2", stray);
  forge.put("snapshot/EARLIEST", "4");
  const { ok, findings } = await forge.table.validate();
  assert.deepEqual([ok, findings.map(({ code }) => code).sort()], [true, ["hint-stale", "snapshot-stray"]]);
  assert.deepEqual((await forge.table.expire({ retain: 1 })).paths, ["snapshot/snapshot-2"]);
  assert.deepEqual((await forge.table.validate()).findings, []);
});

test("a tag that is made during an expiry keeps its files", async () => {
  const { store, table } = await Forge.of(STEPS);
  const rows = await collect(table.rows({ snapshot: 2 }));
  const remove = async (path) => {
    if (path === "snapshot/snapshot-2") store.files.set("tag/tag-late", store.files.get(path));
    await store.delete(path);
  };
  await assert.rejects((await openTable({ ...store, delete: remove })).expire({ retain: 1 }), { code: "conflict" });
  assert.ok((await table.expire({ retain: 1 })).files > 0);
  assert.deepEqual(await collect(table.rows({ tag: "late" })), rows);
});

test("a forged journal removes nothing that is needed, or outside Paimon's folders", async () => {
  const forge = await Forge.of(STEPS);
  const paths = [...pathsOf(forge.store), forge.put("notes.txt", "mine"), "../bucket-0/x", "/bucket-0/../x"];
  forge.put("snapshot/EXPIRING-1", JSON.stringify({ keeps: 1, paths }));
  assert.deepEqual((await forge.table.expire()).paths, []);
});

test("clean removes old orphans from Paimon's folders, and spares young ones and strangers", () => {
  const table = fixture("basic/partitioned").copy();
  const original = [...filesOf(table).keys()];
  const bucket = dirname(original.find((path) => path.endsWith(".parquet")));
  const orphans = [
    `${bucket}/data-x.parquet`,
    "index/index-x",
    "manifest/manifest-x",
    "snapshot/.snapshot-9.tmp",
  ].sort();
  const strangers = ["notes.txt", "backup/bucket-0/data-y.parquet", `${dirname(bucket)}/_SUCCESS`];
  const young = `${bucket}/data-young.parquet`;
  for (const path of [...orphans, ...strangers, young]) {
    mkdirSync(dirname(join(table, path)), { recursive: true });
    writeFileSync(join(table, path), "12345");
  }
  for (const path of filesOf(table).keys()) {
    const time = new Date(Date.now() - (path === young ? 23 : 25) * HOUR);
    utimesSync(join(table, path), time, time);
  }
  assert.match(output("clean", table, "--dry-run"), /manifest\/manifest-x\n[\s\S]*Would remove 4 files .* 20 B/);
  const result = JSON.parse(output("clean", table, "--json"));
  assert.deepEqual([result.paths, result.bytes], [orphans, 20]);
  assert.deepEqual([...filesOf(table).keys()].sort(), [...original, ...strangers, young].sort());
  assert.deepEqual(JSON.parse(output("clean", table, "--older-than", "22h", "--json")).paths, [young]);
});

test("clean spares files of unknown age, and all of a table that has lost its snapshots", async () => {
  const forge = await Forge.of(STEPS);
  forge.put("manifest/orphan", "x");
  const list = async (path) => (await forge.store.list(path)).map(({ name, isDirectory }) => ({ name, isDirectory }));
  const ageless = await (await openTable({ ...forge.store, list })).clean({ olderThanMillis: 0 });
  assert.match(ageless.notes[0], /Kept 1 .* age/);
  for (const path of pathsOf(forge.store)) if (path.startsWith("snapshot/")) forge.remove(path);
  assert.deepEqual([ageless.files, (await forge.table.clean({ olderThanMillis: 0 })).files], [0, 0]);
});

test("the expire command reports what it freed", () => {
  const table = fixture("basic/deletes").copy();
  assert.match(output("expire", table), /^Nothing to expire.*\nSnapshot 1 stays/);
  assert.equal(lithify("expire", table, "--older-than", "7").status, 2);
  assert.match(output("expire", table, "--retain", 1, "--dry-run"), /^snapshot\/snapshot-1\n[\s\S]*Would expire/);
  assert.match(output("expire", table, "--retain", 1), /^Expired \d+ snapshots of .*, freeing [\d.]+ KiB in \d+ files/);
});
