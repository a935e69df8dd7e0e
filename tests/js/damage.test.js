// Damaged files end in an error that names them, and never in a commit or a trap.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTable, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { assertSameRows } from "../support/rows.js";
import { alter, collect, fixture, newest, wholeBuckets } from "../support/tables.js";

const compact = async (store, options) => (await openTable(store)).compact(options);

const rewrite = (store) => compact(store, { strategy: { name: "full", rewriteAll: true } });
const read = async (store) => collect((await openTable(store)).rows());

/** Gives each row of the table again, which for dynamic buckets takes their hash indexes. */
async function writeAgain(store, rows) {
  const table = await openTable(store);
  return table.commit(await table.write(rows));
}

/** The files that an operation reads. Hints are left out, since nothing rests on them. */
async function filesRead(store, operation) {
  const paths = new Set();
  const copy = memoryStore(store.files);
  await operation({ ...copy, get: (path, range) => paths.add(path) && copy.get(path, range) });
  return [...paths].filter((path) => store.files.has(path) && !/(LATEST|EARLIEST)$/.test(path));
}

const kindOf = (path) => /\.\w+$/.exec(path)?.[0] ?? /\/([a-z]+(-list|-manifest)?)-[^/]*$/.exec(path)[1];
const dynamicRows = await read(fixture("features/dynamic-bucket").inMemory());

const USES = [
  ["basic/codec-snappy", compact, ["schema", "snapshot", "manifest-list", "manifest", ".parquet"]],
  ["features/orc", compact, [".orc"]],
  ["features/avro", compact, [".avro"]],
  ["features/deletion-vectors", rewrite, ["index-manifest", "index"]],
  ["features/dynamic-bucket", (store) => writeAgain(store, dynamicRows), ["index"]],
];

for (const [name, operation, kinds] of USES) {
  test(`in ${name}, a file that is emptied, cut short, swapped or missing is named, and nothing changes`, async () => {
    const { files } = fixture(name).inMemory();
    const paths = await filesRead(memoryStore(files), operation);
    for (const kind of kinds) {
      const ofKind = paths.filter((path) => kindOf(path) === kind);
      assert.ok(ofKind.length > 0, kind);
      const others = new Map(
        paths.filter((path) => kindOf(path) !== kind).map((path) => [kindOf(path), files.get(path)]),
      );
      for (const path of ofKind.slice(0, 4)) {
        const bytes = files.get(path);
        const cut = [0, bytes.length >> 1, -3].map((end) => bytes.subarray(0, end));
        // Without its newest snapshot or schema, a table is an older table or none.
        const missing = /^(snapshot|schema)/.test(path) ? [] : [undefined];
        for (const damaged of [...cut, ...others.values(), ...missing]) {
          const store = memoryStore(files);
          if (damaged) store.files.set(path, damaged);
          else store.files.delete(path);
          const before = new Map(store.files);
          await assert.rejects(operation(store), { name: "LithifyError", code: "corrupt", file: path }, path);
          assert.deepEqual(store.files, before);
        }
      }
    }
  });
}

test("a damaged hint changes nothing", async () => {
  const { inMemory } = fixture("basic/codec-snappy");
  const expected = await read(inMemory());
  for (const hint of ["LATEST", "EARLIEST"]) {
    for (const text of ["", "0", "1", "-1", "999", "9".repeat(18), `${2n ** 63n - 1n}`, "9".repeat(30), "\xff\0"]) {
      const store = inMemory();
      store.files.set(`snapshot/${hint}`, Buffer.from(text));
      const { snapshot } = await compact(store);
      assert.equal(snapshot, newest(inMemory().files, "snapshot").id + 1);
      assert.deepEqual([newest(store.files, "snapshot").id, await read(store)], [snapshot, expected]);
    }
  }
});

const FLIPS = Number(process.env.LITHIFY_FLIPS ?? 150);
for (const name of [
  "basic/nested-types",
  "basic/pages-and-row-groups",
  "basic/written-by-pypaimon",
  "basic/manifest-codecs",
  "basic/all-plain-types",
  "features/format-per-level",
  "features/deletion-vectors",
]) {
  test(`flipped bits in ${name} never trap`, async () => {
    const whole = fixture(name).inMemory();
    const paths = await filesRead(whole, rewrite);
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
      await rewrite(store).catch((error) => {
        refused++;
        const message = `round ${round}, ${path}: ${error.message}`;
        assert.ok(["corrupt", "unsupported", "memory-limit"].includes(error.code), message);
        assert.ok(error.file || error.code === "unsupported", message);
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

test("a stored value that its column cannot hold is blamed on its bucket, and nothing changes", async () => {
  const store = memoryStore();
  const table = await createTable(store, { schema: "v DECIMAL(18, 0)" });
  for (const v of ["1", "100000000000000000"]) await table.commit(await table.write([{ v }]));
  const schema = Buffer.from(store.files.get("schema/schema-0")).toString();
  store.files.set("schema/schema-0", Buffer.from(schema.replace("DECIMAL(18, 0)", "DECIMAL(9, 0)")));
  const before = new Map(store.files);
  await assert.rejects(compact(store, { strategy: wholeBuckets }), {
    code: "corrupt",
    message: /overflows/,
    file: /^bucket-0/,
  });
  assert.deepEqual(store.files, before);
});

test("under data evolution, rows that lack a NOT NULL column are blamed on their bucket, and nothing changes", async () => {
  const store = fixture("features/data-evolution").inMemory();
  alter(store, (schema) => schema.fields.push({ id: ++schema.highestFieldId, name: "absent", type: "INT NOT NULL" }));
  const before = new Map(store.files);
  for (const operation of [() => read(store), () => compact(store, { strategy: wholeBuckets })]) {
    await assert.rejects(operation, { code: "corrupt", message: /NOT NULL column "absent"/, file: /^bucket-0/ });
    assert.deepEqual(store.files, before);
  }
});
