// `expire` and `clean` on tables that are damaged, have gaps, or have a peer at work in them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { messagesFromJava, messagesToJava, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { Forge, row } from "../support/forge.js";
import { collect, fixture } from "../support/tables.js";

const STEPS = [[row(1), row(2)], [row(2), row(3)], "compact"];
const APPEND = { primaryKeys: [], options: { "compaction.min.file-num": 2 } };
const UUID = "12345678-5d1a-4c55-9c39-2f6f0f6c7a11";
const pathsOf = (store) => [...store.files.keys()].sort();

const DAMAGES = {
  missing: (files, path) => files.delete(path),
  cut: (files, path) => files.set(path, files.get(path).subarray(0, -1)),
  zeroed: (files, path) => files.set(path, Buffer.alloc(files.get(path).length)),
};

/** Each of the files that `commit` makes is damaged in each way, and no expiry may then remove anything. */
async function assertEachNewFileMatters({ store: original }, commit, { branch, count, spared = () => false }) {
  const old = new Set(original.files.keys());
  await commit(await openTable(original, { branch }));
  const made = pathsOf(original).filter((path) => !old.has(path) && !/snapshot\//.test(path));
  assert.ok(made.length >= count, made.join());
  for (const path of made) {
    for (const [name, damage] of Object.entries(DAMAGES).filter(([name]) => !spared(path, name))) {
      const store = memoryStore(original.files);
      damage(store.files, path);
      const [before, table] = [pathsOf(store), await openTable(store, { branch })];
      for (const dryRun of [true, false]) {
        await assert.rejects(table.expire({ retain: 1, dryRun }), { code: "corrupt", file: path }, `${name} ${path}`);
      }
      assert.deepEqual(pathsOf(store), before);
    }
  }
  assert.ok((await (await openTable(original, { branch })).expire({ retain: 1 })).snapshots > 0);
}

test("an expiry that would leave no whole snapshot is refused", async () => {
  const compact = (table) => table.compact();
  await assertEachNewFileMatters(await Forge.of(STEPS.slice(0, 2)), compact, { count: 4 });
  await assertEachNewFileMatters(await Forge.of(STEPS.slice(0, 2), APPEND), compact, { count: 4 });
  await assertEachNewFileMatters(await Forge.from(fixture("history/branch")), compact, { branch: "dev", count: 4 });
});

test("so is one that would keep only a lost deletion vector or hash index", async () => {
  const many = Array.from({ length: 2000 }, (_, id) => row(id));
  const vectors = await Forge.of([many, "compact", [row(7)]], { options: { "deletion-vectors.enabled": true } });
  await assertEachNewFileMatters(vectors, (table) => table.compact({ strategy: "tiered" }), { count: 5 });
  assert.ok(pathsOf(vectors.store).some((path) => path.startsWith("index/")));
  const dynamic = await Forge.of([[row(1)]], { options: { bucket: -1 } });
  // Any bytes are hashes.
  const spared = (path, damage) => path.startsWith("index/") && damage === "zeroed";
  await assertEachNewFileMatters(dynamic, async (table) => table.commit(await table.write([row(2)])), {
    count: 6,
    spared,
  });
});

test("expiry goes ahead if one of the snapshots that stay is whole", async () => {
  const forge = await Forge.of([...STEPS, [row(4)]]);
  forge.remove(forge.dataFile(1));
  forge.remove(forge.dataFile(4));
  await assert.rejects(forge.table.expire({ retain: 1 }), { code: "corrupt" });
  assert.equal((await forge.table.expire({ retain: 2 })).snapshots, 2);
  assert.deepEqual(await collect(forge.table.rows({ snapshot: 3 })), [row(1), row(2), row(3)]);
});

test("a miscount holds expiry up only while an older snapshot is free of it", async () => {
  const forge = await Forge.of(STEPS);
  forge.editSnapshot(3, { totalRecordCount: 9 });
  await assert.rejects(forge.table.expire({ retain: 1 }), { code: "corrupt", message: /totalRecordCount/ });
  for (const id of [1, 2]) forge.editSnapshot(id, { totalRecordCount: 9 });
  assert.equal((await forge.table.expire({ retain: 1 })).snapshots, 2);
});

/** As Java's fast-forward leaves a branch: the older snapshots' files are named by nothing after the gap. */
async function withGap(folder) {
  const forge = await Forge.of([...STEPS, [row(4)], "compact", [row(5)]]);
  const all = new Map(forge.files);
  await forge.table.expire({ retain: 2 });
  for (const [path, bytes] of all) if (!path.startsWith("snapshot/")) forge.put(path, bytes);
  for (const id of [1, 2, 3, 5, 6]) forge.put(`${folder}snapshot/snapshot-${id}`, all.get(`snapshot/snapshot-${id}`));
  forge.put(`${folder}snapshot/EARLIEST`, "5");
  forge.put(`${folder}schema/schema-0`, all.get("schema/schema-0"));
  return forge;
}

for (const [branch, folder] of [
  ["main", ""],
  ["dev", "branch/branch-dev/"],
]) {
  test(`snapshots below a gap in ${branch} keep their files until the retention lets them go`, async () => {
    const { store, table } = await withGap(folder);
    const own = await openTable(store, { branch });
    await table.clean({ olderThanMillis: 0 });
    await table.expire(branch === "main" ? {} : { retain: 1 });
    const unlisted = await openTable({ ...store, capabilities: { list: false } }, { branch });
    assert.equal((await unlisted.validate()).ok, true);
    assert.equal((await own.expire({ retain: 5 })).snapshots, 1);
    await table.clean({ olderThanMillis: 0 });
    assert.deepEqual(await collect(own.rows({ snapshot: 2 })), [row(1), row(2), row(3)]);
    assert.equal((await own.validate({ snapshot: 2, deep: true })).ok, true);
    assert.equal((await own.expire({ retain: 2 })).snapshots, 2);
    assert.equal((await table.validate({ deep: true })).ok, true);
  });
}

test("a tag with a slash in its name keeps its files", async () => {
  const forge = await Forge.of(STEPS);
  const tagged = [forge.dataFile(1), forge.manifest(1), forge.list(1)];
  forge.put("tag/tag-release/1.0", forge.files.get("snapshot/snapshot-1"));
  forge.put("tag/tag-success-file/release_SUCCESS", "{}");
  await forge.table.expire({ retain: 1 });
  await forge.table.clean({ olderThanMillis: 0 });
  assert.deepEqual(
    tagged.filter((path) => !forge.files.has(path)),
    [],
  );
});

for (const name of [`.snapshot-3.${UUID}.tmp`, `snapshot-3.${UUID}.tmp`, `snapshot-3${UUID}.tmp`]) {
  test(`expiry and clean do not trust a snapshot that ${name} is about to replace`, async () => {
    for (const work of [(table) => table.expire({ retain: 1 }), (table) => table.clean({ olderThanMillis: 0 })]) {
      const { store, table } = await Forge.of(STEPS.slice(0, 2));
      await table.commit(await table.write([row(4)]));
      const rivals = store.files.get("snapshot/snapshot-3");
      for (const path of ["snapshot/snapshot-3", "snapshot/LATEST"]) store.files.delete(path);
      await table.compact();
      await store.put(`snapshot/${name}`, rivals);
      const size = (path) => {
        if (path.endsWith(name) && store.files.delete(path)) store.files.set("snapshot/snapshot-3", rivals);
        return store.size(path);
      };
      await work(await openTable({ ...store, size }));
      assert.deepEqual(await collect(table.rows()), [row(1), row(2), row(3), row(4)]);
    }
  });
}

test("clean spares a live writer's temporary snapshot and what it names, but not a dead one's", async () => {
  const forge = await Forge.of(STEPS);
  const temporary = `snapshot/snapshot-3${UUID}.tmp`;
  await forge.store.put(temporary, forge.files.get("snapshot/snapshot-3"));
  const written = forge.dataFile(3);
  forge.remove("snapshot/snapshot-3");
  forge.put("snapshot/LATEST", "2");
  assert.deepEqual((await forge.table.clean({ olderThanMillis: 0 })).paths, []);
  const list = async (path) =>
    (await forge.store.list(path)).map((entry) => ({ ...entry, modifiedMillis: Date.now() - 120_000 }));
  const { paths } = await (await openTable({ ...forge.store, list })).clean({ olderThanMillis: 0 });
  assert.ok(paths.includes(temporary) && paths.includes(written), paths.join());
});

/** A table in which `messages`, which do not say where they began, were committed and then compacted away. */
async function withReplacedCommit() {
  const { store, table } = await Forge.of([], APPEND);
  const messages = await messagesFromJava(await messagesToJava(await table.write([row(1)])));
  await table.commit(messages);
  for (const id of [2, 3]) {
    await table.commit(await table.write([row(id)]));
    await table.compact();
  }
  await table.commit(await table.write([row(4)]));
  return { store, messages };
}

test("wherever an expiry without a journal is cut off, a repeated commit adds nothing", async () => {
  const { store: original, messages } = await withReplacedCommit();
  for (const takesHints of [true, false]) {
    for (let allowed = 0, isDone = false; !isDone; allowed++) {
      const store = memoryStore(original.files);
      let left = allowed;
      const put = (path, bytes) =>
        takesHints && !path.includes("EXPIRING") ? store.put(path, bytes) : Promise.reject(new Error("ENOSPC"));
      const remove = (path) => (left-- > 0 ? store.delete(path) : Promise.reject(new Error("gone")));
      isDone = await (await openTable({ ...store, put, delete: remove })).expire({ retain: 1 }).then(
        () => true,
        ({ code }) => assert.equal(code, "storage"),
      );
      const table = await openTable(store);
      for (const stage of ["cut off", "run again"]) {
        await table.commit(messages).catch(({ code }) => assert.match(code, /conflict|invalid-input/));
        assert.equal((await collect(table.rows())).length, 4, `${stage} after ${allowed} removals`);
        assert.equal((await table.validate()).ok, true);
        await table.expire({ retain: 1 });
      }
      assert.equal(pathsOf(store).filter((path) => path.endsWith(".parquet")).length, 2);
    }
  }
});

test("a damaged journal outlasts an expiry, and a repeated commit stays refused", async () => {
  const { store, messages } = await withReplacedCommit();
  const remove = (path) => (path.endsWith(".parquet") ? Promise.reject(new Error("gone")) : store.delete(path));
  await assert.rejects((await openTable({ ...store, delete: remove })).expire({ retain: 1 }), { code: "storage" });
  const journal = pathsOf(store).find((path) => path.includes("EXPIRING"));
  store.files.set(journal, Buffer.from("{"));
  const table = await openTable(store);
  assert.match((await table.expire({ retain: 1 })).notes.join(), /EXPIRING-.* is damaged/);
  await assert.rejects(table.commit(messages), { file: journal });
});
