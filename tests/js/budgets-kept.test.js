// Budgets against the requests that a server really counts, and the bytes that are really replaced.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { createTable, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { s3Store } from "lithify/stores/s3";
import { assertSameRows } from "../support/rows.js";
import { startS3 } from "../support/s3-server.js";
import { command } from "../support/servers.js";
import { SHAPES, smallFiles } from "../support/small-files.js";
import { collect, filesOf, fixture, fixtureNames, newest, setOptions } from "../support/tables.js";

const KEYED = { primaryKeys: ["id"], options: { bucket: 1 } };
const noise = (seed, outputLength) => createHash("shake256", { outputLength }).update(`${seed}`).digest();

async function served(t, given) {
  const store = memoryStore(new Map(given));
  const s3 = await startS3(store.files);
  t.after(s3.stop);
  const table = await openTable(store);
  return {
    ...s3,
    store,
    table,
    /** A whole run as a scheduled job makes it, with a new store. */
    async run(options) {
      const [{ buckets }, before] = [await table.files(), s3.counts.requests];
      const result = await (await openTable(s3Store(s3.url, { env: s3.env }))).compact(options);
      const live = (await table.files()).buckets.flatMap(({ files }) => files.map(({ path }) => path));
      const gone = buckets.flatMap(({ files }) => files).filter(({ path }) => !live.includes(path));
      const bytes = gone.reduce((sum, file) => sum + file.bytes, 0);
      return { ...result, requests: s3.counts.requests - before, bytes };
    },
    assertRows: async (rows) => assertSameRows(newest(store.files, "schema"), await collect(table.rows()), rows),
  };
}

/** Runs until nothing more is committed. Every run must keep to the budget, and finish all that it planned. */
async function runs(remote, options) {
  const all = [];
  do {
    const run = await remote.run(options);
    assert.ok(run.requests <= (options.maxRequests ?? Infinity), `${run.requests} requests`);
    assert.ok(run.bytes <= (options.maxBytes ?? Infinity), `${run.bytes} bytes`);
    assert.doesNotMatch(run.notes.join(), /ran out/);
    assert.ok(all.push(run) < 60, "the runs do not end");
  } while (all.at(-1).committed);
  return all;
}

async function written(definition, commits) {
  const store = memoryStore();
  const table = await createTable(store, definition);
  for (const rows of commits) await table.commit(await table.write(rows));
  const rows = commits.flat();
  return {
    files: store.files,
    rows: definition.primaryKeys ? [...new Map(rows.map((r) => [r.id, r])).values()] : rows,
  };
}

const commitsOf = (count, rows, row) =>
  Array.from({ length: count }, (_, commit) =>
    Array.from({ length: rows }, (_, at) => row(at * 3 + (commit % 3), commit)),
  );

for (const name of ["overlapping keys", "rising keys", "no key", "20 partitions"]) {
  test(`100 files with ${name} are compacted over several runs`, async (t) => {
    const { files, rows } = await smallFiles(SHAPES[name]);
    const { after, before } = await (await openTable(memoryStore(new Map(files)))).compact();
    for (const budget of [{ maxRequests: 100 }, { maxRequests: 130, verify: true }, { maxBytes: before.bytes >> 1 }]) {
      const remote = await served(t, files);
      const all = await runs(remote, budget);
      assert.ok(all.length > 2, JSON.stringify(budget));
      assert.match(all[0].notes.join(), /leaves work for a later run/);
      assert.doesNotMatch(all.at(-1).notes.join(), /budget/);
      assert.equal(all.at(-1).after.files, after.files);
      await remote.assertRows(rows);
    }
  });
}

const nested = (id, commit) => {
  const text = (salt) => noise([id, commit, salt], 12).toString("hex");
  return { id, pair: { a: text(1), b: text(2), c: text(3), d: text(4) }, tags: [[text(5), text(6)]] };
};
const plain = (bytes) => (id, commit) => ({ id, noise: noise([id, commit], bytes) });
const BIG = {
  "nested columns": [
    { schema: "id INT, pair ROW<a STRING, b STRING, c STRING, d STRING>, tags MAP<STRING, STRING>", ...KEYED },
    commitsOf(3, 4000, nested),
    8 << 20,
  ],
  "small row groups": [
    { schema: "id INT, noise BYTES", ...KEYED, options: { bucket: 1, "file.block-size": "32kb" } },
    commitsOf(3, 6000, plain(100)),
    16 << 20,
  ],
  "more runs than the memory holds": [
    { schema: "id INT, noise BYTES", ...KEYED },
    commitsOf(40, 1000, plain(100)),
    4 << 20,
  ],
  "an upload in parts": [{ schema: "id INT, noise BYTES" }, commitsOf(3, 400, plain(10_000)), 32 << 20],
  "many new files, each with an index": [
    { schema: "id INT, noise BYTES", ...KEYED, options: { bucket: 1, "file-index.bloom-filter.columns": "noise" } },
    commitsOf(3, 5000, plain(20)),
    64 << 20,
    { targetFileRows: 1000 },
  ],
};

/** The least budget under which the plan is the whole work. */
async function leastBudget(table, planning) {
  let [low, high] = [0, 1 << 14];
  while (low + 1 < high) {
    const maxRequests = (low + high) >> 1;
    const isWhole = !/budget/.test((await table.plan({ ...planning, maxRequests })).notes);
    [low, high] = isWhole ? [low, maxRequests] : [maxRequests, high];
  }
  return high;
}

for (const [name, [definition, commits, memoryBytes, sizes]] of Object.entries(BIG)) {
  test(`the least budget that a plan accepts is enough, and not far too much, with ${name}`, async (t) => {
    const { files, rows } = await written(definition, commits);
    const [remote, execution] = [await served(t, files), { memoryBytes, ...sizes }];
    const maxRequests = await leastBudget(remote.table, { execution });
    const [first, ...others] = await runs(remote, { execution, maxRequests });
    t.diagnostic(`${first.requests} requests of ${maxRequests}`);
    assert.deepEqual([first.filesRewritten, others.length], [commits.length, 1]);
    assert.ok(first.requests > maxRequests / 3, `${first.requests} requests of ${maxRequests}`);
    await remote.assertRows(rows);
  });
}

test("the least budget that a plan accepts is enough for the tables that Java wrote", async (t) => {
  for (const name of fixtureNames("basic", "append", "features")) {
    const { table, expectedCompacted } = fixture(name);
    const remote = await served(t, filesOf(table));
    const { tasks } = await remote.table.plan().catch(({ code }) => ({ tasks: assert.equal(code, "unsupported") }));
    if (!tasks?.length) continue;
    const execution = { memoryBytes: 4 << 20 };
    const all = await runs(remote, { execution, maxRequests: await leastBudget(remote.table, { execution }) });
    assert.equal(all.length, 2, name);
    await remote.assertRows(expectedCompacted);
  }
});

for (const options of [
  { "changelog-producer": "lookup" },
  { "changelog-producer": "full-compaction" },
  { "deletion-vectors.enabled": "true" },
]) {
  test(`a budget counts the lookups and further files of ${JSON.stringify(options)}`, async (t) => {
    const [old, ...newer] = commitsOf(7, 2000, plain(100)).filter((_, commit) => commit % 3 === 0);
    const definition = { schema: "id INT, noise BYTES", ...KEYED, options: { bucket: 1, "num-levels": 3 } };
    const { store, table } = await served(t, (await written(definition, [old])).files);
    await table.compact();
    for (const rows of newer) await table.commit(await table.write(rows));
    setOptions(store, options);
    const execution = { memoryBytes: 4 << 20 };
    const strategy = ({ buckets }) => [{ files: buckets[0].files.filter(({ level }) => level === 0) }];
    for (const planning of [{ execution }, { execution, strategy }]) {
      const maxRequests = await leastBudget(table, planning);
      for (const budget of [{ maxRequests }, { maxRequests: 2 * maxRequests, verify: true }]) {
        const remote = await served(t, store.files);
        const run = await remote.run({ ...planning, ...budget });
        t.diagnostic(`${run.requests} requests of ${budget.maxRequests}`);
        assert.ok(run.committed && run.requests <= budget.maxRequests, `${run.requests} requests; ${run.notes}`);
        await remote.assertRows(newer.at(-1));
      }
    }
  });
}

test("a run that meets its limit commits the tasks that it finished, and leaves no other file", async (t) => {
  const { files, rows } = await smallFiles(SHAPES["20 partitions"]);
  const remote = await served(t, files);
  const run = await remote.run({ plan: await remote.table.plan(), maxRequests: 100 });
  const finished = Number(/ran out after (\d+) of 20 tasks/.exec(run.notes)[1]);
  assert.ok(finished > 0 && run.requests <= 100, `${run.requests} requests`);
  assert.deepEqual([run.committed, run.filesRewritten, run.filesWritten], [true, finished * 5, finished]);
  assert.equal([...remote.store.files.keys()].filter((path) => path.endsWith(".parquet")).length, 100 + finished);
  assert.equal((await remote.run({})).filesWritten, 20 - finished);
  await remote.assertRows(rows);
});

test("the limit holds where metadata hides what the files will take", async (t) => {
  const { files } = await written(...BIG["small row groups"].slice(0, 2));
  const remote = await served(t, files);
  setOptions(remote.store, { "file.block-size": "128mb" });
  const [before, execution] = [new Map(remote.store.files), { memoryBytes: 16 << 20 }];
  const maxRequests = await leastBudget(remote.table, { execution });
  const run = await remote.run({ execution, maxRequests });
  assert.ok(run.requests <= maxRequests, `${run.requests} requests of ${maxRequests}`);
  assert.match(run.notes.join(), /ran out after 0 of 1 tasks/);
  assert.deepEqual(remote.store.files, before);
});

test("a plan that was made under a budget can be run under it later", async (t) => {
  const remote = await served(t, (await smallFiles(SHAPES["no key"])).files);
  const plan = await remote.table.plan({ maxRequests: 100 });
  const run = await remote.run({ plan, maxRequests: 100 });
  assert.deepEqual([run.filesRewritten, run.requests <= 100], [plan.tasks[0].rewrites.flat().length, true]);
});

test("where no part of a bucket fits, the plan says so and nothing is written", async (t) => {
  const { files } = await written({ schema: "id INT, noise BYTES", ...KEYED }, commitsOf(3, 100, plain(100)));
  const remote = await served(t, files);
  for (const [budget, note] of [
    [{ maxBytes: 15_000 }, /No useful part of the work on bucket-0 fits the budget/],
    [{ maxRequests: 25 }, /No useful part .* \d+ requests are set aside/],
  ]) {
    assert.match((await remote.table.plan(budget)).notes.join(), note);
    const [run, ...others] = await runs(remote, budget);
    assert.match(run.notes.join(), note);
    assert.deepEqual([others, remote.store.files], [[], files]);
  }
});

test("sums stay exact when a bucket is merged a part at a time, with writes in between", async (t) => {
  const options = { bucket: 1, "merge-engine": "aggregation", "fields.n.aggregate-function": "sum" };
  const commits = commitsOf(40, 30, (id, commit) => ({ id, n: commit }));
  const { files } = await written({ schema: "id INT, n INT", ...KEYED, options }, commits.slice(0, 30));
  const remote = await served(t, files);
  const maxBytes = Math.floor((await remote.table.info()).bytes / 4);
  for (const rows of commits.slice(30)) {
    assert.ok((await remote.run({ maxBytes })).bytes <= maxBytes);
    await remote.table.commit(await remote.table.write(rows));
  }
  assert.equal((await runs(remote, { maxBytes })).at(-1).after.maxSortedRuns, 1);
  const sums = new Map();
  for (const { id, n } of commits.flat()) sums.set(id, { id, n: n + (sums.get(id)?.n ?? 0) });
  await remote.assertRows([...sums.values()]);
});

test("the command line keeps to --max-requests, and says that work is left", async (t) => {
  const remote = await served(t, (await smallFiles(SHAPES["20 partitions"])).files);
  const { status, stdout, stderr } = await command(
    ["compact", remote.url, "--max-requests", 90, "--jobs", 2],
    remote.env,
  );
  assert.equal(status, 0, stderr);
  assert.match(stdout + stderr, /leaves work for a later run/);
  assert.ok(remote.counts.requests <= 90 && (await remote.table.info()).files < 100);
});
