// A table's history, against the snapshots and files that Java wrote.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openTable, restCatalog } from "lithify";
import * as planBuild from "lithify/plan";
import { memoryStore } from "lithify/stores/memory";
import { startCatalog, TOKEN } from "../support/catalog-server.js";
import { fixture, fixtureNames, lithify, output } from "../support/tables.js";
import { append, KEYED, upserts, warehouse, within } from "../support/warehouses.js";

const json = (store, path) => JSON.parse(Buffer.from(store.files.get(path)));
const historyOf = async (store, options) => (await openTable(store, options)).history();

for (const name of fixtureNames("basic", "append", "features", "history")) {
  test(`the history of ${name} has Java's counts, and each commit leads to the next snapshot`, async () => {
    const { inMemory, facts } = fixture(name);
    const store = inMemory();
    const { snapshots, notes } = await historyOf(store);
    const kept = snapshots.filter(({ hasExpired }) => !hasExpired);
    assert.deepEqual(notes, []);
    assert.equal(kept.length, [...store.files.keys()].filter((path) => /^snapshot\/snapshot-/.test(path)).length);
    for (const [index, { snapshot, contents, changes, ...commit }] of kept.entries()) {
      const javas = json(store, `snapshot/snapshot-${snapshot}`);
      assert.deepEqual(
        [commit.commitKind, commit.commitTimeMillis, commit.commitUser, commit.schemaId, contents.records],
        [javas.commitKind, javas.timeMillis, javas.commitUser, javas.schemaId, javas.totalRecordCount],
      );
      assert.equal(changes.added.records - changes.removed.records, javas.deltaRecordCount);
      for (const figure of index > 0 ? ["files", "bytes"] : []) {
        const before = kept[index - 1].contents[figure];
        assert.equal(contents[figure], before + changes.added[figure] - changes.removed[figure]);
      }
    }
    const sizeOf = ({ file }) => [...store.files].find(([path]) => path.endsWith(`/${file}`))[1].length;
    const { files = 0, bytes = 0 } = kept.at(-1)?.contents ?? {};
    const javas = facts.stored.files;
    assert.deepEqual([files, bytes], [javas.length, javas.reduce((sum, file) => sum + sizeOf(file), 0)]);
  });
}

test("deleted records are the retractions, and the rows in the vectors of live files", async () => {
  for (const name of ["features/append-deletion-vectors", "features/deletion-vectors"]) {
    const { inMemory, facts, expected } = fixture(name);
    const { contents } = (await historyOf(inMemory())).snapshots.at(-1);
    assert.equal(contents.deletedRecords, facts.stored.totalRecordCount - expected.trim().split("\n").length, name);
  }
  const table = await warehouse().create("a.t", KEYED, {}, ...upserts(1), [{ id: 0, _kind: "-D" }]);
  await table.compact();
  const deleted = (await table.history()).snapshots.map(({ contents }) => contents.deletedRecords);
  assert.deepEqual(deleted, [0, 1, 0]);
});

test("a file that only changes its level is neither added nor removed", async () => {
  const table = await warehouse().create("a.t", KEYED, {}, ...upserts(1));
  await table.compact();
  const { added, removed, moved } = (await table.history()).snapshots[1].changes;
  assert.deepEqual([added.files, removed.files, moved.files, moved.records], [0, 0, 1, 3]);
});

test("tags stand at their snapshots, and keep expired ones in the list", async () => {
  const store = fixture("history/tags-and-expired-snapshots").inMemory();
  const { snapshots } = await (await planBuild.openTable(store)).history();
  const tagged = snapshots.filter(({ tags }) => tags.length > 0);
  assert.deepEqual(
    tagged.map(({ tags, snapshot, hasExpired, contents }) => [tags, snapshot, hasExpired, contents.records]),
    ["early", "compacted"].map((tag) => {
      const { id, totalRecordCount } = json(store, `tag/tag-${tag}`);
      return [[tag], id, true, totalRecordCount];
    }),
  );
});

test("a tag from before a rollback is not taken for the new snapshot of its number", async () => {
  const lake = warehouse();
  const table = await lake.create("a.t", KEYED, {}, ...upserts(2));
  const store = lake.at("a.t");
  await store.put("tag/tag-undone", await store.get("snapshot/snapshot-2"));
  await store.delete("snapshot/snapshot-2");
  await store.put("snapshot/LATEST", Buffer.from("1"));
  await append(table, [{ id: 9, n: 9 }]);
  const brief = ({ snapshot, tags, contents }) => [snapshot, tags, contents.records];
  assert.deepEqual((await table.history()).snapshots.map(brief), [
    [1, [], 3],
    [2, ["undone"], 6],
    [2, [], 4],
  ]);
});

test("each branch sees the other, and where they part", async () => {
  const store = fixture("history/branch").inMemory();
  const sharedSnapshot = json(store, "tag/tag-fork").id;
  const newest = (folder) => Number(Buffer.from(store.files.get(`${folder}snapshot/LATEST`)));
  const [main, dev] = [await historyOf(store), await historyOf(store, { branch: "dev" })];
  assert.deepEqual(main.branches, [{ name: "dev", snapshot: newest("branch/branch-dev/"), sharedSnapshot }]);
  assert.deepEqual(dev.branches, [{ name: "main", snapshot: newest(""), sharedSnapshot }]);
  assert.deepEqual([dev.snapshots[0].snapshot, dev.snapshots[0].tags], [sharedSnapshot, ["fork"]]);
});

test("damage leaves a gap, and the snapshots after it are summed rightly", async () => {
  const store = fixture("basic/several-levels").inMemory();
  const whole = await historyOf(store);
  store.files.delete(`manifest/${json(store, "snapshot/snapshot-3").deltaManifestList}`);
  store.files.set("snapshot/snapshot-5", Buffer.from("{"));
  const { snapshots, noteDetails } = await historyOf(store);
  const expected = whole.snapshots.filter(({ snapshot }) => snapshot !== 5);
  assert.deepEqual(snapshots, expected.with(2, { ...expected[2], contents: null, changes: null }));
  assert.equal(noteDetails[0].code, "history-incomplete");
});

test("a snapshot that only the catalog knows is the newest in the history", async (t) => {
  const lake = warehouse();
  await lake.create("a.t", KEYED, {}, ...upserts(3));
  const { uri } = await startCatalog(t, lake.store);
  const files = memoryStore(new Map([...lake.store.files].filter(([path]) => !path.endsWith("/snapshot-3"))));
  const catalog = restCatalog({ uri, options: { token: TOKEN }, storeAt: () => within(files, "a.db/t") });
  const { snapshots } = await historyOf(catalog.at("a.t"));
  assert.deepEqual(
    snapshots.map(({ snapshot, contents }) => [snapshot, contents.files]),
    [1, 2, 3].map((id) => [id, id]),
  );
});

test("a limit gives the newest, and history and validation count snapshots as they go", async () => {
  const table = await warehouse().create("a.t", KEYED, {}, ...upserts(40));
  assert.deepEqual((await table.history({ limit: 2 })).snapshots, (await table.history()).snapshots.slice(-2));
  await assert.rejects(table.history({ limit: 0 }), { code: "invalid-input" });
  for (const method of ["history", "validate"]) {
    const seen = [];
    await table[method]({ onProgress: (progress) => seen.push(progress) });
    assert.ok(
      seen.some(({ phase, done, total }) => phase === method && done > 0 && done < 40 && total === 40),
      method,
    );
  }
});

test("the command lists the newest first, with tags and branches", () => {
  const { table } = fixture("history/branch");
  const lines = output("history", table).trim().split("\n");
  assert.match(lines[1], /^ +6 .* UTC +APPEND +1 \(/);
  assert.match(lines[4], /^ +3 .* fork$/);
  assert.equal(lines.at(-1), "Branch dev is at snapshot 5, and shares snapshot 3.");
  const { snapshots } = JSON.parse(output("history", table, "--branch", "dev", "--limit", 1, "--json"));
  assert.deepEqual([snapshots.length, snapshots[0].snapshot], [1, 5]);
  assert.match(output("history", fixture("basic/empty").table), /has no snapshot yet/);
  assert.equal(lithify("history", table, "--branch", "none").status, 2);
});
