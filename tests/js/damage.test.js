// Damaged files end in an error that names them, and never in a commit or a trap.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { assertSameRows } from "../support/rows.js";
import { collect, fixture, newest } from "../support/tables.js";

const compact = async (store, options) => (await openTable(store)).compact(options);

/** The files that a compaction reads. */
async function filesRead(store) {
  const paths = new Set();
  const copy = memoryStore(store.files);
  await compact({ ...copy, get: (path, range) => paths.add(path) && copy.get(path, range) });
  return [...paths].filter((path) => store.files.has(path) && !path.endsWith("LATEST"));
}

test("a file that is emptied, cut short or swapped is named, and nothing changes", async () => {
  const { inMemory } = fixture("basic/codec-snappy");
  const paths = await filesRead(inMemory());
  assert.ok(paths.length > 8);
  for (const path of paths) {
    const bytes = inMemory().files.get(path);
    const other = inMemory().files.get(paths.find((found) => found[0] !== path[0]));
    for (const damaged of [new Uint8Array(), bytes.subarray(0, bytes.length >> 1), bytes.subarray(0, -3), other]) {
      const store = inMemory();
      store.files.set(path, damaged);
      const before = new Map(store.files);
      await assert.rejects(compact(store), { name: "LithifyError", code: "corrupt", file: path });
      assert.deepEqual(store.files, before);
    }
  }
});

test("a missing file is named", async () => {
  const { inMemory } = fixture("basic/codec-snappy");
  for (const path of (await filesRead(inMemory())).filter((found) => /^(manifest|bucket)/.test(found))) {
    const store = inMemory();
    store.files.delete(path);
    await assert.rejects(compact(store), { code: "corrupt", file: path, message: /missing/ });
  }
});

const FLIPS = Number(process.env.LITHIFY_FLIPS ?? 250);
for (const name of [
  "nested-types",
  "pages-and-row-groups",
  "written-by-pypaimon",
  "manifest-codecs",
  "all-plain-types",
]) {
  test(`flipped bits in ${name} never trap`, async () => {
    const whole = fixture(`basic/${name}`).inMemory();
    const paths = await filesRead(whole);
    let seed = 1;
    const random = (below) => {
      seed = (seed * 48271) % 2147483647;
      return seed % below;
    };
    let refused = 0;
    for (let round = 0; round < FLIPS; round++) {
      const store = memoryStore(whole.files);
      const path = paths[random(paths.length)];
      const bytes = Uint8Array.from(store.files.get(path));
      bytes[random(bytes.length)] ^= 1 << random(8);
      store.files.set(path, bytes);
      const before = new Map(store.files);
      await compact(store).catch((error) => {
        refused++;
        assert.ok(["corrupt", "unsupported", "memory-limit"].includes(error.code), `round ${round}: ${error.message}`);
        assert.deepEqual(store.files, before);
      });
    }
    assert.ok(refused > FLIPS / 4);
  });
}

test("a flipped bit in a page that has a checksum is never read as data", async () => {
  const { inMemory, expected } = fixture("basic/codec-none");
  const store = inMemory();
  await compact(store);
  const path = [...store.files.keys()].find((found) => found.endsWith(".parquet") && !inMemory().files.has(found));
  const bytes = Buffer.from(store.files.get(path));
  const text = /"name":"([a-z]{10,})"/.exec(expected)[1];
  bytes[bytes.indexOf(text)] ^= 1;
  store.files.set(path, bytes);
  await assert.rejects(collect((await openTable(store)).rows()), { file: path, message: /checksum/ });
});

test("verify catches a store that hands back other, well-formed rows", async () => {
  const { inMemory, expected } = fixture("basic/codec-none");
  const store = inMemory();
  const text = /"name":"([a-z]{10,})"/.exec(expected)[1];
  let misreads = true;
  const get = async (path, range) => {
    const bytes = await store.get(path, range);
    return misreads && path.endsWith(".parquet") ? withOtherValue(Buffer.from(bytes), text) : bytes;
  };
  const onProgress = ({ phase }) => {
    misreads = phase === "rewrite";
  };
  await assert.rejects(compact({ ...store, get }, { verify: true, onProgress }), {
    code: "corrupt",
    message: /verification failed: the old files hold/,
  });
  assert.deepEqual(store.files, inMemory().files);
  assert.equal((await compact(store, { verify: true })).verified, true);
  assertSameRows(newest(store.files, "schema"), await collect((await openTable(store)).rows()), expected);
});

test("verify catches a store that damages what it is given", async () => {
  const { inMemory } = fixture("basic/codec-none");
  const store = inMemory();
  const put = (path, bytes) =>
    store.put(path, path.endsWith(".parquet") ? bytes.map((b, i) => (i >> 10 === 1 ? 0 : b)) : bytes);
  await assert.rejects(compact({ ...store, put }, { verify: true }), {
    code: "corrupt",
    message: /verification failed/,
  });
  assert.deepEqual(store.files, inMemory().files);
});

/** Changes `text` by CRC-32's own polynomial, which leaves the page's checksum as it was. */
function withOtherValue(file, text) {
  const at = file.indexOf(text);
  for (const [index, bits] of [0x41, 0x06, 0x71, 0xdb, 0x01].entries()) {
    if (at >= 0) file[at + index] ^= bits;
  }
  return file;
}
