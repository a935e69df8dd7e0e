// Holds each row of the table in docs/support.md to what lithify does.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { openTable } from "lithify";
import { alter, collect, fixture, ROOT, setOptions } from "../support/tables.js";

const OPERATIONS = [
  (table) => collect(table.rows()),
  (table) => table.plan(),
  (table) => table.compact(),
  async (table) => table.commit(await table.write({ id: 1 })),
];

const TYPES = {
  VARIANT: "VARIANT",
  BLOB: { type: "ARRAY", element: "BLOB" },
  VECTOR: { type: "VECTOR", element: "FLOAT", length: 3 },
};

const rows = readFileSync(join(ROOT, "docs/support.md"), "utf8")
  .split("\n")
  .map((line) =>
    line
      .split("|")
      .slice(1, -1)
      .map((cell) => cell.trim()),
  )
  .filter((cells) => cells.length === 3 + OPERATIONS.length)
  .slice(2);

/** For each variant of a row: the word that its refusal must hold, and how to give a table that feature. */
function variantsOf(label, settings) {
  const types = Object.entries(TYPES).filter(([name]) => label.includes(name));
  const adding = (type) => (store) => alter(store, (schema) => schema.fields.push({ id: 9, name: "extra", type }));
  if (types.length > 0) return types.map(([name, type]) => [`the type ${name}`, adding(type)]);
  return [...settings.matchAll(/`([^`=]+)=([^`]+)`/g)].map(([, key, value]) => [
    key,
    (store) => setOptions(store, { [key]: value }),
  ]);
}

function tableFor(label) {
  if (label.includes("row tracking")) return "append/row-tracking";
  if (label.includes("data evolution")) return "features/data-evolution";
  if (label.includes("dynamic")) return "features/dynamic-bucket";
  return label.startsWith("append") ? "append/unaware" : "basic/single-bucket";
}

test("the table is found", () => assert.ok(rows.length > 20));

for (const [label, settings, ...verdicts] of rows) {
  test(label, async () => {
    const variants = variantsOf(label, settings);
    assert.ok(variants.length > 0);
    assert.equal(verdicts.at(-1) !== "", verdicts.includes("no"), "each refusal has its reason");
    for (const [word, change] of variants) {
      const results = [];
      for (const [index, operation] of OPERATIONS.entries()) {
        const store = Object.assign(fixture(tableFor(label)).inMemory(), { address: "s3://lake/shop.db/orders" });
        change(store);
        const [before, table] = [[...store.files.keys()], await openTable(store)];
        if (label !== rows.at(-1)[0]) await table.info();
        const [{ value, reason: refusal }] = await Promise.allSettled([operation(table)]);
        results.push(value);
        assert.equal(refusal ? "no" : "yes", verdicts[index], `${word}, operation ${index + 1}: ${refusal}`);
        if (!refusal) continue;
        assert.equal(refusal.code, "unsupported", refusal.message);
        assert.ok(refusal.message.includes(word) || label.includes("data evolution"), refusal.message);
        assert.deepEqual([...store.files.keys()], before);
      }
      const [, plan, compacted] = results;
      if (plan) assert.equal(/^lithify cannot run this plan/.test(plan.notes[0]), !compacted, word);
    }
  });
}
