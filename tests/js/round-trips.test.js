// Requests that need not wait for one another do not. No clock is read: the store answers in rounds.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as turn } from "node:timers/promises";
import { createTable, LithifyError, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { assertSameRows } from "../support/rows.js";
import { SHAPES, smallFiles } from "../support/small-files.js";
import { collect, newest } from "../support/tables.js";

/** More turns of the event loop than the core takes between two requests here. */
const QUIET_TURNS = 50;
const isData = (path) => path.endsWith(".parquet");

/** Holds every request until no more come, and then answers them all, the newest first. */
function inRounds(files, meddle = () => {}) {
  const [inner, rounds] = [memoryStore(files), []];
  let waiting = [];
  const answerWhenQuiet = async () => {
    for (let seen = 0; seen < waiting.length; ) {
      seen = waiting.length;
      for (let turns = 0; turns < QUIET_TURNS; turns++) await turn();
    }
    rounds.push(waiting);
    waiting = [];
    for (const { answer } of rounds.at(-1).toReversed()) answer();
  };
  const held =
    (method) =>
    async (path, ...rest) => {
      await new Promise((answer) => waiting.push({ method, path, answer }) === 1 && answerWhenQuiet());
      meddle(method, path);
      return inner[method](path, ...rest);
    };
  const methods = ["get", "size", "list", "put", "createIfAbsent", "delete"];
  return { files: inner.files, rounds, ...Object.fromEntries(methods.map((method) => [method, held(method)])) };
}

const tables = {};
for (const [name, shape] of Object.entries(SHAPES)) tables[name] = await smallFiles(shape);
const copyOf = (name) => new Map(tables[name].files);

for (const [name, { rows }] of Object.entries(tables)) {
  test(`100 small files with ${name} take at most 23 round trips, and each is fetched once`, async () => {
    const store = inRounds(copyOf(name));
    const table = await openTable(store);
    assert.equal((await table.compact()).filesRewritten, 100);
    assert.ok(store.rounds.length <= 23, `${store.rounds.length} round trips`);
    assert.equal(store.rounds.flat().filter(({ method, path }) => method === "get" && isData(path)).length, 100);
    assertSameRows(newest(store.files, "schema"), await collect(table.rows()), rows);
  });
}

test("files are fetched ahead only as far as a 32nd of the memory holds them", async () => {
  const store = inRounds(copyOf("no key"));
  await (await openTable(store)).compact({ memoryBytes: 1 << 20, verify: true });
  const sizes = (round) => round.filter(({ path }) => isData(path)).map(({ path }) => store.files.get(path).length);
  // The first of a round is the one that is being read.
  const ahead = store.rounds.map((round) => sizes(round).reduce((sum, size, at) => sum + (at && size), 0));
  assert.ok(Math.max(...ahead) > 16 << 10 && Math.max(...ahead) <= 32 << 10, `${ahead}`);
});

test("a merge that spills can read its spills, although the store takes them last", async () => {
  const store = memoryStore();
  const table = await createTable(store, { schema: "id INT, pad BYTES", primaryKeys: ["id"], options: { bucket: 1 } });
  const rowsOf = (file) => Array.from({ length: 40 }, (_, id) => ({ id, pad: new Uint8Array(2000).fill(id + file) }));
  for (let file = 0; file < 30; file++) await table.commit(await table.write(rowsOf(file)));
  const slow = inRounds(store.files);
  const compacted = await openTable(slow);
  await compacted.compact({ memoryBytes: 1 << 20, verify: true });
  assert.ok(slow.rounds.flat().some(({ method, path }) => method === "put" && path.includes("/spill-")));
  assertSameRows(newest(slow.files, "schema"), await collect(compacted.rows()), rowsOf(29));
  assert.ok(![...slow.files.keys()].some((path) => path.includes("/spill-")));
});

test("a put that fails behind the work, or a read that fails ahead of it, commits nothing and leaves no file", async () => {
  for (const [failing, partition] of [
    ["put", "part=0/"],
    ["put", "part=19/"],
    ["get", "part=19/"],
  ]) {
    const store = inRounds(copyOf("20 partitions"), (method, path) => {
      if (method === failing && path.startsWith(partition)) throw new Error("no luck");
    });
    await assert.rejects((await openTable(store)).compact(), { code: "storage", file: new RegExp(`^${partition}`) });
    assert.deepEqual(store.files, copyOf("20 partitions"));
  }
});

test("a store is prepared while the table is read, and nothing is written until it agrees", async () => {
  const store = inRounds(copyOf("no key"));
  const methods = () => new Set(store.rounds.flat().map(({ method }) => method));
  store.prepare = async () => {
    while (store.rounds.flat().filter(({ path }) => isData(path)).length < 100) await turn();
    for (let turns = 0; turns < 10 * QUIET_TURNS; turns++) await turn();
    throw new LithifyError("unsupported", "not here", { hint: "Go elsewhere." });
  };
  await assert.rejects((await openTable(store)).compact(), { message: "not here", hint: "Go elsewhere." });
  assert.deepEqual([...methods()].sort(), ["get", "list", "size"]);
});
