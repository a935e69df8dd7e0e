// Where a new file's index goes, and that a failure leaves none behind. The interop suite checks its bytes.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openTable } from "lithify";
import { fixture, setOptions } from "../support/tables.js";

const { inMemory } = fixture("features/file-index-embedded");
const sideFiles = (store) => [...store.files.keys()].filter((path) => path.endsWith(".index"));

test("a small index is embedded, and a larger one lies beside its file", async () => {
  const [small, large] = [inMemory(), inMemory()];
  setOptions(large, { "file-index.in-manifest-threshold": "10 b" });
  const newFile = async (store) => {
    const table = await openTable(store);
    const [message] = await table.execute();
    return message.compactIncrement.compactAfter[0];
  };
  const [embedding, beside] = [await newFile(small), await newFile(large)];
  assert.deepEqual(sideFiles(small), []);
  assert.deepEqual(sideFiles(large), [`bucket-0/${beside.name}.index`]);
  assert.deepEqual(beside.extraFiles, [`${beside.name}.index`]);
  assert.deepEqual(
    Buffer.from(embedding.embeddedIndex.bytes, "base64"),
    Buffer.from(large.files.get(sideFiles(large)[0])),
  );
});

test("a failure after an index file is written removes it", async () => {
  const store = inMemory();
  setOptions(store, { "file-index.in-manifest-threshold": "10 b" });
  const before = new Map(store.files);
  const put = async (path, bytes) => {
    if (path.startsWith("manifest/") && sideFiles(store).length === 1) throw new Error("full");
    return store.put(path, bytes);
  };
  await assert.rejects((await openTable({ ...store, put })).compact(), { code: "storage" });
  assert.deepEqual(store.files, before);
});

test("an index that outgrows the memory budget fails, and nothing changes", async () => {
  const store = inMemory();
  setOptions(store, { "file-index.bloom-filter.name.items": "100000000" });
  const before = new Map(store.files);
  await assert.rejects((await openTable(store)).compact({ memoryBytes: 8 << 20 }), { code: "memory-limit" });
  assert.deepEqual(store.files, before);
});
