// What pandas, polars, DuckDB and Excel save, through the command line and through `table.write`.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createTable, openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { memoryStore } from "lithify/stores/memory";
import { collect, lithify, output, ROOT, scratch } from "../support/tables.js";

const INPUTS = join(ROOT, "tests/inputs");
const bytesOf = (name) => readFileSync(join(INPUTS, name));
const SCHEMA = `id BIGINT, name STRING, qty INT, price DOUBLE, amount DECIMAL(9, 2), day DATE, clock TIME(0),
  at TIMESTAMP(3), instant TIMESTAMP(0) WITH LOCAL TIME ZONE, ok BOOLEAN, uuid STRING`;
/** The values in tests/inputs/make.py. */
const COLUMNS = {
  id: [9007199254740993n, 2n, 3n],
  name: ["Zoë €", 'Smith, "Al"', null],
  qty: [1200, null, -7],
  price: [1234.5, -0.25, null],
  amount: ["12.30", null, "-0.05"],
  day: ["2026-03-04", "1969-12-31", null],
  clock: ["17:06:07", null, "00:00:00"],
  at: ["2026-03-04T17:06:07.120", null, "1969-12-31T00:00:00.000"],
  instant: ["2026-03-04T17:06:07Z", null, null],
  ok: [true, false, null],
  uuid: ["00010203-0405-0607-0809-0a0b0c0d0e0f", null, null],
};
const ROWS = [0, 1, 2].map((row) => Object.fromEntries(Object.entries(COLUMNS).map(([name, all]) => [name, all[row]])));

async function written(input, options, schema = SCHEMA) {
  const table = await createTable(memoryStore(), { schema });
  await table.commit(await table.write(input, options));
  return collect(table.rows());
}

/** Gives each piece in the same buffer, as a loop over `read` does. */
function* piecesOf(bytes, size) {
  const buffer = new Uint8Array(size);
  for (let at = 0; at < bytes.length; at += size) yield buffer.subarray(0, bytes.copy(buffer, 0, at, at + size));
}

const names = readdirSync(INPUTS).filter((name) => /^(pandas|polars|duckdb)\./.test(name));
assert.equal(names.length, 13);
for (const name of names) {
  test(`${name} gives its rows as bytes, in pieces and as a blob`, async () => {
    const bytes = bytesOf(name);
    for (const input of [bytes, piecesOf(bytes, 7), new Blob([bytes])]) assert.deepEqual(await written(input), ROWS);
  });
}

test("one command takes them all, and says what it skipped", async () => {
  const folder = join(scratch(), "table");
  output("create", folder, "--schema", SCHEMA);
  const { notes } = JSON.parse(output("write", folder, ...names.map((name) => join(INPUTS, name)), "--json"));
  const rows = await collect((await openTable(fsStore(folder))).rows());
  assert.deepEqual(
    rows,
    names.flatMap(() => ROWS),
  );
  const skipped = notes.map((note) => /(pandas\.\w+): .* skipped/.exec(note)?.[1]);
  assert.deepEqual(skipped.sort(), ["pandas.csv", "pandas.feather", "pandas.parquet"]);
});

test("one call takes rows and files side by side", async () => {
  const [parquet, csv] = [bytesOf("polars.parquet"), new Blob([bytesOf("pandas.csv")])];
  const heard = [];
  const rows = await written([parquet, parquet, csv, csv, ...ROWS], { onNotes: (notes) => heard.push(...notes) });
  assert.deepEqual(rows, Array(5).fill(ROWS).flat());
  assert.deepEqual(new Set(heard.map((note) => note.code)), new Set(["input-skipped"]));
});

test("DuckDB's doubles in BYTE_STREAM_SPLIT are read", async () => {
  const expected = Array.from({ length: 300 }, (_, row) => ({ x: row / 4 }));
  assert.deepEqual(await written(bytesOf("doubles.parquet"), {}, "x DOUBLE"), expected);
});

for (const [what, schema, text, flags, expected] of [
  [
    "years of two digits",
    "v DATE",
    "v\r\n3/25/26\r\n25-Mar-26\r\n",
    ["--date-order", "mdy"],
    ["2026-03-25", "2026-03-25"],
  ],
  ["a year in either century", "v DATE", "v\r\n3/25/45\r\n", ["--earliest-year", "1940"], ["1945-03-25"]],
  ["one column of decimal commas", "v DECIMAL(5,2)", "v\r\n1,50\r\n2,25\r\n", ["--decimal", "comma"], ["1.50", "2.25"]],
  ["spaces that belong to the text", "v STRING", "v\r\n a \r\n", ["--spaces", "keep"], [" a "]],
  ["a code page", "v STRING", "v\r\n\xcc\xee\xf1\xea\xe2\xe0\r\n", ["--encoding", "windows-1251"], ["Москва"]],
]) {
  test(`Excel's CSV may have ${what}`, async () => {
    const [folder, file] = [join(scratch(), "table"), join(scratch(), "in.csv")];
    writeFileSync(file, text, "latin1");
    output("create", folder, "--schema", schema);
    const { status, stderr } = lithify("write", folder, file, ...flags);
    assert.equal(status, 0, stderr);
    const values = (await collect((await openTable(fsStore(folder))).rows())).map((row) => row.v);
    assert.deepEqual(values, expected);
  });
}

test("spaces around unquoted text are kept or trimmed as the user says, and never guessed at", async () => {
  const read = async (text, options) => {
    const rows = await written(
      Object.assign(new Blob([text]), { name: "in.csv" }),
      options,
      "a STRING, n INT, b STRING",
    );
    return rows.map(({ a, n, b }) => [a, n, b]);
  };
  // As Python's csv module writes these rows.
  const exported = "a,n,b\r\ntea,1,x\r\n tea,2,y \r\n ,3,\t\\N\r\n";
  assert.deepEqual(await read(exported, { spaces: "keep" }), [
    ["tea", 1, "x"],
    [" tea", 2, "y "],
    [" ", 3, "\t\\N"],
  ]);
  assert.deepEqual(await read(exported, { spaces: "trim" }), [
    ["tea", 1, "x"],
    ["tea", 2, "y"],
    [null, 3, null],
  ]);
  await assert.rejects(read(exported, {}), {
    code: "invalid-input",
    file: "in.csv",
    message: /line 3.*\ba\b.*spaces/,
    hint: /--spaces keep/,
  });
  for (const padded of ["a, n, b\ntea ,1, x\n", "a,n,b\ntea, 1, x\n", 'a,n,b\n  \n "tea" ,1,x\n']) {
    assert.deepEqual(await read(padded, {}), [["tea", 1, "x"]], padded);
  }
  assert.deepEqual(await read('a,n,b\n  \ntea, 1 , " x"\n', { spaces: "keep" }), [["tea", 1, " x"]]);
});

test("CSV that read prints keeps any white space at the ends of a text", async () => {
  const [from, to, file] = ["from", "to", "out.csv"].map((name) => join(scratch(), name));
  const rows = [..." \t\v\x85\xa0\u2003\u3000"].flatMap((space) => [{ v: `${space}a` }, { v: `a${space}` }]);
  const table = await createTable(fsStore(from), { schema: "v STRING" });
  await table.commit(await table.write(rows));
  writeFileSync(file, output("read", from, "--format", "csv"));
  output("create", to, "--schema", "v STRING");
  output("write", to, file);
  assert.deepEqual(await collect((await openTable(fsStore(to))).rows()), rows);
});

test("table.write takes the same options, and refuses what is ambiguous without them", async () => {
  const file = Object.assign(new Blob(["day;n\n03/04/26;1,234\n"]), { name: "in.csv" });
  const schema = "day DATE, n DOUBLE";
  await assert.rejects(written(file, {}, schema), {
    code: "invalid-input",
    file: "in.csv",
    message: /line 2.*ambiguous/,
  });
  const options = { dateOrder: "dmy", decimal: "comma", earliestYear: 1900 };
  assert.deepEqual(await written(file, options, schema), [{ day: "1926-04-03", n: 1.234 }]);
  await assert.rejects(written(file, { dateOrder: "myd" }, schema), { code: "invalid-input", message: /myd/ });
});

test("damage at any byte of a Parquet file is harmless or is blamed on the file, and leaves nothing", async () => {
  const sound = bytesOf("duckdb.parquet");
  const store = memoryStore();
  const table = await createTable(store, { schema: SCHEMA });
  const countFiles = async () => (await store.list("bucket-0")).length;
  let refusals = 0;
  for (let at = 4; at < sound.length; at += 1) {
    const bytes = Uint8Array.from(sound);
    bytes[at] ^= [0x01, 0x40, 0xff][at % 3];
    const before = await countFiles();
    await table.write(Object.assign(new Blob([bytes]), { name: "in.parquet" })).catch(async (error) => {
      assert.match(`${error.code} ${error.message}`, /^(invalid-input|unsupported) in\.parquet: /, `at ${at}`);
      assert.equal(await countFiles(), before);
      refusals++;
    });
  }
  assert.ok(refusals > 100, `only ${refusals} were refused`);
  assert.deepEqual(await written(sound), ROWS);
});
