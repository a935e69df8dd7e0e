// No finding on what Java wrote, and each code on a table that is damaged in just that way.

import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { LithifyError, openTable } from "lithify";
import { DEEP, flip, plain, SHALLOW, STEPS, WARNINGS } from "../support/damages.js";
import { Forge, row } from "../support/forge.js";
import { filesOf, fixture, fixtureNames, lithify, output, ROOT } from "../support/tables.js";

const summary = ({ findings }) => findings.map(({ code, file }) => [code, file]);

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
