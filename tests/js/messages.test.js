// Messages that Java and pypaimon saved, in their binary form and as JSON.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createTable, messagesFromJava, messagesToJava, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { assertSameRows } from "../support/rows.js";
import { collect, copyOf, filesOf, lithify, newest, output, ROOT } from "../support/tables.js";

const SAMPLES = join(ROOT, "tests/fixtures/messages");
const bytesOf = (name) => readFileSync(join(SAMPLES, name, "messages.bin"));
const factsOf = (name) => JSON.parse(readFileSync(join(SAMPLES, name, "facts.json")));
const storeOf = (name) => memoryStore(filesOf(join(SAMPLES, name, "table")));
const hex = (tagged) => (tagged ? Buffer.from(tagged.bytes, "base64").toString("hex") : null);
const names = readdirSync(SAMPLES).filter((name) => !name.includes("."));

/** In the words of the oracle's `messages`. */
function asJavaShows({ partition, bucket, totalBuckets = null, dataIncrement: data, compactIncrement: compact = {} }) {
  const stats = ({ min, max, nullCounts = null }) => ({ minHex: hex(min), maxHex: hex(max), nullCounts });
  const files = (list = []) =>
    list.map((file) => ({
      fileName: file.name,
      fileSize: file.bytes,
      rowCount: file.records,
      minKeyHex: hex(file.minKey),
      maxKeyHex: hex(file.maxKey),
      keyStats: stats(file.keyStats),
      valueStats: stats(file.valueStats),
      minSequenceNumber: file.minSequenceNumber,
      maxSequenceNumber: file.maxSequenceNumber,
      schemaId: file.schemaId,
      level: file.level,
      extraFiles: file.extraFiles,
      creationTimeMillis: file.creationTime,
      deleteRowCount: file.deleteRecords ?? null,
      embeddedIndexHex: hex(file.embeddedIndex),
      fileSource: ["APPEND", "COMPACT"][file.source] ?? null,
      valueStatsCols: file.valueStatsColumns ?? null,
      externalPath: file.externalPath ?? null,
      firstRowId: file.firstRowId ?? null,
      writeCols: file.writeColumns ?? null,
    }));
  const indexes = (list = []) =>
    list.map((file) => ({
      indexType: file.type,
      fileName: file.name,
      fileSize: file.bytes,
      rowCount: file.records,
      externalPath: file.externalPath ?? null,
      deletionVectors:
        file.deletionVectors?.map(({ dataFile, ...rest }) => ({ dataFileName: dataFile, ...rest })) ?? null,
    }));
  const rest = (increment) => ({
    changelogFiles: files(increment.changelogFiles),
    newIndexFiles: indexes(increment.newIndexFiles),
    deletedIndexFiles: indexes(increment.deletedIndexFiles),
  });
  return {
    partitionHex: hex(partition),
    bucket,
    totalBuckets,
    data: { newFiles: files(data.newFiles), deletedFiles: files(data.deletedFiles), ...rest(data) },
    compact: { before: files(compact.compactBefore), after: files(compact.compactAfter), ...rest(compact) },
  };
}

for (const name of names) {
  test(`${name}: every field is read, and JSON loses no byte`, async () => {
    const [bytes, expected] = [bytesOf(name), factsOf(name).messages];
    const messages = JSON.parse(JSON.stringify(await messagesFromJava(bytes)));
    if (name === "pypaimon") {
      assert.deepEqual(
        messages.map(({ dataIncrement }) => dataIncrement.newFiles.map((f) => [f.name, f.bytes, f.records, f.level])),
        expected.map(({ newFiles }) => newFiles),
      );
    } else {
      assert.deepEqual(
        messages.map(asJavaShows),
        expected.map(({ partition: _, ...rest }) => rest),
      );
    }
    assert.deepEqual(Buffer.from(await messagesToJava(messages, { version: bytes[3] })), bytes);
    for (const version of [13, 14]) {
      assert.deepEqual(await messagesFromJava(await messagesToJava(messages, { version })), messages);
    }
  });

  test(`${name}: committing gives the snapshot and rows that its maker's commit does`, async () => {
    const [store, messages] = [storeOf(name), await messagesFromJava(bytesOf(name))];
    const table = await openTable(store);
    for (const committed of [true, false]) assert.equal((await table.commit(messages)).committed, committed);
    const snapshot = newest(store.files, "snapshot");
    for (const [field, value] of Object.entries(factsOf(name).snapshot)) {
      assert.equal(snapshot[field] ?? 0, value ?? 0, field);
    }
    const expected = readFileSync(join(SAMPLES, name, "expected.jsonl"), "utf8");
    assertSameRows(newest(store.files, "schema"), await collect(table.rows()), expected);
  });
}

test("partition values are tagged, and their bytes are Java's", async () => {
  const [{ partitionHex }] = factsOf("partition-types").messages;
  const table = await openTable(storeOf("partition-types"));
  const row = readFileSync(join(SAMPLES, "partition-types/expected.jsonl"), "utf8").replace(/\d{16}/, '"$&"');
  const [message] = JSON.parse(JSON.stringify(await table.write(JSON.parse(row))));
  assert.equal(hex(message.partition), partitionHex);
  assert.deepEqual(message.partition.values, [
    { long: "9007199254740993" },
    { decimal: "-1.50" },
    { date: "2026-03-04" },
    { time: "05:06:07.089" },
    { timestamp: "1969-12-31T23:59:59.999999" },
    { double: "-Infinity" },
    "é",
    null,
  ]);
  assert.ok((await table.commit([message])).committed);
});

test("what a form cannot carry is an error that names it", async () => {
  const table = await createTable(memoryStore(), { schema: "id INT, p INT", partitionKeys: ["p"] });
  const [message] = await table.write({ id: 1, p: 2 });
  const [file] = message.dataIncrement.newFiles;
  const withValues = (values) => ({ ...message, partition: { ...message.partition, values } });
  for (const [edited, code, named] of [
    [{ ...message, version: 3 }, "unsupported", /version 3/],
    [{ ...message, origin: undefined }, "invalid-input", /origin/],
    [withValues([[2]]), "unsupported", /ARRAY in a partition/],
    [withValues([{ uuid: "2" }]), "unsupported", /"uuid"/],
    [withValues([3]), "invalid-input", /partition's values/],
    [{ ...message, dataIncrement: { newFiles: [file], blobFiles: [] } }, "unsupported", /blobFiles/],
  ]) {
    await assert.rejects(table.commit([edited]), { code, message: named });
  }
  const newer = [
    { ...message, dataIncrement: { newFiles: [{ ...file, writeColumnSequences: [{ long: "-9007199254740993" }] }] } },
  ];
  await assert.rejects(messagesToJava(newer), { code: "unsupported", message: /12 cannot carry the writeColumnSeq/ });
  const [carried] = await messagesFromJava(await messagesToJava(newer, { version: 13 }));
  assert.deepEqual(carried.dataIncrement, newer[0].dataIncrement);
  for (const version of [11, 15]) {
    const named = { code: "unsupported", message: new RegExp(`version ${version}`) };
    await assert.rejects(messagesToJava([message], { version }), named);
    await assert.rejects(messagesFromJava(Uint8Array.of(0, 0, 0, version, 0, 0, 0, 0)), named);
  }
  await assert.rejects(messagesFromJava(bytesOf("write").subarray(0, -1)), { code: "invalid-input" });
  assert.equal((await table.info()).snapshot, null);
});

test("the command line commits a binary file, but not to another table", () => {
  const [table, file] = [copyOf(join(SAMPLES, "write/table")), join(SAMPLES, "write/messages.bin")];
  assert.equal(lithify("commit", copyOf(join(SAMPLES, "pypaimon/table")), file).status, 2);
  assert.equal(JSON.parse(output("commit", table, file, "--json")).snapshot, factsOf("write").snapshot.id);
});

test("a message that begins from a snapshot far below the first costs no more than one that begins from none", async () => {
  const store = memoryStore();
  const table = await createTable(store, { schema: "id INT", primaryKeys: ["id"], options: { bucket: 1 } });
  const [{ origin, ...message }] = await table.write([{ id: 1 }]);
  await table.commit(await table.write([{ id: 1 }]));
  const get = (path, range) => {
    assert.doesNotMatch(path, /snapshot--/);
    return store.get(path, range);
  };
  const early = { ...message, version: 1, checkFromSnapshot: { long: "-9223372036854775807" } };
  assert.equal((await (await openTable({ ...store, get })).commit([early])).snapshot, 2);
});

test("a field of the wrong type is named", async () => {
  const table = await createTable(memoryStore(), { schema: "id INT" });
  const [message] = await table.write([{ id: 1 }]);
  for (const name of ["bucket", "totalBuckets", "dataIncrement"]) {
    const refusal = { code: "invalid-input", message: new RegExp(`${name}: invalid type`) };
    await assert.rejects(table.commit([{ ...message, [name]: "x" }]), refusal);
  }
});
