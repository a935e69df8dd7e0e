// Reads and writes Avro container files without a codec, so that tests can forge manifests.

import assert from "node:assert/strict";

const HEADER = { type: "map", values: "bytes" };
const MAGIC = Buffer.from("Obj\x01");

/** Lets `change` alter the array of records in place. Longs must fit in a number. */
export function editAvro(file, change) {
  const input = { bytes: Buffer.from(file), at: MAGIC.length };
  const header = decode(input, HEADER);
  const marker = take(input, 16);
  const head = input.bytes.subarray(0, input.at);
  assert.equal(String(header["avro.codec"] ?? "null"), "null");
  const schema = JSON.parse(header["avro.schema"]);
  const records = [];
  while (input.at < input.bytes.length) {
    const [count] = [readLong(input), readLong(input)];
    for (let index = 0; index < count; index++) records.push(decode(input, schema));
    take(input, marker.length);
  }
  change(records);
  const body = Buffer.concat(records.map((record) => encode(record, schema)));
  return records.length === 0 ? head : Buffer.concat([head, long(records.length), long(body.length), body, marker]);
}

export function readAvro(file) {
  let all;
  editAvro(file, (records) => {
    all = records;
  });
  return all;
}

function take(input, length) {
  input.at += length;
  return input.bytes.subarray(input.at - length, input.at);
}

function readLong(input) {
  let value = 0n;
  for (let shift = 0n, byte = 128; byte >= 128; shift += 7n) {
    [byte] = take(input, 1);
    value |= BigInt(byte & 127) << shift;
  }
  return Number((value >> 1n) ^ -(value & 1n));
}

function long(number) {
  const bytes = [];
  let value = (BigInt(number) << 1n) ^ (BigInt(number) >> 63n);
  for (; value >= 128n; value >>= 7n) bytes.push(Number(value & 127n) | 128);
  return Buffer.from([...bytes, Number(value)]);
}

function decode(input, schema) {
  if (Array.isArray(schema)) return decode(input, schema[readLong(input)]);
  const items = (read) => {
    const count = readLong(input);
    return count === 0 ? [] : [...Array.from({ length: count }, read), ...items(read)];
  };
  switch (schema.type ?? schema) {
    case "null":
      return null;
    case "bytes":
      return take(input, readLong(input));
    case "string":
      return String(decode(input, "bytes"));
    case "array":
      return items(() => decode(input, schema.items));
    case "map":
      return Object.fromEntries(items(() => [decode(input, "string"), decode(input, schema.values)]));
    case "record":
      return Object.fromEntries(schema.fields.map(({ name, type }) => [name, decode(input, type)]));
    default:
      return readLong(input);
  }
}

function encode(value, schema) {
  if (Array.isArray(schema)) return value === null ? long(0) : Buffer.concat([long(1), encode(value, schema[1])]);
  switch (schema.type ?? schema) {
    case "bytes":
    case "string":
      return Buffer.concat([long(Buffer.byteLength(value)), Buffer.from(value)]);
    case "array": {
      const block = value.length === 0 ? [] : [long(value.length), ...value.map((item) => encode(item, schema.items))];
      return Buffer.concat([...block, long(0)]);
    }
    case "record":
      return Buffer.concat(schema.fields.map(({ name, type }) => encode(value[name], type)));
    default:
      return long(value);
  }
}
