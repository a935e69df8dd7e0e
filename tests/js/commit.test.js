// A commit beside other writers, and over a store that fails.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { assertSameRows } from "../support/rows.js";
import { collect, fixture, newest, setOptions } from "../support/tables.js";

const { expected, inMemory, facts } = fixture("basic/deletes");
const schema = newest(inMemory().files, "schema");
const LAST = facts.stored.snapshot;
const snapshotPath = (id) => `snapshot/snapshot-${id}`;

async function assertWhole(store) {
  assertSameRows(schema, await collect((await openTable(store)).rows()), expected);
}

/** Runs `race` once, just before the first attempt to create a snapshot. */
function racing(store, race) {
  let raced = false;
  return {
    ...store,
    async createIfAbsent(path, bytes) {
      if (!raced) {
        raced = true;
        await race();
      }
      return store.createIfAbsent(path, bytes);
    },
  };
}

test("a commit that loses its number to an append retries, and keeps the appended rows", async () => {
  const store = inMemory();
  const append = store.files.get(snapshotPath(LAST));
  store.files.delete(snapshotPath(LAST));
  const table = await openTable(racing(store, () => store.files.set(snapshotPath(LAST), append)));
  const result = await table.compact();
  assert.equal(result.snapshot, LAST + 1);
  assert.equal(result.after.maxSortedRuns, 2);
  assert.equal(store.files.get(snapshotPath(LAST)), append);
  await assertWhole(store);
});

test("losing the inputs to another compaction is a conflict that leaves no file behind", async () => {
  const store = inMemory();
  const rival = inMemory();
  await (await openTable(rival)).compact();
  const land = () => {
    for (const [path, bytes] of rival.files) store.files.set(path, bytes);
  };
  await assert.rejects((await openTable(racing(store, land))).compact(), { code: "conflict" });
  assert.deepEqual(store.files, rival.files);
});

test("of compactions run side by side, exactly one commits", async () => {
  const store = inMemory();
  const table = await openTable(store);
  const outcomes = await Promise.allSettled([table.compact(), table.compact(), table.compact()]);
  const told = outcomes.map((outcome) => outcome.reason?.code ?? outcome.value.snapshot);
  assert.deepEqual(told.sort(), [LAST + 1, "conflict", "conflict"]);
  await assertWhole(store);
});

test("a stale plan is a conflict, also once its inputs have expired", async () => {
  const store = inMemory();
  const table = await openTable(store);
  const plan = await table.plan();
  await table.compact();
  await assert.rejects(table.compact({ plan }), { code: "conflict" });
  store.files.delete(snapshotPath(LAST));
  await assert.rejects(table.compact({ plan }), { code: "conflict" });
});

test("inputs that are compacted and expired in mid-run are a conflict, not damage", async () => {
  const store = inMemory();
  const rival = inMemory();
  await (await openTable(rival)).compact();
  const onProgress = () => {
    for (const [path, bytes] of rival.files) store.files.set(path, bytes);
    for (const { file } of facts.stored.files) store.files.delete(`bucket-0/${file}`);
  };
  await assert.rejects((await openTable(store)).compact({ onProgress }), { code: "conflict" });
});

test("a change of merge options between plan and commit is a conflict; another change is not", async () => {
  const store = inMemory();
  const table = await openTable(store);
  const plan = await table.plan();
  setOptions(store, { "sequence.field": "qty" });
  await assert.rejects(table.compact({ plan }), { code: "conflict" });
  store.files.delete("schema/schema-1");
  setOptions(store, { owner: "someone" });
  await table.compact({ plan });
  assert.equal(newest(store.files, "snapshot").schemaId, 1);
});

test("a snapshot made on a number that has already expired is taken back", async () => {
  const store = inMemory();
  const later = [LAST - 1, LAST].map((id) => [snapshotPath(id), store.files.get(snapshotPath(id))]);
  for (const [path] of later) store.files.delete(path);
  const overtakeAndExpire = () => {
    for (let id = 1; id < LAST; id++) store.files.delete(snapshotPath(id));
    store.files.set(...later[1]);
  };
  const result = await (await openTable(racing(store, overtakeAndExpire))).compact();
  assert.equal(result.snapshot, LAST + 1);
  assert.equal(store.files.has(snapshotPath(LAST - 1)), false);
  await assertWhole(store);
});

test("a snapshot file below the EARLIEST hint does not count as the oldest", async () => {
  const store = inMemory();
  store.files.set("snapshot/EARLIEST", Buffer.from("3"));
  store.files.delete(snapshotPath(2));
  assert.equal((await (await openTable(store)).files()).earliestSnapshot, 3);
});

test("a plan is not checked against a snapshot file below the EARLIEST hint", async () => {
  const store = inMemory();
  const table = await openTable(store);
  const plan = await table.plan({ snapshot: LAST - 1 });
  store.files.set("snapshot/EARLIEST", Buffer.from(`${LAST}`));
  await assert.rejects(table.execute({ plan }), { code: "conflict", message: /no longer in the table/ });
});

test("after a lost reply, the commit recognises its own snapshot", async () => {
  const store = inMemory();
  let tries = 0;
  const createIfAbsent = async (path, bytes) => {
    const created = await store.createIfAbsent(path, bytes);
    if (++tries === 1) throw new Error("connection reset");
    return created;
  };
  assert.equal((await (await openTable({ ...store, createIfAbsent })).compact()).snapshot, LAST + 1);
  assert.equal(newest(store.files, "snapshot").id, LAST + 1);
  await assertWhole(store);
});

test("while the outcome is unknown nothing is removed, so a late snapshot is whole", async () => {
  const store = inMemory();
  let delayed;
  const createIfAbsent = async (path, bytes) => {
    delayed = [path, bytes];
    throw new Error("timed out");
  };
  const table = await openTable({ ...store, createIfAbsent });
  await assert.rejects(table.compact(), { code: "storage", file: snapshotPath(LAST + 1), hint: /may or may not/ });
  store.files.set(...delayed);
  await assertWhole(store);
});

for (const [fault, fails, takesEffect] of [
  ["dies", (call, at) => call >= at, false],
  ["fails once", (call, at) => call === at, false],
  ["loses one reply", (call, at) => call === at, true],
]) {
  test(`the table is whole if the store ${fault} at any request`, async () => {
    const seen = new Set();
    for (let at = 0, calls = 1; at <= calls; at++) {
      const store = inMemory();
      const faulty = { ...store };
      const table = await openTable(faulty);
      calls = 0;
      for (const method of ["get", "size", "list", "put", "createIfAbsent", "delete"]) {
        faulty[method] = async (...words) => {
          if (!fails(calls++, at)) return store[method](...words);
          if (takesEffect) await store[method](...words);
          throw new Error("injected");
        };
      }
      const outcome = await table.compact().catch((error) => error);
      const { id } = newest(store.files, "snapshot");
      seen.add(id);
      if (outcome instanceof Error) assert.equal(outcome.code, "storage", outcome.message);
      else assert.equal(id, LAST + 1);
      if (id === LAST && fault !== "dies") assert.deepEqual(store.files, inMemory().files);
      await assertWhole(store);
    }
    assert.deepEqual(seen, new Set([LAST, LAST + 1]));
  });
}

test("everything that a snapshot names is stored before it, and the hint after it", async () => {
  const store = inMemory();
  const written = [];
  const slowly = (method) => async (path, bytes) => {
    await new Promise((resolve) => setTimeout(resolve, method === "put" ? 5 : 0));
    written.push(path.replace(/[-/].*[-.].*/, ""));
    return store[method](path, bytes);
  };
  await (await openTable({ ...store, put: slowly("put"), createIfAbsent: slowly("createIfAbsent") })).compact();
  assert.deepEqual([...new Set(written)], ["bucket", "manifest", "snapshot", "snapshot/LATEST"]);
  assert.equal(Buffer.from(store.files.get("snapshot/LATEST")).toString(), `${LAST + 1}`);
});

for (const hint of [undefined, "", "1", `${LAST - 1}`, `${LAST + 5}`, `${LAST}\n`, "-3", "junk"]) {
  test(`the latest snapshot is found when the hint is ${JSON.stringify(hint)}`, async () => {
    const store = inMemory();
    for (const gone of ["snapshot/LATEST", snapshotPath(1), snapshotPath(2)]) store.files.delete(gone);
    if (hint !== undefined) store.files.set("snapshot/LATEST", Buffer.from(hint));
    assert.equal((await (await openTable(store)).info()).snapshot, LAST);
  });
}

test("a snapshot inherits what Java's would", async () => {
  const inherit = async (extra, files, options) => {
    const store = memoryStore([...inMemory().files, ...files]);
    const text = `${store.files.get(snapshotPath(LAST))}`.replace("{", `{${extra},`);
    store.files.set(snapshotPath(LAST), Buffer.from(text));
    if (options) setOptions(store, options);
    await (await openTable(store)).compact();
    return Buffer.from(store.files.get(snapshotPath(LAST + 1))).toString();
  };
  const statistics = [["statistics/stat-1", Buffer.from('{"schemaId":0}')]];
  const extra = '"watermark":9007199254740993,"statistics":"stat-1","properties":{"a":"b"},"changelogRecordCount":3';
  const same = await inherit(extra, statistics);
  assert.match(same, /"watermark": 9007199254740993/);
  assert.match(same, /"commitIdentifier": 9223372036854775807/);
  assert.match(same, /"statistics": "stat-1"/);
  assert.doesNotMatch(same, /properties|changelog/);
  const altered = JSON.parse(await inherit(extra, statistics, { "write.sequence-number-init-mode": "snapshot" }));
  assert.equal(altered.statistics, undefined);
  const greatest = Math.max(...facts.stored.files.map((file) => file.maxSequence));
  assert.deepEqual(altered.properties, { "sequence.generation.max-sequence-number": `${greatest}` });
});
