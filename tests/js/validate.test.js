// No finding on what Java wrote, and each code on a table that is damaged in just that way.

import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { LithifyError, openTable } from "lithify";
import { Forge, row } from "../support/forge.js";
import { alter, filesOf, fixture, fixtureNames, lithify, newest, output, ROOT, setOptions } from "../support/tables.js";

const STEPS = [[row(1), row(2)], [row(2), row(3)], "compact", [row(3), row(4), row(5)]];
const plain = () => Forge.of(STEPS);
const java = (name) => () => Forge.from(fixture(name));
const summary = ({ findings }) => findings.map(({ code, file }) => [code, file]);

function flip(forge, path, at) {
  const bytes = Buffer.from(forge.files.get(path));
  bytes[(at + bytes.length) % bytes.length] ^= 0x10;
  return forge.put(path, bytes);
}

/** Damages every index file. Only the newest snapshot's are read, and this returns none of them in particular. */
function eachIndex(forge, damage) {
  for (const path of [...forge.files.keys()].filter((path) => path.startsWith("index/"))) damage(path);
  return /^index\//;
}

const change = (id, changes) => (forge) => forge.editEntries(id, (_, file) => Object.assign(file, changes));

/** The code, the newest whole snapshot, the damage (which gives the file to be named), and the table. */
const SHALLOW = [
  ["file-missing", 3, (forge) => forge.remove(forge.dataFile(4))],
  ["file-missing", 4, (forge) => forge.remove(forge.dataFile(1))],
  ["file-missing", 2, (forge) => forge.remove(forge.manifest(3))],
  ["file-missing", 3, (forge) => forge.remove(forge.list(4))],
  ["file-missing", 3, (forge) => forge.editSnapshot(4, { schemaId: 7 }) && "schema/schema-7"],
  ["file-missing", 3, (forge) => forge.editSnapshot(4, { statistics: "stat-1" }) && "statistics/stat-1"],
  ["file-missing", 3, (forge) => change(4, { _EXTRA_FILES: ["x.index"] })(forge) && "p=a/bucket-0/x.index"],
  ["file-missing", 3, (forge) => eachIndex(forge, (path) => forge.remove(path)), java("features/deletion-vectors")],
  ["file-size", 3, (forge) => forge.put(forge.dataFile(4), "cut")],
  ["file-size", 3, (forge) => forge.put(forge.manifest(4), "")],
  ["file-damaged", 3, (forge) => flip(forge, forge.manifest(4), 0)],
  ["file-damaged", 3, (forge) => forge.put("snapshot/snapshot-4", "")],
  ["file-damaged", 3, (forge) => forge.editSnapshot(4, { id: 2 })],
  ["file-damaged", 4, (forge) => forge.put("tag/tag-old", "{")],
  ["file-damaged", 4, (forge) => forge.put("consumer/consumer-c", "{}")],
  ["snapshot-gap", 4, (forge) => forge.remove("snapshot/snapshot-2")],
  ["hint-ahead", 3, (forge) => forge.remove("snapshot/snapshot-4") && "snapshot/LATEST"],
  ["schema-invalid", 4, (forge) => forge.put("schema/schema-1", "{")],
  [
    "schema-invalid",
    4,
    (forge) => alter(forge.store, ({ fields }) => fields.push({ ...fields[2], name: "m" })) ?? "schema/schema-1",
  ],
  ["option-invalid", 4, (forge) => setOptions(forge.store, { bucket: "many" }) ?? "schema/schema-1"],
  ["option-invalid", 4, (forge) => setOptions(forge.store, { "snapshot.time-retained": "1 y" }) ?? "schema/schema-1"],
  ["manifest-count", 3, (forge) => forge.editList(4, (meta) => meta._NUM_ADDED_FILES++)],
  ["manifest-range", 3, (forge) => forge.editList(4, (meta) => meta._MIN_BUCKET++)],
  ["manifest-range", 3, (forge) => forge.editList(4, (meta) => meta._PARTITION_STATS._MAX_VALUES[12]--)],
  ["entry-invalid", 3, change(4, { _MIN_KEY: Buffer.alloc(12) })],
  ["entry-invalid", 3, change(4, { _DELETE_ROW_COUNT: 4 })],
  ["delete-without-add", 3, (forge) => forge.editEntries(4, ([entry]) => entry._KIND++)],
  ["duplicate-add", 3, (forge) => forge.editEntries(4, (entries) => entries.push(entries[0]))],
  [
    "duplicate-add",
    3,
    (forge) => forge.editEntries(4, (all, file) => all.push({ ...all[0], _FILE: { ...file, _LEVEL: 1 } })),
  ],
  [
    "move-order",
    2,
    (forge) => forge.editEntries(2, (entries) => entries.reverse()) && forge.list(2),
    () => Forge.of([[row(1)], "compact"]),
  ],
  ["level-overlap", 3, change(4, { _LEVEL: 5 })],
  [
    "row-id-overlap",
    1,
    (forge) =>
      forge.editEntries(2, (entries, file) => {
        file._FIRST_ROW_ID = 1;
        const [first] = forge.entries(1);
        entries.push({ ...first, _KIND: 1 }, { ...first, _FILE: { ...first._FILE, _LEVEL: 1, _FIRST_ROW_ID: 0 } });
      }),
    () => Forge.of(STEPS.slice(0, 2), { primaryKeys: [] }),
  ],
  ["record-count", 3, (forge) => forge.editSnapshot(4, { totalRecordCount: 5 })],
  ["record-count", 3, (forge) => forge.editSnapshot(4, { deltaRecordCount: 2 })],
];

const DEEP = [
  [
    "vector-missing",
    7,
    (forge) => forge.editSnapshot(8, { indexManifest: null }) && /\.parquet$/,
    java("features/deletion-vectors"),
  ],
  ["file-damaged", 3, (forge) => flip(forge, forge.dataFile(4), -1)],
  ["file-damaged", 2, (forge) => flip(forge, forge.dataFile(3), -1)],
  ["row-count", 3, change(4, { _ROW_COUNT: 4 })],
  ["row-count", 3, change(4, { _DELETE_ROW_COUNT: 1 })],
  ["key-order", 3, (forge) => forge.replaceRecords(4, [row(3), row(5), row(4)])],
  ["key-duplicate", 3, (forge) => forge.replaceRecords(4, [row(3), row(3), row(5)])],
  ["key-range", 3, (forge) => forge.editEntries(4, (_, file) => file._MAX_KEY[12]--)],
  ["statistics", 3, (forge) => forge.editEntries(4, (_, file) => file._VALUE_STATS._MAX_VALUES[28]--)],
  ["statistics", 3, (forge) => forge.editEntries(4, (_, file) => file._VALUE_STATS._NULL_COUNTS[2]++)],
  ["statistics", 3, (forge) => forge.editEntries(4, (_, file) => file._KEY_STATS._MIN_VALUES[12]++)],
  ["sequence-range", 3, (forge) => forge.editEntries(4, (_, file) => file._MAX_SEQUENCE_NUMBER--)],
  ["wrong-partition", 3, (forge) => forge.replaceRecords(4, [row(3), row(4, { p: "b" })])],
  ["null-value", 3, (forge) => forge.replaceRecords(4, [row(3), row(4, { n: null })])],
  [
    "wrong-bucket",
    null,
    (forge) => forge.replaceRecords(1, [row(2), row(3), row(4)]),
    () => Forge.of([[row(2), row(4)]], { options: { bucket: 2, "bucket-function.type": "mod" } }),
  ],
  [
    "key-unindexed",
    null,
    (forge) => eachIndex(forge, (path) => forge.put(path, Buffer.alloc(forge.files.get(path).length))) && /\.parquet$/,
    java("features/dynamic-bucket"),
  ],
  [
    "vector-invalid",
    3,
    (forge) => eachIndex(forge, (path) => flip(forge, path, -6)),
    java("features/deletion-vectors"),
  ],
];

const WARNINGS = [
  ["hint-stale", 4, (forge) => forge.put("snapshot/LATEST", "2")],
  ["hint-stale", 4, (forge) => forge.put("snapshot/EARLIEST", "1 ")],
  [
    "snapshot-stray",
    4,
    (forge) => forge.put("snapshot/EARLIEST", "3") && forge.remove("snapshot/snapshot-2") && "snapshot/snapshot-1",
  ],
  [
    "chain-broken",
    4,
    (forge) => {
      const { baseManifestList, baseManifestListSize } = forge.snapshot(3);
      return forge.editSnapshot(4, { baseManifestList, baseManifestListSize, totalRecordCount: 7 });
    },
  ],
  ["bucket-count", 4, (forge) => forge.editEntries(4, ([entry]) => entry._TOTAL_BUCKETS++) && "p=a/bucket-0"],
  [
    "not-checked",
    4,
    (forge) => change(4, { _FILE_NAME: "x.parquet", _EXTERNAL_PATH: "far://x.parquet" })(forge) && "far://x.parquet",
  ],
  [
    "vector-stale",
    9,
    async (forge) => {
      const { indexManifest } = newest(forge.files, "snapshot");
      const { snapshot } = await forge.table.compact();
      return forge.editSnapshot(snapshot, { indexManifest }) && /^index\//;
    },
    java("features/deletion-vectors"),
  ],
  [
    "changelog-gone",
    5,
    (forge) => {
      forge.put("tag/tag-fork", forge.files.get("snapshot/snapshot-1"));
      return forge.remove(`manifest/${forge.snapshot(1).changelogManifestList}`);
    },
    java("features/changelog-input"),
  ],
];

for (const cases of [SHALLOW, DEEP, WARNINGS]) {
  for (const [index, [code, whole, damage, make = plain]] of cases.entries()) {
    test(`${code} (case ${index})`, async () => {
      const forge = await make();
      const file = await damage(forge);
      const before = [...forge.files];
      const [shallow, deep] = [await forge.table.validate(), await forge.table.validate({ deep: true })];
      const report = cases === DEEP ? deep : shallow;
      const seen = JSON.stringify(report.findings);
      assert.deepEqual([...new Set(report.findings.map((finding) => finding.code))], [code], seen);
      for (const finding of report.findings) {
        assert.ok(file instanceof RegExp ? file.test(finding.file) : file === finding.file, `${file} ${seen}`);
        assert.equal(finding.severity, cases === WARNINGS ? "warning" : "error");
        assert.ok(finding.message && finding.remedy);
      }
      assert.equal(report.ok, cases === WARNINGS);
      assert.equal(report.newestWholeSnapshot, whole);
      if (cases === DEEP) assert.deepEqual(shallow.findings, []);
      else assert.ok(deep.findings.some((finding) => finding.code === code));
      assert.deepEqual([...forge.files], before);
    });
  }
}

test("a data file that ends sooner than it is listed is damaged, not miscounted", async () => {
  const forge = await plain();
  const file = forge.dataFile(4);
  const get = async (path, range) => (await forge.store.get(path, range))?.subarray(0, path === file ? 9 : undefined);
  const report = await (await openTable({ ...forge.store, get })).validate({ deep: true });
  assert.deepEqual(summary(report), [["file-damaged", file]]);
});

test("a hint may end in a line break, as in Java", async () => {
  const forge = await plain();
  forge.put("snapshot/EARLIEST", "1\n");
  forge.put("snapshot/LATEST", "4\r\n");
  assert.deepEqual((await forge.table.validate()).findings, []);
});

test("the manual lists exactly the codes that are proven here", () => {
  const [findings] = readFileSync(join(ROOT, "docs/validate.md"), "utf8").split("## Advice");
  const listed = [...findings.matchAll(/^\| `([a-z][a-z-]+)`/gm)].map(([, code]) => code);
  const source = readFileSync(join(ROOT, "src/history/fault.rs"), "utf8");
  const defined = [...source.matchAll(/"([a-z-]+)" (?:ERROR|WARNING)/g)].map(([, code]) => code);
  // split-keys.test.js proves the first, and interop/rest-catalog.test.js the second.
  const proven = new Set([
    "key-in-two-buckets",
    "snapshot-unknown",
    ...[SHALLOW, DEEP, WARNINGS].flat().map(([code]) => code),
  ]);
  assert.deepEqual(new Set(listed), proven);
  assert.deepEqual(new Set(defined), proven);
});

test("nothing is found in any table that Java or pypaimon wrote, and every live record is read", async () => {
  for (const name of fixtureNames("basic", "merge", "append", "features", "reports", "history")) {
    const { inMemory, facts } = fixture(name);
    const report = await (await openTable(inMemory())).validate({ deep: true });
    assert.deepEqual(report.findings, [], name);
    assert.equal(report.newestWholeSnapshot, facts.stored.snapshot ?? null, name);
    assert.equal(report.checked.dataFiles, facts.stored.files.length, name);
  }
});

test("it goes on past the first finding, and says which version last uses each file", async () => {
  const forge = await plain();
  const [old, live, manifest] = [forge.dataFile(2), forge.dataFile(3), forge.manifest(4)];
  forge.remove(old);
  forge.remove(manifest);
  flip(forge, live, -1);
  const report = await forge.table.validate({ deep: true });
  assert.deepEqual(
    report.findings.map(({ code, file, usedBy }) => [code, file, usedBy]),
    [
      ["file-missing", manifest, "snapshot/snapshot-4"],
      ["file-missing", old, "snapshot/snapshot-2"],
      ["file-damaged", live, "snapshot/snapshot-4"],
    ],
  );
  assert.equal(report.newestWholeSnapshot, 1);
  assert.equal((await forge.table.validate({ snapshot: 1, deep: true })).ok, true);
  assert.deepEqual(summary(await forge.table.validate({ snapshot: 2 })), [["file-missing", old]]);
  await assert.rejects(forge.table.validate({ snapshot: 9 }), { code: "invalid-input" });
});

test("each file of a table with tags or branches is missed when it is gone", async () => {
  for (const name of ["history/branch", "history/tags-and-expired-snapshots", "features/changelog-input"]) {
    const { store, table } = await Forge.from(fixture(name));
    for (const [path, bytes] of [...store.files].filter(([path]) => /^(manifest|bucket-\d+)\//.test(path))) {
      store.files.delete(path);
      assert.deepEqual(summary(await table.validate()), [["file-missing", path]]);
      store.files.set(path, bytes);
    }
  }
});

test("advice is kept apart from findings", async () => {
  const deletes = [1, 2].map((id) => row(id, { _kind: "-D" }));
  const { table } = await Forge.of([...[1, 2, 3, 4, 5].map((id) => [row(id)]), deletes]);
  const report = await table.validate();
  assert.deepEqual([report.ok, report.findings], [true, []]);
  assert.deepEqual(
    report.advice.map(({ code, file, message }) => [code, file, /\d+/.exec(message)[0]]),
    [
      ["sorted-runs", "p=a/bucket-0", "6"],
      ["small-files", "p=a/bucket-0", "6"],
      ["many-deletes", "p=a/bucket-0", "2"],
    ],
  );
  await table.compact();
  assert.deepEqual((await table.validate()).advice, []);
});

test("rows that wait in a postponed bucket get advice", async () => {
  const { advice } = await (await openTable(fixture("features/postpone-bucket").inMemory())).validate();
  assert.deepEqual(
    advice.map(({ code, file }) => [code, file]),
    [["postponed-rows", "bucket-postpone"]],
  );
});

test("a store that cannot list is checked by asking for each file", async () => {
  const forge = await plain();
  const list = () => Promise.reject(new LithifyError("unsupported", "no listing"));
  const path = forge.remove(forge.dataFile(1));
  const report = await (await openTable({ ...forge.store, list })).validate({ deep: true });
  assert.deepEqual([summary(report), report.checked.snapshots], [[["file-missing", path]], 4]);
  assert.match(report.notes[0], /cannot list/);
});

test("a failing store is an error, and an expiry that runs meanwhile is no damage", async () => {
  const { store, table } = await Forge.of(STEPS.slice(0, 3));
  const during = async (work) => {
    let done;
    const get = async (path, range) => {
      if (path.startsWith("manifest/")) done ??= work();
      await done;
      return store.get(path, range);
    };
    return (await openTable({ ...store, get })).validate({ deep: true });
  };
  await assert.rejects(
    during(() => Promise.reject(new Error("offline"))),
    { code: "storage" },
  );
  const report = await during(() => table.expire({ retain: 1 }));
  assert.deepEqual([report.findings, report.newestWholeSnapshot], [[], 3]);
});

test("the command exits with 1 only for errors, a damaged schema among them", () => {
  const table = fixture("basic/many-small-commits").copy();
  assert.match(output("validate", table, "--deep"), /advice sorted-runs[\s\S]*is sound\./);
  const path = [...filesOf(table).keys()].find((path) => path.endsWith(".parquet"));
  rmSync(join(table, path));
  const { status, stdout } = lithify("validate", table);
  assert.equal(status, 1);
  assert.match(stdout, new RegExp(`error file-missing\n  ${path}: [\\s\\S]*is damaged: 1 error`));
  writeFileSync(join(table, "schema/schema-0"), "");
  const damaged = lithify("validate", table, "--json");
  assert.deepEqual([damaged.status, summary(JSON.parse(damaged.stdout))], [1, [["schema-invalid", "schema/schema-0"]]]);
});
