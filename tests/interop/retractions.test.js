// A write of many records must read, in Java, as a write of each by itself does.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { createTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { columnList, seeded, seeds } from "../support/histories.js";
import { startOracle } from "../support/oracle.js";
import { assertSameRows } from "../support/rows.js";
import { collect, filesOf, newest, scratch } from "../support/tables.js";

const java = startOracle();
after(java.stop);

const ROWS = "ARRAY<ROW<k INT, v INT>>";
const KEYED = { "nested-key": "k" };

/** Columns as type, function and its further options, with values whose keys lie below `range`. */
function columnsWith(range) {
  const some = (r, make) => [...new Set(r.list(range / 3, () => r.below(range)))].map(make);
  const items = (r) => some(r, (key) => key * 37);
  const rows = (r) => some(r, (k) => ({ k, v: r.chance(30) ? null : r.below(2) }));
  const words = (delimiter) => (r) => some(r, (key) => `${key}${r.pick(["", "", "-"])}`).join(delimiter);
  const ignoring = { "ignore-retract": "true" };
  return {
    numbers: [
      ["INT", "sum", {}, (r) => r.below(99)],
      ["DECIMAL(20, 2)", "sum", {}, (r) => `${r.below(99)}.25`],
      ["DOUBLE", "product", {}, (r) => r.pick([2, 0.5, 4])],
      ["INT", "last_value", {}, (r) => r.below(99)],
      ["INT", "last_non_null_value", {}, (r) => r.below(99)],
    ],
    ignoring: ["max", "first_value", "last_value", "sum"].map((name) => ["INT", name, ignoring, (r) => r.below(99)]),
    collections: [
      ["ARRAY<INT>", "collect", {}, items],
      ["ARRAY<INT>", "collect", { distinct: "true" }, items],
      ["MAP<INT, INT>", "merge_map", {}, (r) => some(r, (key) => [key * 37, r.below(9)])],
      [ROWS, "nested_update", {}, rows],
      [ROWS, "nested_update", KEYED, rows],
    ],
    growing: [
      ["STRING", "listagg", { ...ignoring, distinct: "true" }, words(",")],
      ["STRING", "listagg", { ...ignoring, distinct: "true", "list-agg-delimiter": "--" }, words("--")],
      ["ARRAY<INT>", "collect", { ...ignoring, distinct: "true" }, items],
      [ROWS, "nested_partial_update", { ...ignoring, ...KEYED }, rows],
    ],
  };
}

/** With `grouped`, the columns form the sequence group of `s` under partial-update. */
async function create(columns, grouped, more = {}) {
  const names = columns.map((_, index) => `c${index}`);
  const options = { "merge-engine": grouped ? "partial-update" : "aggregation", ...more };
  if (grouped) options["fields.s.sequence-group"] = `plain,${names}`;
  columns.forEach(([, name, own], index) => {
    for (const [key, value] of Object.entries({ "aggregate-function": name, ...own }))
      options[`fields.c${index}.${key}`] = value;
  });
  const types = Object.fromEntries(columns.map(([type], index) => [names[index], type]));
  const folder = join(scratch(), "table");
  const schema = `id INT, s INT, plain INT, free INT, ${columnList(types)}`;
  const table = await createTable(fsStore(folder), { schema, primaryKeys: ["id"], options });
  return { folder, table, commit: async (rows) => table.commit(await table.write(rows)) };
}

function randomRow(random, columns, id, s, kinds) {
  const value = (make) => (random.chance(25) ? null : make(random));
  const values = columns.map(([, , , make], index) => [`c${index}`, value(make)]);
  const [plain, free] = [random.below(9), value(() => random.below(9))];
  return { _kind: random.pick(kinds), id, s, plain, free, ...Object.fromEntries(values) };
}

/** Grouping may change the order within a collection, and leave an empty one for none. */
function comparable(rows) {
  const plain = (value) =>
    Array.isArray(value)
      ? value
          .map((item) => JSON.stringify(item))
          .sort()
          .join()
      : `${value ?? ""}`;
  return rows.sort((a, b) => a.id - b.id).map((row) => Object.values(row).map(plain));
}

test("retractions act on stored rows, however many records of a key one write holds", async () => {
  const { numbers, ignoring, collections } = columnsWith(6);
  for (const seed of seeds(24)) {
    const random = seeded(seed);
    const [grouped, removes] = [random.chance(50), random.chance(35)];
    const columns = [...numbers, ...collections, ...(removes && !grouped ? [] : ignoring)].filter(
      ([, name]) => name !== "product" || seed % 4 === 0,
    );
    const removal = grouped
      ? { "partial-update.remove-record-on-sequence-group": "s" }
      : { "aggregation.remove-record-on-delete": "true" };
    const options = { ...(removes && removal), ...(!grouped && random.chance(30) && { "sequence.field": "s" }) };
    const [whole, single] = [await create(columns, grouped, options), await create(columns, grouped, options)];
    const ids = [...Array(12).keys()];
    const stored = ids.slice(3).map((id) => randomRow(random, columns, id, 0, ["+I"]));
    const kindsOf = (id) => (id % 6 === 0 ? ["-U", "-U", "-D"] : ["+I", "+U", "+U", "-U", "-U", "-D"]);
    const steps = [1, 2, 3, 4, 5, 6].map((s) => ids.map((id) => randomRow(random, columns, id, s, kindsOf(id))));
    for (const rows of [stored, steps.flat()]) await whole.commit(rows);
    for (const rows of [stored, ...steps]) await single.commit(rows);
    const expected = comparable(await java.lines("read", single.folder));
    assert.deepEqual(comparable(await java.lines("read", whole.folder)), expected, `seed ${seed}`);
  }
});

test("collections that grow and shrink over many records keep Java's order, late records too", async () => {
  const { collections, growing } = columnsWith(60);
  const columns = [...collections, ...growing];
  for (const seed of seeds(2)) {
    const random = seeded(seed);
    const { folder, table, commit } = await create(columns, seed % 2 === 0);
    for (let step = 0; step < 30; step++) {
      const kinds = step % 10 < 5 ? ["+I"] : ["+I", "-U", "-U", "-U"];
      const row = (id) => randomRow(random, columns, id, random.chance(70) ? step : 0, kinds);
      await commit([...Array(20).keys()].map(row));
    }
    const schema = newest(filesOf(folder), "schema");
    assertSameRows(schema, await collect(table.rows()), await java.text("read", folder), { message: `seed ${seed}` });
  }
});
