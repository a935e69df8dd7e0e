// Java and pypaimon take lithify's messages, and carry on after lithify has committed theirs.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { messagesFromJava, messagesToJava, openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { jsonFile, python } from "../support/python.js";
import { assertSameRows } from "../support/rows.js";
import { CLI, copyOf, filesOf, fixture, fixtureNames, newest, ROOT, scratch } from "../support/tables.js";

const java = startOracle();
after(java.stop);

const assertJavaReads = async (folder, expected) =>
  assertSameRows(newest(filesOf(folder), "schema"), await java.text("read", folder), expected);

function saved(bytes) {
  const path = join(scratch(), "messages.bin");
  writeFileSync(path, bytes);
  return path;
}

for (const name of ["basic/partition-date-timestamp", "basic/several-levels", ...fixtureNames("append")]) {
  test(`Java commits lithify's compaction of ${name}, and lithify then finds it committed`, async () => {
    const { copy, expected, facts } = fixture(name);
    const folder = copy();
    const table = await openTable(fsStore(folder));
    const plan = jsonFile(await table.plan());
    const file = saved(execFileSync(process.execPath, [CLI, "execute", folder, plan, "--java", "12"]));
    await java.text("commit", folder, file);
    assert.equal((await table.info()).files, facts.compacted.files.length);
    await assertJavaReads(folder, expected);
    await assert.rejects(table.commit(await messagesFromJava(readFileSync(file))), { code: "conflict" });
  });
}

const SAMPLES = join(ROOT, "tests/fixtures/messages");
for (const name of readdirSync(SAMPLES).filter((name) => !name.includes("."))) {
  test(`Java reads, compacts and expires a table where lithify committed the sample ${name}`, async () => {
    const [folder, file] = [copyOf(join(SAMPLES, name, "table")), join(SAMPLES, name, "messages.bin")];
    await (await openTable(fsStore(folder))).commit(await messagesFromJava(readFileSync(file)));
    const expected = readFileSync(join(SAMPLES, name, "expected.jsonl"), "utf8");
    await assertJavaReads(folder, expected);
    if (name === "mixed") {
      const javas = copyOf(join(SAMPLES, name, "table"));
      await java.text("commit", javas, file);
      assert.equal(await java.text("changelog", folder, 0, 4), await java.text("changelog", javas, 0, 4));
    }
    await java.text("compact", folder);
    await java.text("expire", folder, "--retain", 1);
    await assertJavaReads(folder, expected);
  });
}

for (const bitmap64 of ["false", "true"]) {
  test(`Java's messages that grow a bucket's vectors are committed as by Java (bitmap64=${bitmap64})`, async () => {
    const definition = {
      schema: { id: "INT NOT NULL", n: "BIGINT" },
      primaryKeys: ["id"],
      options: { bucket: "2", "deletion-vectors.enabled": "true", "deletion-vectors.bitmap64": bitmap64 },
      steps: [{ op: "random", seed: 1, rows: 5000, keys: 3000, commits: 1 }],
    };
    const [folder, javas] = [await java.build(definition), await java.build(definition)];
    const [table, file, deleted] = [await openTable(fsStore(folder)), join(folder, "../messages.bin"), new Set()];
    for (let seed = 2; seed < 14; seed++) {
      const step = { op: "random", seed, rows: 30, keys: 3000, commits: 1 };
      await java.play(javas, step);
      await java.play(folder, { ...step, saveAs: file });
      await table.commit(await messagesFromJava(readFileSync(file)));
      const { files } = (await table.files()).buckets[0];
      deleted.add(files.find(({ level }) => level === 5).deletedRecords);
    }
    assert.ok(deleted.size > 6, "the oldest file's vector has grown in most rounds");
    await assertJavaReads(folder, await java.text("read", javas));
  });
}

test("Java's messages for dynamic buckets are committed in turn, and the second of two at once is refused", async () => {
  const definition = {
    schema: { p: "INT NOT NULL", name: "STRING NOT NULL", id: "INT NOT NULL", n: "BIGINT" },
    primaryKeys: ["id", "p", "name"],
    partitionKeys: ["p"],
    options: { bucket: "-1", "dynamic-bucket.target-row-num": "2" },
    steps: [],
  };
  const [folder, javas] = [await java.build(definition), await java.build(definition)];
  const table = await openTable(fsStore(folder));
  const writing = (ids) => ({
    op: "write",
    rows: ids.map((id) => ({ p: 7, name: `a long name ${id}`, id, n: ids.length })),
  });
  const messagesOf = async (ids) => {
    const saveAs = join(scratch(), "messages.bin");
    await java.play(folder, { ...writing(ids), saveAs });
    return messagesFromJava(readFileSync(saveAs));
  };
  for (const ids of [[1, 2, 3], [2], [3, 4, 5, 1]]) {
    await table.commit(await messagesOf(ids));
    await java.play(javas, writing(ids));
  }
  const [first, second] = [await messagesOf([6, 7]), await messagesOf([7])];
  await table.commit(first);
  await java.play(javas, writing([6, 7]));
  await assert.rejects(table.commit(second), { code: "conflict", message: /dynamic buckets/ });
  await assertJavaReads(folder, await java.text("read", javas));
});

test("Java commits lithify's write, and pypaimon reads version 14", async () => {
  const folder = await java.build({ schema: { id: "INT", p: "STRING" }, partitionKeys: ["p"], steps: [] });
  const table = await openTable(fsStore(folder));
  for (const id of [1, 2])
    await java.text("commit", folder, saved(await messagesToJava(await table.write({ id, p: "a" }))));
  await assertJavaReads(folder, '{"id":1,"p":"a"}\n{"id":2,"p":"a"}');
  const messages = await table.execute();
  const listed = (files) => files.map(({ name, bytes, records, level }) => [name, bytes, records, level]);
  const { compactBefore, compactAfter } = messages[0].compactIncrement;
  assert.deepEqual(
    await python("messages.py", "describe", folder, saved(await messagesToJava(messages, { version: 14 }))),
    {
      partition: ["a"],
      bucket: 0,
      checkFromSnapshot: 2,
      newFiles: [],
      compactBefore: listed(compactBefore),
      compactAfter: listed(compactAfter),
    },
  );
});
