// VARIANT and VECTOR columns keep every value, whoever writes and whoever compacts.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { assertSameRows } from "../support/rows.js";
import { collect, filesOf, newest, output } from "../support/tables.js";

const java = startOracle();
after(java.stop);

const schema = {
  id: "INT NOT NULL",
  doc: "VARIANT",
  nested: "ROW<one VARIANT, many ARRAY<VARIANT>, named MAP<STRING NOT NULL, VARIANT>>",
  embedding: "VECTOR<FLOAT, 4>",
  codes: "VECTOR<TINYINT, 3>",
};
const random = (seed, commits) => ({
  op: "random",
  seed,
  commits,
  rows: 150,
  keys: 400,
  nullRate: 0.1,
  edgeRate: 0.15,
});
const field = (name, type) => ({ name, type });
const row = (...fields) => ({ type: "ROW", fields });
const layout = row(
  field(
    "doc",
    row(field("count", "INT"), field("price", "DECIMAL(9, 2)"), field("object", row(field("name", "STRING")))),
  ),
);

const linesOf = async (folder) => (await java.text("read", folder)).split("\n").sort();
const withPlainNulls = (text) => text.replaceAll('"variant null"', "null");

for (const [name, options] of Object.entries({
  plain: {},
  "shredded as inferred": { "variant.inferShreddingSchema": "true" },
  "shredded as declared": { "variant.shreddingSchema": JSON.stringify(layout) },
})) {
  for (const primaryKeys of [[], ["id"]]) {
    test(`${name}, with ${primaryKeys.length} key columns`, async () => {
      const bucket = primaryKeys.length > 0 ? "1" : "-1";
      const steps = [random(1, 6)];
      const folder = await java.build({
        schema,
        primaryKeys,
        options: { "write-only": "true", bucket, ...options },
        steps,
      });
      const [table, stored] = [await openTable(fsStore(folder)), newest(filesOf(folder), "schema")];
      const expected = await linesOf(folder);
      assertSameRows(stored, output("read", folder, "--json"), withPlainNulls(expected.join("\n")));
      assert.equal(
        (await collect(table.rows({ where: "doc is null" }))).length,
        expected.filter((line) => line.includes('"doc":null')).length,
      );
      assert.deepEqual((await table.validate({ deep: true })).findings, []);

      const { committed, noteDetails } = await table.compact({ verify: true });
      assert.deepEqual(
        [committed, noteDetails.some(({ message }) => /each VARIANT whole/.test(message))],
        [true, name !== "plain"],
      );
      assert.deepEqual(await linesOf(folder), expected);
      assert.deepEqual((await java.json("filters", folder)).wrong, []);
      await java.play(folder, random(2, 2));
      const later = await linesOf(folder);
      await java.text("compact", folder);
      assertSameRows(stored, await java.text("read", folder), later.join("\n"));
      assertSameRows(stored, output("read", folder, "--json"), withPlainNulls(later.join("\n")));
    });
  }
}

test("Java reads what lithify writes from JSON lines, from objects and from Arrow", async () => {
  const source = await java.build({ schema, steps: [random(3, 1)] });
  const [from, stored] = [await openTable(fsStore(source)), newest(filesOf(source), "schema")];
  const expected = withPlainNulls(await java.text("read", source));
  for (const input of [new Blob([expected]), await collect(from.rows()), new Blob(await collect(from.arrow()))]) {
    const folder = await java.build({ schema, primaryKeys: [], steps: [] });
    const table = await openTable(fsStore(folder));
    await table.commit(await table.write(input));
    assertSameRows(stored, withPlainNulls(await java.text("read", folder)), expected);
  }
});

test("numbers in a variant keep all their digits", async () => {
  const doc = '{"a":9007199254740993,"b":0.1000000000000000000001,"c":123456789012345678901234567890,"d":1.5E300}';
  const folder = await java.build({ schema: { doc: "VARIANT" }, steps: [] });
  const table = await openTable(fsStore(folder));
  await table.commit(await table.write(new Blob([`{"doc":${doc}}\n`])));
  assert.equal(await java.text("read", folder), `{"doc":${doc}}\n`);
  assert.equal(output("read", folder, "--json"), `{"doc":${doc.replace("E", "e+")}}\n`);
  assert.equal((await collect(table.rows()))[0].doc.a, 9007199254740993n);
});

test("vectors in files of their own stay there", async () => {
  const options = {
    "row-tracking.enabled": "true",
    "data-evolution.enabled": "true",
    "vector.file.format": "parquet",
    "write-only": "true",
  };
  const { id, embedding } = schema;
  const folder = await java.build({ schema: { id, embedding }, options, steps: [random(1, 6)] });
  const [table, expected] = [await openTable(fsStore(folder)), await java.text("read", folder)];
  const vectorFiles = () => [...filesOf(folder).keys()].filter((path) => path.includes(".vector.")).sort();
  const before = vectorFiles();
  assert.ok((await table.compact({ verify: true })).committed);
  await table.expire({ retain: 1 });
  await table.clean({ olderThanMillis: 0 });
  assert.deepEqual([before.length, vectorFiles(), await java.text("read", folder)], [6, before, expected]);
  assertSameRows(newest(filesOf(folder), "schema"), output("read", folder, "--json"), expected);
  assert.deepEqual((await table.validate({ deep: true })).findings, []);
});
