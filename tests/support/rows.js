// Compares rows by value, whether they are row JSON or the objects that `rows()` yields.

import assert from "node:assert/strict";

const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;

/** Numbers become strings, so that none is rounded. */
export function parseLines(text) {
  const quoted = text.replace(STRING_OR_NUMBER, (token) => (token[0] === '"' ? token : `"${token}"`));
  return quoted.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
}

/**
 * `schema` is a schema file's content. The order of rows and of map entries does not count.
 * Of the columns in `ignoring`, only whether they are null counts.
 */
export function assertSameRows(schema, actual, expected, { message, ignoring = [] } = {}) {
  const canonicalRow = (row) => {
    assert.deepEqual(Object.keys(row).sort(), schema.fields.map((field) => field.name).sort(), message);
    return JSON.stringify(
      schema.fields.map(({ name, type }) => {
        const value = canonical(row[name], type);
        return [name, ignoring.includes(name) ? value === null : value];
      }),
    );
  };
  const [got, want] = [actual, expected].map((rows) =>
    (typeof rows === "string" ? parseLines(rows) : rows).map(canonicalRow).sort(),
  );
  const at = want.findIndex((row, index) => row !== got[index]);
  const sizes = `${message ?? "rows"}: ${got.length} rows, expected ${want.length}`;
  assert.ok(at < 0 && got.length === want.length, `${sizes}\n     got ${got.at(at)}\nexpected ${want.at(at)}`);
}

export function sorted(items) {
  return items.map((item) => JSON.stringify(item)).sort();
}

function canonical(value, type) {
  const root = /^[A-Z]+/.exec(type.type ?? type)[0];
  if (value === null) return null;
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  switch (root) {
    case "FLOAT":
    case "DOUBLE": {
      const number = root === "FLOAT" ? Math.fround(value) : Number(value);
      return Object.is(number, -0) ? "-0" : String(number);
    }
    case "VARIANT":
      return document(value);
    case "VECTOR":
    case "ARRAY":
      return value.map((item) => canonical(item, type.element));
    case "MAP":
    case "MULTISET":
      return sorted(
        value.map(([key, part]) => [canonical(key, type.key ?? type.element), canonical(part, type.value ?? "INT")]),
      );
    case "ROW":
      return type.fields.map((field) => canonical(value[field.name], field.type));
    default:
      return String(value);
  }
}

/** A number's spelling and the order of fields do not count. */
function document(value) {
  if (Array.isArray(value)) return value.map(document);
  if (value === null || typeof value === "boolean") return value;
  if (typeof value === "object")
    return { fields: sorted(Object.entries(value).map(([name, part]) => [name, document(part)])) };
  return /^-?\d[\d.eE+-]*$/.test(value) ? Number(value) : value;
}

/** One bitmap has many forms. The unit tests and the interop suite compare these by their members. */
export function layoutDependent({ fields, options }) {
  return fields.map(({ name }) => name).filter((name) => /^rbm/.test(options[`fields.${name}.aggregate-function`]));
}
