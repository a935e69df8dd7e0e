// Avro container files made by hand, for manifests that no writer would make.

import { deflateRawSync } from "node:zlib";

const MARKER = Buffer.alloc(16, 7);

export function long(number) {
  const bytes = [];
  let rest = BigInt.asUintN(64, (BigInt(number) << 1n) ^ (BigInt(number) >> 63n));
  for (; rest >= 0x80n; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80);
  return Buffer.from([...bytes, Number(rest)]);
}

export function sized(content) {
  return Buffer.concat([long(Buffer.from(content).length), Buffer.from(content)]);
}

export function record(fields, name = "record") {
  return { type: "record", name, fields: Object.entries(fields).map(([field, type]) => ({ name: field, type })) };
}

/** Each block is a number of records and their bytes, which are in `codec` already. */
export function container(schema, blocks, codec = "null") {
  const header = ["avro.schema", JSON.stringify(schema), "avro.codec", codec].map(sized);
  const body = blocks.flatMap(([count, bytes]) => [long(count), sized(bytes), MARKER]);
  return Buffer.concat([Buffer.from("Obj\x01"), long(2), ...header, long(0), MARKER, ...body]);
}

export function deflated(...parts) {
  return deflateRawSync(Buffer.concat(parts), { level: 1 });
}

/** The schema and bytes of a value: numbers are longs, texts and buffers bytes, arrays hold texts. */
export function encode(value, name) {
  if (typeof value === "number") return ["long", long(value)];
  if (typeof value === "string" || Buffer.isBuffer(value)) return ["bytes", sized(value)];
  if (Array.isArray(value)) {
    const items = value.length > 0 ? [long(value.length), ...value.map(sized)] : [];
    return [{ type: "array", items: "bytes" }, Buffer.concat([...items, long(0)])];
  }
  const fields = Object.entries(value).map(([field, inner]) => [field, ...encode(inner, field)]);
  const schema = record(Object.fromEntries(fields.map(([field, type]) => [field, type])), name);
  return [schema, Buffer.concat(fields.map(([, , bytes]) => bytes))];
}

export function fileOf(...values) {
  const encoded = values.map((value) => encode(value));
  return container(encoded[0][0], [[values.length, Buffer.concat(encoded.map(([, bytes]) => bytes))]]);
}

const NO_COLUMNS = Buffer.alloc(12);
const NO_STATS = { _MIN_VALUES: NO_COLUMNS, _MAX_VALUES: NO_COLUMNS };

/** For an append table without partitions. */
export function manifestEntry(file) {
  const sizes = { _FILE_SIZE: 100, _ROW_COUNT: 1, _MIN_SEQUENCE_NUMBER: 0, _MAX_SEQUENCE_NUMBER: 0 };
  const keys = { _MIN_KEY: NO_COLUMNS, _MAX_KEY: NO_COLUMNS, _KEY_STATS: NO_STATS, _VALUE_STATS: NO_STATS };
  const _FILE = { _FILE_NAME: "a.parquet", ...sizes, ...keys, _SCHEMA_ID: 0, _LEVEL: 0, _EXTRA_FILES: [], ...file };
  return { _VERSION: 2, _KIND: 0, _PARTITION: NO_COLUMNS, _BUCKET: 0, _TOTAL_BUCKETS: -1, _FILE };
}

export function listEntry(fields) {
  const counts = { _FILE_SIZE: 100, _NUM_ADDED_FILES: 1, _NUM_DELETED_FILES: 0 };
  return { _VERSION: 2, _FILE_NAME: "entries", ...counts, _PARTITION_STATS: NO_STATS, _SCHEMA_ID: 0, ...fields };
}

/** The files of an append table whose one snapshot has one manifest, `manifest/entries`, unless they are replaced. */
export function tableFiles({ manifest = fileOf(manifestEntry()), list, schema, snapshot }) {
  const columns = { fields: [{ id: 0, name: "n", type: "INT" }], partitionKeys: [], primaryKeys: [] };
  const lists = { baseManifestList: "base", deltaManifestList: "delta" };
  const commit = { commitUser: "test", commitIdentifier: 0, commitKind: "APPEND", timeMillis: 0 };
  const json = (value) => Buffer.from(JSON.stringify(value));
  return new Map([
    ["schema/schema-0", json({ version: 3, id: 0, ...columns, options: {}, ...schema })],
    ["snapshot/snapshot-1", json({ version: 3, id: 1, schemaId: 0, ...lists, ...commit, ...snapshot })],
    ["manifest/base", container(encode(listEntry())[0], [])],
    ["manifest/delta", list ?? fileOf(listEntry({ _FILE_SIZE: manifest.length }))],
    ["manifest/entries", manifest],
  ]);
}
