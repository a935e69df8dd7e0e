// Blobs stay where Java put them, and every row keeps its own.

import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { assertSameRows } from "../support/rows.js";
import { collect, filesOf, newest, output, scratch } from "../support/tables.js";

const java = startOracle();
after(java.stop);

const schema = { id: "INT NOT NULL", n: "INT", image: "BLOB", sound: "BLOB" };
const EVOLVING = { "row-tracking.enabled": "true", "data-evolution.enabled": "true", "write-only": "true" };
const KEYED = { bucket: "2", "write-only": "true" };
const random = (seed, commits, more = {}) => ({
  op: "random",
  seed,
  commits,
  rows: 40,
  keys: 90,
  nullRate: 0.2,
  ...more,
});
const pathsOf = (folder, ending) => [...filesOf(folder).keys()].filter((path) => path.endsWith(ending)).sort();

async function assertReadAlike(folder, expected) {
  const stored = newest(filesOf(folder), "schema");
  assertSameRows(stored, await java.text("read", folder), expected);
  assertSameRows(stored, output("read", folder, "--json"), expected);
  assert.deepEqual((await (await openTable(fsStore(folder))).validate({ deep: true })).findings, []);
}

/** Compacts, expires and cleans, and holds the rows and the files of blobs to what they were. */
async function maintain(folder) {
  const table = await openTable(fsStore(folder));
  const [expected, blobFiles] = [await java.text("read", folder), pathsOf(folder, ".blob")];
  await assertReadAlike(folder, expected);
  assert.ok((await table.compact({ verify: true })).committed);
  await table.expire({ retain: 1 });
  await table.clean({ olderThanMillis: 0 });
  assert.deepEqual(pathsOf(folder, ".blob"), blobFiles);
  await assertReadAlike(folder, expected);
  return table;
}

async function carryOn(folder) {
  await java.play(folder, random(9, 2));
  const expected = await java.text("read", folder);
  await java.text("compact", folder);
  await java.text("expire", folder, "--retain", 1);
  await assertReadAlike(folder, expected);
}

test("an append table, with several files of blobs for a range, and updates of some blobs", async () => {
  const updates = { image: { values: ["as before", "as before", "bmV3"] } };
  const steps = [
    random(1, 6),
    { op: "write-columns", names: ["n"], seed: 2, rate: 0.5 },
    { op: "write-columns", names: ["image"], seed: 3, rate: 0.6, nullRate: 0.1, columns: updates },
  ];
  const folder = await java.build({ schema, options: { ...EVOLVING, "blob.target-file-size": "2 kb" }, steps });
  const table = await maintain(folder);
  assert.deepEqual((await java.json("filters", folder)).wrong, []);
  const some = (await java.lines("read", folder)).filter(({ id }) => id < 30).map(({ sound }) => sound);
  const read = await collect(table.rows({ columns: ["sound"], where: "id < 30" }));
  assert.deepEqual(
    read.map(({ sound }) => sound && Buffer.from(sound).toString("base64")),
    some,
  );
  await carryOn(folder);
});

test("a column of blobs that was added later", async () => {
  const added = { op: "alter", changes: [{ add: "later", type: "BLOB" }] };
  await maintain(await java.build({ schema, options: EVOLVING, steps: [random(1, 6), added, random(2, 6)] }));
});

test("arrays and maps of blobs", async () => {
  const nested = { id: "INT NOT NULL", pages: "ARRAY<BLOB>", named: "MAP<STRING NOT NULL, BLOB>" };
  await maintain(await java.build({ schema: nested, options: EVOLVING, steps: [random(1, 6)] }));
  await maintain(await java.build({ schema: nested, primaryKeys: ["id"], options: KEYED, steps: [random(1, 6)] }));
});

test("rows with blobs are deleted by vectors, and come back in a rollback", async () => {
  const options = { ...EVOLVING, "deletion-vectors.enabled": "true" };
  const folder = await java.build({ schema, options, steps: [random(1, 6)] });
  const [table, all] = [await openTable(fsStore(folder)), await java.lines("read", folder)];
  await table.createTag("whole");
  await table.delete("id < 30");
  assert.deepEqual(
    await java.lines("read", folder),
    all.filter(({ id }) => id >= 30),
  );
  await maintain(folder);
  await table.rollback({ tag: "whole" });
  assert.deepEqual(await java.lines("read", folder), all);
});

test("with a primary key, each new file lists the packs that Java's would", async () => {
  const scenario = { schema, primaryKeys: ["id"], options: KEYED, steps: [random(1, 8, { deleteRate: 0.2 })] };
  const folder = await java.build(scenario);
  const packsOf = async () => {
    const lists = [];
    for (const path of pathsOf(folder, ".blobref")) lists.push(await java.text("blob-packs", join(folder, path)));
    return lists;
  };
  const before = new Set(pathsOf(folder, ".blobref"));
  await java.play(folder, { op: "compact", saveAs: "messages" });
  const expected = [];
  for (const path of pathsOf(folder, ".blobref").filter((path) => !before.has(path))) {
    expected.push(await java.text("blob-packs", join(folder, path)));
  }
  await maintain(folder);
  assert.deepEqual([expected.length, (await packsOf()).sort()], [2, expected.sort()]);
  await carryOn(folder);
});

test("a reference to a file that the table does not own is kept, and not followed", async () => {
  const outside = join(scratch(), "outside");
  writeFileSync(outside, "0123456789");
  const write = (id) => ({ op: "write", rows: [{ id, image: { uri: outside, offset: id, length: 3 } }] });
  const options = { ...EVOLVING, "blob-descriptor-field": "image" };
  const folder = await java.build({ schema, options, steps: [1, 2, 3, 4, 5, 6].map(write) });
  const [table, expected] = [await openTable(fsStore(folder)), await java.text("read", folder)];
  assert.ok((await table.compact({ verify: true })).committed);
  assert.equal(await java.text("read", folder), expected);
  for await (const { image } of table.rows()) assert.ok(Buffer.from(image).includes(outside));
});

for (const [name, scenario] of Object.entries({
  files: { options: EVOLVING },
  packs: { primaryKeys: ["id"], options: KEYED },
})) {
  test(`validate finds damaged and lost ${name} of blobs`, async () => {
    const folder = await java.build({ schema, ...scenario, steps: [random(1, 1)] });
    const [table, [path]] = [await openTable(fsStore(folder)), pathsOf(folder, ".blob")];
    const blamed = async () => (await table.validate({ deep: true })).findings.map((finding) => finding.file);
    const bytes = readFileSync(join(folder, path));
    writeFileSync(
      join(folder, path),
      bytes.map((byte, at) => (at > 20 && at < 900 ? ~byte : byte)),
    );
    assert.deepEqual(await blamed(), [path]);
    await assert.rejects(collect(table.rows()), { code: "corrupt", message: new RegExp(path) });
    rmSync(join(folder, path));
    assert.deepEqual(await blamed(), [path]);
  });

  test(`what would lose or leave blobs in ${name} is refused`, async () => {
    const folder = await java.build({ schema, ...scenario, steps: [random(1, 1)] });
    const [table, before] = [await openTable(fsStore(folder)), filesOf(folder)];
    await assert.rejects(table.write({ id: 1 }), { code: "unsupported", message: /writing the type BLOB/ });
    await assert.rejects(table.erase("id < 30"), { code: "unsupported", message: /files of blobs/ });
    assert.deepEqual(filesOf(folder), before);
  });
}
