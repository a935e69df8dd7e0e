// A small file that asks for a great deal is refused by name, in a process that could not grant it.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { crc32 } from "node:zlib";
import { messagesFromJava, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import {
  container,
  deflated,
  encode,
  fileOf,
  listEntry,
  long,
  manifestEntry,
  record,
  tableFiles,
} from "../support/crafted.js";
import { CLI, scratch } from "../support/tables.js";

const MIB = 1 << 20;
const [ENTRY_SCHEMA, ENTRY] = encode(manifestEntry());

function folderOf(parts) {
  const folder = scratch();
  for (const [path, bytes] of tableFiles(parts)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), bytes);
  }
  return folder;
}

function info(folder, mebibytes = 256) {
  const caps = [`--wasm-max-mem-pages=${mebibytes * 16}`, "--max-old-space-size=64"];
  const { stdout, stderr } = spawnSync(process.execPath, [...caps, CLI, "info", folder, "--json"], {
    encoding: "utf8",
    maxBuffer: 64 * MIB,
  });
  assert.ok(stdout, stderr);
  return JSON.parse(stdout);
}

const columns = (count) => Array.from({ length: count }, (_, id) => ({ id, name: `c${id}`, type: "INT" }));
const nested = (depth) => (depth === 0 ? "INT" : { type: "ARRAY", element: nested(depth - 1) });
const withField = (type, bytes) => container(record({ _VERSION: "int", _FILE: type }), [[1, bytes]]);

/** Each record holds the one before it so many times, so that a flat schema describes a vast value. */
function chained(length, width, first) {
  const link = (at) =>
    Object.fromEntries(Array.from({ length: width }, (_, n) => [`f${n}`, at ? `r${at - 1}` : first]));
  return withField(
    Array.from({ length }, (_, at) => record(link(at), `r${at}`)),
    Buffer.concat([long(2), long(length - 1), long(0)]),
  );
}

/** The start of an xz stream whose block asks for a dictionary of 3 GiB. */
function greedyXz() {
  const checked = (...bytes) => [Buffer.from(bytes), Buffer.from(Uint32Array.of(crc32(Buffer.from(bytes))).buffer)];
  const magic = Buffer.from("fd377a585a00", "hex");
  return Buffer.concat([magic, ...checked(0, 1), ...checked(2, 0, 0x21, 1, 39, 0, 0, 0), Buffer.from([1, 0, 0, 0, 0])]);
}

const inManifest = (manifest) => [{ manifest }, "manifest/entries"];
const inList = (...entries) => [{ list: fileOf(...entries.map(listEntry)) }, "manifest/delta"];
const inSchema = (schema) => [{ schema }, "schema/schema-0"];

const REFUSED = {
  "16777216 bytes in a snapshot": () => [{ snapshot: { commitUser: "u".repeat(16 * MIB) } }, "snapshot/snapshot-1"],
  "16777216 bytes in a snapshot or schema": () => inSchema({ comment: "c".repeat(16 * MIB) }),
  "32768 columns": () => inSchema({ fields: columns(32_769) }),
  "40 levels of nesting": () => inSchema({ fields: [{ id: 0, name: "n", type: nested(41) }] }),
  "128 levels of nesting": () => inManifest(chained(50_000, 1, "int")),
  "takes no bytes": () => inManifest(chained(60, 2, "null")),
  "1000000 values": () =>
    inManifest(withField({ type: "array", items: "int" }, Buffer.concat([long(2), long(2e7), Buffer.alloc(2e7 + 1)]))),
  "1000000 entries": () => {
    const block = [50_000, deflated(...Array(50_000).fill(ENTRY))];
    return inManifest(container(ENTRY_SCHEMA, Array(21).fill(block), "deflate"));
  },
  "expands to more than 67108864 bytes": () =>
    inManifest(container(ENTRY_SCHEMA, [[1, deflated(Buffer.alloc(300 * MIB))]], "deflate")),
  "snappy data expands": () =>
    inManifest(container(ENTRY_SCHEMA, [[1, Buffer.from("ffffffff0f0000000000", "hex")]], "snappy")),
  "xz data: needed memory": () => inManifest(container(ENTRY_SCHEMA, [[1, greedyXz()]], "xz")),
  "lists entries twice": () => inList({}, {}),
  "4000000 entries": () => inList({ _NUM_ADDED_FILES: 3e6 }, { _FILE_NAME: "other", _NUM_DELETED_FILES: 1e6 }),
  "268435456 bytes in a manifest": () => inList({ _FILE_SIZE: 256 * MIB + 1 }),
};

for (const [cause, make] of Object.entries(REFUSED)) {
  test(`refused within 256 MiB: ${cause}`, () => {
    const [parts, file] = make();
    const { error } = info(folderOf(parts));
    assert.ok(error.message.includes(cause), error.message);
    assert.equal(error.file, file);
  });
}

test("blocks that are each allowed are refused once they add up to 512 MiB", () => {
  const [schema, entry] = encode(manifestEntry({ _EMBEDDED_FILE_INDEX: Buffer.alloc(15 * MIB) }));
  const manifest = container(schema, Array(100).fill([1, deflated(entry)]), "deflate");
  assert.match(info(folderOf({ manifest }), 768).error.message, /^manifest\/entries: .* 536870912 bytes/);
});

test("a metadata file of 8 GiB is refused without being read", () => {
  for (const file of ["snapshot/snapshot-1", "manifest/entries"]) {
    const folder = folderOf({});
    truncateSync(join(folder, file), 8192 * MIB);
    const { error } = info(folder);
    assert.match(error.message, /limit of 268435456 bytes/);
    assert.equal(error.file, file);
  }
});

test("a Parquet schema that nests without end is refused", async () => {
  const [group, leaf] = ["3500180167150200", "1502250018016e00"].map((hex) => Buffer.from(hex, "hex"));
  const elements = [Buffer.from("150219fc818008", "hex"), ...Array(1 << 17).fill(group), leaf];
  const footer = Buffer.concat([...elements, Buffer.from("1600190c00", "hex")]);
  const length = Buffer.from(Uint32Array.of(footer.length).buffer);
  const file = Buffer.concat([Buffer.from("PAR1"), footer, length, Buffer.from("PAR1")]);
  const files = tableFiles({ manifest: fileOf(manifestEntry({ _FILE_SIZE: file.length })) });
  const table = await openTable(memoryStore(files.set("bucket-0/a.parquet", file)));
  await assert.rejects(table.rows().next(), { file: "bucket-0/a.parquet", message: /128 levels of nesting/ });
});

test("a table at the limits of columns and nesting opens", () => {
  const fields = [...columns(32_767), { id: 32_767, name: "deep", type: nested(40) }];
  assert.equal(info(folderOf({ schema: { fields } })).files, 1);
});

test("plans and messages are bounded too", async () => {
  const table = await openTable(memoryStore(tableFiles({})));
  const vast = "n".repeat(128 * MIB);
  const refusal = { code: "unsupported", message: /134217728 bytes/ };
  await assert.rejects(table.commit([{ version: 1, vast }]), refusal);
  await assert.rejects(table.compact({ plan: { ...(await table.plan()), notes: [vast] } }), refusal);
  await assert.rejects(messagesFromJava(new Uint8Array(128 * MIB + 1)), refusal);
  const deep = JSON.parse(`${"[".repeat(2000)}${"]".repeat(2000)}`);
  await assert.rejects(table.commit(deep), { code: "invalid-input", message: /recursion limit/ });
  await assert.rejects(messagesFromJava(Buffer.from("0000000c7fffffff", "hex")), { code: "invalid-input" });
});
