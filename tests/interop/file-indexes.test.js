// The indexes of lithify's files against Java's of the same rows, and Java's filtered reads through them.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { assertSameRows } from "../support/rows.js";
import { copyOf, filesOf, fixture, newest } from "../support/tables.js";

const java = startOracle();
after(java.stop);

const PLAIN = fixture("basic/all-plain-types").scenario.schema;
const columnsBut = (types) => Object.keys(PLAIN).filter((name) => !types.test(PLAIN[name]));
const [BLOOM, BITMAP] = [columnsBut(/DECIMAL|BOOLEAN/), columnsBut(/DECIMAL|BINARY|BYTES/)];
const KEYED = { bucket: "1", "write-only": "true" };

/** The bodies in the one index file that `table` has and `before` lacks, by column and type. */
function newIndexes(table, before = new Map()) {
  const files = [...filesOf(table)].filter(([path]) => path.endsWith(".index") && !before.has(path));
  assert.equal(files.length, 1);
  const [[, file]] = files;
  let at = 16;
  const take = (length) => {
    at += length;
    return file.subarray(at - length, at);
  };
  const [int, name] = [() => take(4).readInt32BE(), () => take(take(2).readUInt16BE()).toString("latin1")];
  const bodies = { start: file.subarray(0, 16).toString("hex") };
  for (let columns = int(); columns > 0; columns--) {
    const column = name();
    for (let types = int(); types > 0; types--) {
      const [type, start, length] = [name(), int(), int()];
      bodies[`${column} ${type}`] = file.subarray(start, start + length);
    }
  }
  return bodies;
}

/** Java orders the bitmaps of repeated values by hash, so with `isOrdered` false only their bytes' number counts. */
function assertSameIndexes(ours, javas, isOrdered = () => true) {
  assert.deepEqual(Object.keys(ours).sort(), Object.keys(javas).sort());
  for (const [name, body] of Object.entries(javas)) {
    assert.equal(ours[name].length, body.length, name);
    if (isOrdered(name)) assert.ok(Buffer.from(ours[name]).equals(Buffer.from(body)), name);
  }
}

async function compactBoth(scenario) {
  const javas = await java.build(scenario);
  const [ours, before] = [copyOf(javas), filesOf(javas)];
  await java.text("compact", javas);
  await (await openTable(fsStore(ours))).compact({ verify: true });
  return { ours, indexes: [newIndexes(ours, before), newIndexes(javas, before)] };
}

async function assertFiltersAgree(table) {
  const { filters, wrong } = await java.json("filters", table);
  assert.ok(filters > 0);
  assert.deepEqual(wrong, []);
}

for (const version of ["1", "2"]) {
  test(`bloom filters, and bitmaps of version ${version}, on every type`, async () => {
    const options = {
      ...KEYED,
      "file-index.bloom-filter.columns": `${BLOOM}`,
      "file-index.bitmap.columns": `${BITMAP}`,
    };
    for (const [index, name] of BLOOM.entries()) {
      options[`file-index.bloom-filter.${name}.items`] = `${100 + 37 * index}`;
      options[`file-index.bloom-filter.${name}.fpp`] = `${0.5 / (1 + index * index)}`;
    }
    for (const name of BITMAP) {
      options[`file-index.bitmap.${name}.version`] = version;
      options[`file-index.bitmap.${name}.index-block-size`] = "500 b";
    }
    const steps = [{ op: "random", seed: 5, commits: 2, rows: 150, keys: 200, nullRate: 0.15, edgeRate: 0.2 }];
    const { ours, indexes } = await compactBoth({ schema: PLAIN, primaryKeys: ["id"], options, steps });
    assertSameIndexes(...indexes, (name) => !name.endsWith("bitmap") || (version === "2" && name === "id bitmap"));
    await assertFiltersAgree(ours);
  });
}

test("bitmaps of every form of container, a single null, and the keys of a map", async () => {
  // Small numbers hash in their own order.
  const row = (id) => ({
    id,
    dense: id % 2,
    runs: Math.floor(id / 9000),
    sparse: id % 1000 === 0 ? 1 : id === 77 ? null : id === 78 ? 2 : 0,
    "é😀": null,
    attrs: id % 5 === 0 ? null : [["other", 9], ...(id % 3 ? [["k", id % 4]] : [])],
  });
  const rows = Array.from({ length: 70_000 }, (_, id) => row(id));
  const { indexes } = await compactBoth({
    schema: {
      id: "INT NOT NULL",
      dense: "INT",
      runs: "BIGINT",
      sparse: "TINYINT",
      "é😀": "INT",
      attrs: "MAP<STRING, INT>",
    },
    primaryKeys: ["id"],
    options: {
      ...KEYED,
      "file-index.bitmap.columns": "dense, runs, sparse, é😀, attrs[k], attrs[absent]",
      ...Object.fromEntries(
        ["dense", "sparse", "é😀", "attrs"].map((name) => [`file-index.bitmap.${name}.version`, "2"]),
      ),
      "file-index.bitmap.runs.version": "1",
      "file-index.bloom-filter.columns": "id,attrs[k],attrs[other]",
      "file-index.bloom-filter.attrs.items": "30",
      "file-index.bloom-filter.attrs[k].items": "90",
    },
    steps: [rows, rows.slice(0, 9)].map((rows) => ({ op: "write", rows })),
  });
  assertSameIndexes(...indexes);
});

test("a write gives its file the index that Java's gives", async () => {
  const options = { "file-index.bloom-filter.columns": "name", "file-index.bitmap.columns": "n" };
  const scenario = { schema: { name: "STRING", n: "INT" }, options };
  const rows = Array.from({ length: 50 }, (_, n) => ({ name: n % 7 ? `name ${n}` : null, n: n % 4 }));
  const ours = await java.build(scenario);
  // Unless the table names a version, lithify writes the one that every release reads.
  const javas = await java.build({
    ...scenario,
    steps: [{ op: "write", rows, with: { "file-index.bitmap.n.version": "1" } }],
  });
  const table = await openTable(fsStore(ours));
  await table.commit(JSON.parse(JSON.stringify(await table.write(rows))));
  assertSameIndexes(newIndexes(ours), newIndexes(javas));
  await assertFiltersAgree(ours);
});

for (const [name, strategy, sideFiles] of [
  ["file-index-append", "binpack", 1],
  ["file-index-embedded", "full", 0],
]) {
  test(`Java filters ${name} once it is compacted`, async () => {
    const { copy, expected } = fixture(`features/${name}`);
    const table = copy();
    const count = () => [...filesOf(table).keys()].filter((path) => path.endsWith(".index")).length;
    const before = count();
    assert.ok((await (await openTable(fsStore(table))).compact({ strategy })).committed);
    assert.equal(count() - before, sideFiles);
    assertSameRows(newest(filesOf(table), "schema"), await java.text("read", table), expected);
    await assertFiltersAgree(table);
  });
}
