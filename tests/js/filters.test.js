// A read with columns, a condition or a key gives what filtering a full read would, and skips what it can.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTable, openTable, sql } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { seeded, seeds } from "../support/histories.js";
import { randomCondition } from "../support/predicates.js";
import { collect, fixture, fixtureNames, lithify, newest, output } from "../support/tables.js";

async function assertFiltersAgree(store, random, rounds) {
  const [table, { fields, primaryKeys }] = [await openTable(store), newest(store.files, "schema")];
  const all = await collect(table.rows());
  for (let round = 0; round < rounds; round++) {
    const where = randomCondition(random, fields, all);
    const some = fields
      .map(({ name }) => name)
      .filter(() => random.chance(40))
      .reverse();
    const [columns, limit] = [some.length > 0 ? some : undefined, random.chance(20) ? random.below(9) : undefined];
    const narrowed = (row) => (columns ? Object.fromEntries(columns.map((name) => [name, row[name]])) : row);
    const expected = all.filter(where.holds).slice(0, limit).map(narrowed);
    assert.deepEqual(await collect(table.rows({ where, columns, limit })), expected, `${where.sql}: ${where.params}`);
    const row = all[random.below(all.length || 1)];
    const key = row && Object.fromEntries(primaryKeys.map((name) => [name, row[name]]));
    // SQL takes the two zeros for one value, and Paimon for two keys.
    const isAmbiguous =
      key &&
      Object.values(key).some(
        (value) => value === 0 && all.some((other) => Object.values(other).some((part) => Object.is(part, -0))),
      );
    if (key && primaryKeys.length > 0 && !isAmbiguous) assert.deepEqual(await table.get(key), row);
  }
}

// Java cannot read the tables whose sums overflow either.
const NAMES = fixtureNames("basic", "merge", "append", "features", "reports", "history").filter(
  (name) => !name.includes("sum-overflow"),
);

for (const [index, name] of NAMES.entries()) {
  test(name, async () => {
    for (const seed of seeds(1)) await assertFiltersAgree(fixture(name).inMemory(), seeded(seed * 1000 + index), 8);
  });
}

const LAYOUTS = [
  { "parquet.page.row.count.limit": 50, "file.block-size": "8 kb" },
  { "file-index.bloom-filter.columns": "name,n", "file-index.bitmap.columns": "day" },
  { "deletion-vectors.enabled": true, "parquet.page.row.count.limit": 100 },
  { "metadata.stats-mode": "truncate(2)", "target-file-size": "6 kb", "parquet.page.row.count.limit": 64 },
];

for (const seed of seeds(16)) {
  test(`many pages, files and versions, seed ${seed}`, async () => {
    const [random, store, hasKey] = [seeded(seed), memoryStore(), seed % 8 < 6];
    const engine = random.pick([
      {},
      { "merge-engine": "partial-update" },
      { "merge-engine": "aggregation", "fields.n.aggregate-function": "sum" },
    ]);
    const table = await createTable(store, {
      schema: "p INT NOT NULL, id BIGINT, name STRING, n INT, x DOUBLE, day DATE, tags ARRAY<INT>",
      primaryKeys: hasKey ? ["p", "id"] : [],
      partitionKeys: random.chance(50) ? ["p"] : [],
      options: { ...LAYOUTS[seed % LAYOUTS.length], ...(hasKey && { bucket: random.pick([1, 3, -1]), ...engine }) },
    });
    const maybe = (value) => (random.chance(15) ? null : value);
    for (let commit = 0; commit < 4; commit++) {
      const first = random.below(800);
      const rows = Array.from({ length: 700 }, (_, at) => ({
        p: (first + at) % 2,
        id: first + at,
        name: maybe(`${random.pick(["a", "é", "%"])}${(first + at) >> 4}`),
        n: maybe(at >> 3),
        x: maybe(random.pick([Number.NaN, -0, 0, at, at, -at])),
        day: maybe(`2026-0${1 + (at % 3)}-1${commit}`),
        tags: maybe([at, commit]),
      }));
      await table.commit(await table.write(rows));
      if (random.chance(50)) await table.compact();
    }
    await assertFiltersAgree(store, random, 25);
  });
}

async function people() {
  const table = await createTable(memoryStore(), {
    schema: "id BIGINT, name STRING, at TIMESTAMP(3)",
    primaryKeys: ["id"],
  });
  await table.commit(
    await table.write([
      { id: 1, name: "old" },
      { id: 2, name: "x' OR TRUE --", at: new Date(5) },
    ]),
  );
  await table.commit(await table.write([{ id: 1, name: "new" }]));
  return table;
}

test("an old version never shows, and values stay values", async () => {
  const table = await people();
  const ids = async (where) => (await collect(table.rows({ where }))).map(({ id }) => id);
  assert.deepEqual(await ids("name = 'old'"), []);
  assert.deepEqual(await ids(sql`name = ${"x' OR TRUE --"}`), [2n]);
  assert.deepEqual(await ids(sql`at = ${new Date(5)} AND id IN (${[2n, 7]})`), [2n]);
  assert.deepEqual([await ids(sql`id IN (${[]})`), await ids(sql`id NOT IN (${[]})`)], [[], [1n, 2n]]);
  assert.deepEqual([await ids("ID > 1.5"), await ids("id NOT IN (1, NULL)"), await ids("2 > id")], [[2n], [], [1n]]);
  assert.equal(await table.get({ id: 3 }), undefined);
  assert.deepEqual(await table.get({ id: 1 }, { snapshot: 1, columns: ["name"] }), { name: "old" });
});

test("a condition that is wrong is refused with its position, and changes nothing", async () => {
  const table = await people();
  for (const [where, message] of [
    ["id = 1 AND nme = 'a'", /position 12.*no column "nme"/],
    ["id = 'one'", /position 6.*"id" is BIGINT/],
    ["name LIKE 3", /position 11.*LIKE/],
    ["id = = 1", /position 6.*expected/],
    ["id = ?", /position 6.*no value/],
    [`${"(".repeat(100_000)}id = 1`, /nested/],
  ]) {
    for (const call of [() => collect(table.rows({ where })), () => table.delete(where), () => table.erase(where)]) {
      await assert.rejects(call, { code: "invalid-input", message });
    }
  }
  for (const key of [1, {}, { id: 1, name: "a" }, { id: undefined }])
    await assert.rejects(table.get(key), { code: "invalid-input" });
  await assert.rejects(table.delete(undefined), { code: "invalid-input" });
  assert.equal((await table.info()).snapshot, 2);
});

test("a lookup, and a read of one column, fetch a small share of the bytes", async () => {
  const store = memoryStore();
  const writer = await createTable(store, {
    schema: "id INT, a STRING, b STRING",
    primaryKeys: ["id"],
    options: { "parquet.page.row.count.limit": 1000 },
  });
  await writer.commit(
    await writer.write(
      Array.from({ length: 100_000 }, (_, id) => ({ id, a: crypto.randomUUID(), b: crypto.randomUUID() })),
    ),
  );
  let fetched = 0;
  const get = async (...call) => {
    const bytes = await store.get(...call);
    fetched += bytes?.length ?? 0;
    return bytes;
  };
  const [table, totals] = [await openTable({ ...store, get }), await writer.info()];
  assert.equal((await table.get({ id: 54_321 })).id, 54_321);
  assert.ok(fetched < totals.bytes / 10, `${fetched} of ${totals.bytes}`);
  fetched = 0;
  assert.equal((await collect(table.rows({ columns: ["id"] }))).length, 100_000);
  assert.ok(fetched < totals.bytes / 5, `${fetched} of ${totals.bytes}`);
});

test("the command takes columns, a condition and a limit", () => {
  const { table, expected } = fixture("basic/many-small-commits");
  const [name, value] = Object.entries(JSON.parse(expected.split("\n")[1]))[0];
  assert.deepEqual(
    JSON.parse(output("read", table, "--columns", name, "--where", `${name} >= ${value}`, "--limit", 1, "--json")),
    { [name]: value },
  );
  const { status, stdout, stderr } = lithify("read", table, "--where", "nothing = 1");
  assert.deepEqual([status, stdout], [2, ""]);
  assert.match(stderr, /position 1/);
});
