// Tags and branches that are made and deleted by hand.

import assert from "node:assert/strict";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { maintain, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { assertSameRows } from "../support/rows.js";
import { collect, filesOf, fixture, lithify, newest, output, setOptions } from "../support/tables.js";
import { append, clockOf, DAY, KEYED, upserts, warehouse, watched } from "../support/warehouses.js";

/** Four commits of `{ id, n }`, in which every row's `n` is one less than the snapshot's id. */
async function given(options = {}) {
  const lake = warehouse();
  await lake.create("a.t", KEYED, options, ...upserts(4));
  const store = memoryStore(
    new Map([...lake.store.files].map(([path, bytes]) => [path.slice("a.db/t/".length), bytes])),
  );
  return { store, table: await openTable(store) };
}

const copyOf = (store) => memoryStore(new Map(store.files));
const versionIn = async (store, { branch, ...version } = {}) => {
  const rows = await collect((await openTable(store, { branch })).rows(version));
  return rows.map(({ n }) => n).join();
};
const dataFiles = (store) => [...store.files.keys()].filter((path) => path.startsWith("bucket-")).length;

async function leaveOnlyTheNewest(table) {
  await table.compact();
  await table.expire({ retain: 1 });
}

async function assertSound(store, message) {
  const { findings } = await (await openTable(store)).validate({ deep: true });
  assert.deepEqual(
    findings.filter(({ severity }) => severity === "error"),
    [],
    message,
  );
}

/** As `clean` finds them, which goes by what is named and not by what was freed. */
async function orphansIn(t, store) {
  const later = Date.now() + 3 * DAY;
  const clock = t.mock.method(Date, "now", () => later);
  const { paths } = await (await openTable(store)).clean({ dryRun: true }).finally(() => clock.mock.restore());
  return paths;
}

test("a tag keeps its snapshot, and deleting it frees what nothing else needs", async (t) => {
  const { store, table } = await given();
  assert.deepEqual((await table.createTag("two", { snapshot: 2 })).snapshot, 2);
  await table.createTag("three", { snapshot: 3 });
  await leaveOnlyTheNewest(table);
  await table.createTag("twin", { snapshot: 3 });
  assert.deepEqual(
    (await table.tags()).map(({ name, snapshot }) => [name, snapshot]),
    [
      ["two", 2],
      ["three", 3],
      ["twin", 3],
    ],
  );
  assert.deepEqual((await table.info()).tags, ["three", "twin", "two"]);
  assert.equal(dataFiles(store), 4);

  assert.deepEqual((await table.deleteTag("three")).paths, ["tag/tag-three"]);
  const before = new Map(store.files);
  const foreseen = await table.deleteTag("twin", { dryRun: true });
  assert.deepEqual(store.files, before);
  assert.deepEqual(await table.deleteTag("twin"), { ...foreseen, dryRun: false });
  const gone = [...before].filter(([path]) => !store.files.has(path));
  assert.deepEqual(
    [foreseen.files, foreseen.bytes],
    [gone.length, gone.reduce((sum, [, file]) => sum + file.length, 0)],
  );
  assert.deepEqual([dataFiles(store), await versionIn(store, { tag: "two" })], [3, "1,1,1"]);
  await table.deleteTag("two");
  assert.deepEqual([dataFiles(store), await versionIn(store), await orphansIn(t, store)], [1, "3,3,3", []]);
});

test("making a tag again changes nothing, and its name is not given to another snapshot", async () => {
  const { store, table } = await given();
  assert.equal((await table.createTag("v", { dryRun: true })).isNew, true);
  assert.deepEqual(await table.tags(), []);
  assert.deepEqual([(await table.createTag("v")).isNew, (await table.createTag("v")).isNew], [true, false]);
  await assert.rejects(table.createTag("v", { snapshot: 1 }), { code: "invalid-input", message: /at snapshot 4/ });

  const outcomes = await Promise.allSettled([1, 2, 3].map((snapshot) => table.createTag("raced", { snapshot })));
  const winners = outcomes.flatMap(({ value }) => value?.snapshot ?? []);
  assert.deepEqual(winners, [JSON.parse(Buffer.from(store.files.get("tag/tag-raced"))).id]);
});

test("a tag goes once its retention, or the table's default, has passed", async (t) => {
  const clock = clockOf(t);
  const { store } = await given({ "tag.default-time-retained": "3d", "tag.create-success-file": true });
  await assert.rejects((await openTable(store)).createTag("a"), { code: "unsupported", message: /time zone/ });
  const table = await openTable(store, { timeZone: "Asia/Shanghai" });
  const made = await table.createTag("day", { retainMillis: DAY });
  assert.equal(made.expiresLocalMillis, Date.UTC(2026, 2, 11, 20));
  await table.createTag("usual");
  assert.ok(store.files.has("tag/tag-success-file/usual_SUCCESS"));
  clock.advance(2 * DAY);
  await maintain(store, { timeZone: "Asia/Shanghai" });
  assert.deepEqual((await table.info()).tags, ["usual"]);
  await table.deleteTag("usual");
  assert.deepEqual(
    [...store.files.keys()].filter((path) => path.startsWith("tag/")),
    [],
  );
});

test("bad names and versions are refused, and change nothing", async () => {
  const { store, table } = await given({ "tag.automatic-creation": "watermark" });
  await table.createBranch("dev", { empty: true });
  const before = new Map(store.files);
  const unusable = ["", " ", "a/b", "..", "a\\b", "a\nb", "x".repeat(129), 7];
  for (const call of [
    ...[...unusable, "success-file", "2026-01-05"].map((name) => () => table.createTag(name)),
    ...[...unusable, "main", "MAIN", "12", "a$b", "dev"].map((name) => () => table.createBranch(name)),
    () => table.createTag("a", { snapshot: 9 }),
    () => table.createTag("a", { retainMillis: 0 }),
    () => table.createBranch("a", { tag: "none" }),
    () => table.createBranch("a", { snapshot: 1, empty: true }),
    ...["none", "../schema/schema-0"].flatMap((name) => [() => table.deleteTag(name), () => table.deleteBranch(name)]),
    () => table.deleteBranch("main"),
    async () => (await openTable(store, { branch: "dev" })).createBranch("a"),
  ]) {
    await assert.rejects(call, { code: "invalid-input" }, String(call));
  }
  assert.deepEqual(store.files, before);
});

test("what Java would do more for is refused by name, and so is a branch that an option names", async () => {
  for (const [key, value] of [
    ["tag.callbacks", "a.Class"],
    ["metadata.iceberg.storage", "hive-catalog"],
  ]) {
    const { store, table } = await given();
    await table.createTag("old");
    setOptions(store, { [key]: value });
    const before = new Map(store.files);
    for (const call of [() => table.createTag("new"), () => table.deleteTag("old"), () => table.createBranch("b")]) {
      await assert.rejects(call, { code: "unsupported", message: new RegExp(key) });
    }
    assert.deepEqual(store.files, before);
  }
  const { store, table } = await given();
  await table.createBranch("stream");
  setOptions(store, { "tag.callbacks": "a.Class" });
  await assert.rejects(table.deleteBranch("stream"), { message: /tag.callbacks/ });
  setOptions(store, { "scan.fallback-branch": "stream" });
  await assert.rejects(table.deleteBranch("stream"), { message: /scan.fallback-branch/ });
});

test("a branch has a life of its own, and deleting it frees that and its tag", async (t) => {
  const { store, table } = await given();
  const { tag } = await table.createBranch("dev", { snapshot: 2 });
  assert.deepEqual([tag.name, tag.snapshot], ["branch-dev-2", 2]);
  await append(await openTable(store, { branch: "dev" }), [{ id: 0, n: 7 }]);
  await leaveOnlyTheNewest(table);
  assert.deepEqual([await versionIn(store), await versionIn(store, { branch: "dev" })], ["3,3,3", "7,1,1"]);
  assert.deepEqual(await table.branches(), [{ name: "dev", snapshot: 3, sharedSnapshot: 2 }]);

  const before = new Map(store.files);
  const foreseen = await table.deleteBranch("dev", { dryRun: true });
  assert.deepEqual(store.files, before);
  assert.deepEqual(await table.deleteBranch("dev"), { ...foreseen, dryRun: false });
  assert.deepEqual(foreseen.paths.toSorted(), [...before.keys()].filter((path) => !store.files.has(path)).sort());
  const { tags, branches } = await table.info();
  assert.deepEqual([tags, branches, dataFiles(store), await orphansIn(t, store)], [[], [], 1, []]);
});

test("a branch outlives its tag and its sibling", async () => {
  const { store, table } = await given();
  await table.createBranch("first", { snapshot: 2 });
  await table.createBranch("second", { tag: "branch-first-2" });
  await leaveOnlyTheNewest(table);
  await table.deleteBranch("first");
  const { noteDetails } = await table.deleteTag("branch-first-2");
  assert.deepEqual(
    noteDetails.map(({ code }) => code),
    ["branch-unguarded"],
  );
  assert.equal(await versionIn(store, { branch: "second" }), "1,1,1");
  await table.deleteBranch("second");
  assert.equal(dataFiles(store), 1);
});

test("a damaged tag or branch can be deleted, but a sound tag stays while the table is damaged", async () => {
  const { store, table } = await given();
  await table.createTag("sound", { snapshot: 1 });
  await table.createBranch("dev", { tag: "sound" });
  store.files.set("tag/tag-garbled", Buffer.from("{"));
  store.files.set("branch/branch-dev/snapshot/snapshot-1", Buffer.from("{"));
  await assert.rejects(table.tags(), { code: "corrupt", file: "tag/tag-garbled" });
  await assert.rejects(table.deleteTag("sound"), { code: "corrupt" });
  await table.createTag("rescue");
  for (const { noteDetails } of [await table.deleteTag("garbled"), await table.deleteBranch("dev")]) {
    assert.equal(noteDetails[0].code, "orphans-kept");
  }
  await assertSound(store);
  assert.deepEqual((await table.info()).tags, ["rescue", "sound"]);
});

test("a branch whose files no store can reach is not deleted", async () => {
  const { store, table } = await given();
  await table.createBranch("dev");
  const path = "branch/branch-dev/schema/schema-0";
  const schema = JSON.parse(Buffer.from(store.files.get(path)));
  schema.options["data-file.external-paths"] = "s3://cold/t";
  schema.options["data-file.external-paths.strategy"] = "round-robin";
  store.files.set(path, Buffer.from(JSON.stringify(schema)));
  const cold = memoryStore();
  const whole = { ...store, external: { "s3://cold/t": cold } };
  await append(await openTable(whole, { branch: "dev" }), [{ id: 0, n: 7 }]);
  assert.equal(cold.files.size, 1);

  const before = new Map(store.files);
  await assert.rejects(table.deleteBranch("dev"), { code: "unsupported", message: /external path/ });
  assert.deepEqual(store.files, before);
  await (await openTable(whole)).deleteBranch("dev");
  assert.equal(cold.files.size, 0);
});

test("the tag that guards a rollback of Java's stays until the snapshots before that have expired", async () => {
  const { store, table } = await given();
  const name = "rollback-to-as-latest-2-0";
  await table.createTag(name, { snapshot: 2 });
  const text = Buffer.from(store.files.get("snapshot/snapshot-4")).toString();
  store.files.set("snapshot/snapshot-4", Buffer.from(text.replace("APPEND", "OVERWRITE")));
  await assert.rejects(table.deleteTag(name), { hint: /before 4 have expired/ });
  await table.expire({ retain: 1 });
  await table.deleteTag(name);
});

/** Snapshots 3 to 5, a tag `old` of snapshot 2, and a branch `dev` that has left snapshot 1 behind. */
async function busyTable() {
  const { store, table } = await given();
  await table.createTag("old", { snapshot: 2 });
  await table.createBranch("dev", { snapshot: 1 });
  await append(await openTable(store, { branch: "dev" }), [{ id: 0, n: 7 }]);
  await table.compact();
  await table.expire({ retain: 3 });
  return store;
}

/** Each job, and what must be readable once it has been acknowledged. */
const JOBS = {
  expire: [(table) => table.expire({ retain: 1 })],
  "tag a snapshot": [(table) => table.createTag("new", { snapshot: 3 }), { tag: "new" }, "2,2,2"],
  "tag a tag": [(table) => table.createTag("copy", { snapshot: 2 }), { tag: "copy" }, "1,1,1"],
  "branch from a snapshot": [(table) => table.createBranch("b", { snapshot: 3 }), { branch: "b" }, "2,2,2"],
  "branch from a tag": [(table) => table.createBranch("c", { tag: "old" }), { branch: "c" }, "1,1,1"],
  "branch from a fork": [(table) => table.createBranch("d", { tag: "branch-dev-1" }), { branch: "d" }, "0,0,0"],
  "delete a tag": [(table) => table.deleteTag("old")],
  "delete a branch": [(table) => table.deleteBranch("dev")],
};

/** A job may lose a race, or find that what it was to begin at has gone. */
async function acknowledged(job, store) {
  return job(await openTable(store)).then(
    () => true,
    (error) => assert.match(error.code, /^(conflict|invalid-input)$/, error.stack) ?? false,
  );
}

for (const [remover, maker] of [
  ["expire", "tag a snapshot"],
  ["expire", "branch from a snapshot"],
  ["delete a tag", "tag a tag"],
  ["delete a tag", "branch from a tag"],
  ["delete a branch", "branch from a fork"],
]) {
  test(`"${remover}" and "${maker}" lose nothing, at whichever request of one the other runs`, async () => {
    const original = await busyTable();
    const outcomes = new Set();
    for (const [outer, inner] of [
      [remover, maker],
      [maker, remover],
    ]) {
      for (let turn = 1, done; done === undefined || inner in done; turn++) {
        const store = copyOf(original);
        let [requests, interlude] = [0];
        done = {};
        const interrupt = async () => {
          if (++requests === turn) interlude = acknowledged(JOBS[inner][0], store);
          if (interlude) done[inner] = await interlude;
        };
        done[outer] = await acknowledged(JOBS[outer][0], watched(store, interrupt));
        const [, version, rows] = JOBS[maker];
        if (done[maker]) assert.equal(await versionIn(store, version), rows, `${inner} at request ${turn}`);
        await assertSound(store, `${inner} at request ${turn}`);
        outcomes.add(done[maker]);
      }
    }
    assert.ok(outcomes.has(true) && outcomes.has(false));
  });
}

for (const name of ["branch from a snapshot", "delete a tag", "delete a branch"]) {
  test(`"${name}" leaves a sound table wherever it is cut off, and expiry then frees the rest`, async (t) => {
    const original = await busyTable();
    let [writesLeft, cuts] = [-1, 0];
    for (; writesLeft < 0; cuts++) {
      const store = copyOf(original);
      writesLeft = cuts;
      const failing = (method) => {
        if (/^(put|create|delete)/.test(method) && --writesLeft < 0) throw new Error("the power has gone");
      };
      await JOBS[name][0](await openTable(watched(store, failing))).catch(({ code }) => assert.equal(code, "storage"));
      await assertSound(store, `cut off after ${cuts} writes`);
      const table = await openTable(store);
      for (const branch of (await table.info()).branches) await table.deleteBranch(branch);
      for (const tag of (await table.info()).tags) await table.deleteTag(tag);
      await table.expire({ retain: 1 });
      assert.deepEqual(
        [await versionIn(store), dataFiles(store), await orphansIn(t, store)],
        ["3,3,3", 1, []],
        `${cuts}`,
      );
    }
    assert.ok(cuts > 4);
  });
}

test("the commands list, create and delete on a table of Java's, and leave no folder behind", () => {
  const { copy, expected } = fixture("history/branch");
  const table = copy();
  assert.match(output("info", table), /Tags +fork\n +Branches +dev\n/);
  assert.match(
    output("tag", "create", table, "a week", "--retain", "7d"),
    /^Made the tag a week at snapshot 6, until /,
  );
  assert.match(output("tag", "list", table), /fork +3 .* never\n +a week +6 .* writers' time\n/);
  assert.equal(JSON.parse(output("tag", "list", table, "--branch", "dev", "--json")).tags.length, 1);
  assert.match(output("branch", "create", table, "next"), /at snapshot 6, which the tag branch-next-6 keeps/);
  assert.match(output("branch", "list", table), /dev +5 +3\n +next +6 +6\n/);
  assert.match(
    output("branch", "delete", table, "dev", "--dry-run"),
    /branch-dev\/schema.*Would delete the branch dev/s,
  );
  assert.match(output("branch", "delete", table, "dev"), /^Deleted the branch dev, freeing/);
  assert.ok(!existsSync(join(table, "branch/branch-dev")));
  assertSameRows(
    newest(filesOf(table), "schema"),
    output("read", table, "--branch", "next", "--format", "jsonl"),
    expected,
  );

  // A store that cannot remove folders leaves these.
  mkdirSync(join(table, "branch/branch-gone/snapshot"), { recursive: true });
  for (const command of ["validate", "expire", "clean"]) output(command, table);
  output("branch", "create", table, "gone", "--empty");
  for (const words of [
    ["tag", "make", table, "a"],
    ["tag", "create", table],
    ["tag", "list", table, "a"],
    ["branch", "delete", table, "next", "--empty"],
    ["tag", "list"],
  ]) {
    assert.equal(lithify(...words).status, 2, words.join(" "));
  }
});
