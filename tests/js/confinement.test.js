// No name in a table, plan or message makes lithify ask a store for anything outside the table.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTable, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { fileOf, listEntry, manifestEntry, tableFiles } from "../support/crafted.js";
import { collect, setOptions } from "../support/tables.js";

const ESCAPES = ["../outside", "a/../../outside", "/outside", "..\\outside", "file:/outside", ".."];
const REFUSALS = ["corrupt", "invalid-input", "unsupported", "conflict"];

/** A store with no guard of its own, which notes each path that it is asked for. */
function trusting(files) {
  const [inner, asked] = [memoryStore(files), []];
  const noting = (method) => [method, (path, ...rest) => asked.push(path) && inner[method](path, ...rest)];
  const methods = ["get", "size", "list", "put", "createIfAbsent", "delete"];
  return { ...Object.fromEntries(methods.map(noting)), files: inner.files, asked };
}

function assertConfined({ asked }) {
  assert.deepEqual(
    asked.filter((path) => /(^|[/\\])\.\.($|[/\\])|^\/|:\//.test(path)),
    [],
  );
}

async function assertRefused(store, work) {
  const before = new Map(store.files);
  await assert.rejects(work, (error) => REFUSALS.includes(error.code));
  assert.deepEqual(store.files, before);
  assertConfined(store);
}

const inEntry = (file) => ({ manifest: fileOf(manifestEntry(file)) });
const PLACES = {
  "a data file": (name) => inEntry({ _FILE_NAME: name }),
  "an extra file": (name) => inEntry({ _EXTRA_FILES: [name] }),
  "an external path": (name) => inEntry({ _EXTERNAL_PATH: `${name}/a.parquet` }),
  "a manifest": (name) => ({ list: fileOf(listEntry({ _FILE_NAME: name })) }),
  "a manifest list": (name) => ({ snapshot: { baseManifestList: name } }),
  "a changelog's list": (name) => ({ snapshot: { changelogManifestList: name } }),
  "an index manifest": (name) => ({ snapshot: { indexManifest: name } }),
  statistics: (name) => ({ snapshot: { statistics: name } }),
  "the data folder": (name) => ({ schema: { options: { "data-file.path-directory": name } } }),
};

for (const [place, make] of Object.entries(PLACES)) {
  test(`the name of ${place} cannot leave the table`, async () => {
    for (const name of ESCAPES) {
      const store = trusting(tableFiles(make(name)));
      const table = await openTable(store);
      await assert.rejects(collect(table.rows()), (error) => REFUSALS.includes(error.code) && !/missing/.test(error));
      await Promise.allSettled([table.validate({ deep: true }), table.expire({ retain: 1 }), table.clean()]);
      assertConfined(store);
    }
  });
}

const DEFINITION = { schema: "p STRING, id INT, n INT", primaryKeys: ["p", "id"], partitionKeys: ["p"] };
const rowsOf = (n, p = "a") => [1, 2].map((id) => ({ p, id, n }));

test("partition values stay in the table", async () => {
  const store = trusting();
  const table = await createTable(store, DEFINITION);
  const rows = ESCAPES.toSorted().flatMap((name) => rowsOf(1, name));
  await table.commit(await table.write(rows));
  assert.deepEqual(await collect(table.rows()), rows);
  assertConfined(store);
});

test("names in options, tags, plans and messages cannot leave the table", async () => {
  for (const name of ESCAPES) {
    const store = trusting();
    const table = await createTable(store, DEFINITION);
    for (const n of [1, 2]) await table.commit(await table.write(rowsOf(n)));
    const [plan, [message]] = [await table.plan(), await table.write(rowsOf(3))];
    const [[task], [file]] = [plan.tasks, message.dataIncrement.newFiles];
    const index = { type: "HASH", name: "index-0", bytes: 4, records: 1 };
    for (const changed of [
      { newFiles: [{ ...file, name }] },
      { newFiles: [{ ...file, extraFiles: [name] }] },
      { newFiles: [{ ...file, externalPath: `${name}/${file.name}` }] },
      { newFiles: [{ ...file, externalPath: "snapshot/snapshot-1" }] },
      { deletedFiles: [{ ...file, name }] },
      { changelogFiles: [{ ...file, name }] },
      { newIndexFiles: [{ ...index, name }] },
      { newIndexFiles: [{ ...index, externalPath: `${name}/index-0` }] },
    ]) {
      await assertRefused(store, table.commit([{ ...message, dataIncrement: changed }]));
    }
    for (const changed of [{ directory: name }, { rewrites: [task.rewrites[0].map((old) => ({ ...old, name }))] }]) {
      await assertRefused(store, table.compact({ plan: { ...plan, tasks: [{ ...task, ...changed }] } }));
    }
    await assertRefused(store, collect(table.rows({ tag: name })));
    setOptions(store, { "data-file.prefix": `${name}/` });
    await assertRefused(store, table.write(rowsOf(4)));
  }
});

test("external paths are reached only through the store that was passed for them", async () => {
  const [store, outside, other] = [trusting(), trusting(), trusting()];
  const options = { "data-file.external-paths": "s3://lake/data", "data-file.external-paths.strategy": "round-robin" };
  const table = await createTable({ ...store, external: { "s3://lake/data/": outside } }, { ...DEFINITION, options });
  for (const n of [1, 2]) await table.commit(await table.write(rowsOf(n)));
  const dataIn = ({ files }) => [...files.keys()].filter((path) => path.startsWith("p=a/bucket-0/")).length;
  assert.deepEqual([dataIn(store), dataIn(outside)], [0, 2]);

  for (const external of [
    undefined,
    { "s3://lake/dat": other, "s3://lake/data/p=b": other, "gs://lake/data": other },
  ]) {
    const without = await openTable({ ...store, external });
    assert.equal((await without.info()).files, 2);
    for (const work of [() => collect(without.rows()), () => without.compact(), () => without.write(rowsOf(3))]) {
      await assertRefused(store, work());
      await assert.rejects(work(), { code: "unsupported", message: /^s3:\/\/lake\/data\/p=a\/.*no store was given/ });
    }
  }
  assert.deepEqual(other.asked, []);

  await table.compact({ verify: true });
  await table.expire({ retain: 1 });
  assert.deepEqual([dataIn(store), dataIn(outside)], [0, 1]);
  assert.deepEqual(await collect(table.rows()), rowsOf(2));
  assert.equal((await table.validate({ deep: true })).ok, true);
  for (const used of [store, outside]) assertConfined(used);
});
