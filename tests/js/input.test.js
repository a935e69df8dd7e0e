// `lithify write` on files as people save them.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertSameRows, parseLines } from "../support/rows.js";
import { CLI, copyOf, filesOf, fixture, lithify, newest, output, scratch } from "../support/tables.js";

const EMPTY = join(scratch(), "table");
output(
  "create",
  EMPTY,
  "--primary-key",
  "id",
  "--schema",
  "id BIGINT, full_name STRING, qty INT, price DOUBLE, day DATE, at TIMESTAMP(0), ok BOOLEAN",
);

const HEADER = "id,full_name,qty,price,day,at,ok";
const ROWS = [
  "9007199254740993,Zoë €,1200,1234.5,2026-03-24,2026-03-24T17:06:00,true",
  '2,"Smith; Al",,-0.25,2026-12-25,2026-12-25T00:30:00,false',
];
const CLEAN = `${[HEADER, ...ROWS].join("\n")}\n`;
const EXPECTED = `{"id":2,"full_name":"Smith; Al","qty":null,"price":-0.25,"day":"2026-12-25","at":"2026-12-25T00:30:00","ok":false}
{"id":9007199254740993,"full_name":"Zoë €","qty":1200,"price":1234.5,"day":"2026-03-24","at":"2026-03-24T17:06:00","ok":true}
`;

function write(content, name = "in.csv", ...flags) {
  const [table, file] = [copyOf(EMPTY), join(scratch(), name)];
  writeFileSync(file, content);
  return { table, file, ...lithify("write", table, file, ...flags) };
}

const WINDOWS_1252 = Buffer.from(CLEAN.replace("€", "\x80"), "latin1");
const SEMICOLONS = CLEAN.replaceAll(",", ";");
for (const [variant, content, ...rest] of [
  ["clean", CLEAN],
  ["a BOM and CRLF", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`],
  ["old Mac line ends", CLEAN.replaceAll("\n", "\r")],
  ["tabs", CLEAN.replaceAll(",", "\t")],
  ["spaces around cells", CLEAN.replaceAll(",", " , ")],
  ["a header in words", CLEAN.replace(HEADER, "ID , Full Name,QTY,Price,Day,At,OK")],
  ["empty rows and a title", `Orders, March\n\n${CLEAN.replace("true\n", "true\n\n,,,,,,\n  \n")}`],
  [
    "Excel's separator line and decimal commas",
    `sep=;\n${SEMICOLONS.replace("1234.5", "1.234,5").replace("0.25", "0,25")}`,
  ],
  ["thousands and other minus signs", CLEAN.replace("1200,1234.5", '"1,200","1,234.50"').replace("-0.25", "(0.25)")],
  [
    "other dates and booleans",
    CLEAN.replace("2026-03-24,2026-03-24T17:06:00,true", "24.03.2026,3/24/2026 5:06 PM,YES").replace(
      "2026-12-25,",
      '"Dec 25, 2026",',
    ),
  ],
  ["UTF-16", Buffer.from(`\ufeff${CLEAN}`, "utf16le")],
  ["UTF-16 big-endian", Buffer.from(`\ufeff${CLEAN}`, "utf16le").swap16()],
  ["UTF-16 by name", Buffer.from(CLEAN, "utf16le"), "in.csv", "--encoding", "utf-16le"],
  ["Windows-1252 by name", WINDOWS_1252, "in.csv", "--encoding", "windows-1252"],
  ["a BOM that outranks the named encoding", `\ufeff${CLEAN}`, "in.csv", "--encoding", "windows-1251"],
  ["one date order for each column", CLEAN.replace("2026-03-24,2026-03-24T17:06:00", "24/03/2026,03/24/2026 17:06")],
  ["JSON Lines", `\ufeff${EXPECTED.replaceAll("\n", "\r\n\r\n")}`, "in.jsonl"],
  ["a JSON array over many lines", `[\n${EXPECTED.trim().replace("\n", ",").replaceAll(',"', ',\n  "')}\n]`, "in.txt"],
  [
    "JSON with spelt-out values",
    EXPECTED.replace('"2026-03-24"', '"24 Mar 2026"').replace("1200", '"1 200"').replace("full_name", "Full Name"),
    "in.json",
  ],
]) {
  test(`${variant} gives the clean file's rows`, () => {
    const { table, status, stderr } = write(content, ...rest);
    assert.equal(status, 0, stderr);
    assert.equal(output("read", table, "--format", "jsonl"), EXPECTED);
  });
}

const withRow = (row) => `${HEADER}\n1,"two\r\nlines",1,1,,,\n\n${row}\n`;
for (const [content, message, name] of [
  [withRow("5,a,1,1,03/04/2026,,"), 'line 5: column "day": "03/04/2026" is ambiguous'],
  [withRow('5,a,1,"1,234",,,'), 'line 5: column "price": "1,234" is ambiguous'],
  [withRow("5,a,1.200,1,,,"), 'line 5: column "qty": "1.200" is ambiguous'],
  ["id;price\n1;1.234\n2;2,5\n", 'line 2: column "price": "1.234" is ambiguous'],
  [withRow(",a,1,1,,,"), 'line 5: column "id": it is in the primary key'],
  [withRow("5,a,2147483648,1,,,"), 'line 5: column "qty": "2147483648" does not fit INT'],
  [withRow("1.23457E+15,a,1,1,,,"), 'line 5: column "id": "1.23457E+15" does not fit'],
  [withRow("5,a,b,1,1,,,true"), "line 5: it has 8 cells"],
  [withRow('5,"a,1,1,,,'), "line 5: a quote is never closed"],
  ["Title\nid,colour\n1,red\n", 'line 2: column "colour": there is no such column'],
  ["1,2\n3,4\n", "line 1: found no header"],
  [`${ROWS[0]}\n${CLEAN}`, "line 1: this looks like a row of data"],
  [Buffer.concat([Buffer.from(CLEAN), Buffer.from("3,caf\xe9,,,,,\n", "latin1")]), "line 4: from here on, some bytes"],
  ['id,full_name\n1,"Al\n2,Bo\n3,"Cy"\n', "line 2: its quotes are misplaced"],
  ["id,day\n1,25/03/2026\n2,03/25/2026\n", 'line 3: column "day": "03/25/2026" has the month first, but "25/03/2026"'],
  ["id,day\n1,3/25/2026\n2,4.3.2026\n", 'line 3: column "day": "4.3.2026" has the day first'],
  ["id,at\n1,3-25-2026 1:00\n2,3-3-2026 1:00\n3,25-3-2026 1:00\n", 'line 4: column "at": "25-3-2026" has the day'],
  ['{"id":1,"day":"3/25/2026"}\n{"id":2,"day":"25/3/2026"}', 'line 2: column "day": "25/3/2026" has', "in.jsonl"],
  ["id;price\n1;1.5\n2;7\n3;2,5\n", 'line 4: column "price": "2,5" has a decimal comma, but "1.5" on line 2'],
  ["id;qty\n1;1.234.567\n2;1,234,567\n", 'line 3: column "qty": "1,234,567" has a decimal point'],
  ['{"id":1}\n\n{"id":2,"day":"03/04/2026"}\n', 'line 3: column "day": "03/04/2026" is ambiguous', "in.jsonl"],
  ['{"id":1}\n{"id":2,"colour":1}\n', 'line 2: column "colour": there is no such column', "in.jsonl"],
  ['{"id":1}\n{"id":2,"qty":3\n', "line 2: not valid JSON", "in.jsonl"],
  ['{"id":1,"ID":2}', 'line 1: column "ID" is given twice', "in.jsonl"],
  ["PAR1 but no more", "not a Parquet file", "in.parquet"],
  ["PK\x03\x04", "it is a spreadsheet", "in.xlsx"],
]) {
  test(`nothing is committed, and the message says ${message}`, () => {
    const { table, file, status, stderr } = write(content, name);
    assert.ok(status === 2 && stderr.startsWith(`lithify: ${file}: ${message}`), `${status} ${stderr}`);
    assert.deepEqual(filesOf(table), filesOf(EMPTY));
  });
}

test("bytes that are not UTF-8 are never guessed at, and the message names the flag", () => {
  const cutShort = Buffer.from("id,full_name\n1,€").subarray(0, -1);
  const unmarked = Buffer.from("id\n1\n", "utf16le");
  const utf32 = Buffer.from("fffe00006900000064000000", "hex");
  for (const content of [WINDOWS_1252, cutShort, unmarked, Buffer.from(unmarked).swap16(), utf32]) {
    const { table, status, stderr } = write(content);
    assert.ok(status === 2 && stderr.includes("--encoding"), `${status} ${stderr}`);
    assert.deepEqual(filesOf(table), filesOf(EMPTY));
  }
});

test("a column keeps its date order and its decimal mark from one file to the next", () => {
  for (const [column, ...values] of [
    ["day", "25/03/2026", "03/25/2026"],
    ["price", "1.234", "2,5"],
    ["price", "2,5", "1.234"],
  ]) {
    const [table, folder] = [copyOf(EMPTY), scratch()];
    const files = values.map((_, index) => join(folder, `${index}.csv`));
    for (const [index, file] of files.entries()) writeFileSync(file, `id;${column}\n${index};${values[index]}\n`);
    const { status, stderr } = lithify("write", table, ...files);
    assert.equal(status, 2, stderr);
    assert.match(stderr, new RegExp(`1.csv: line 2: column "${column}".* on line 2 of .*0.csv`));
    assert.deepEqual(filesOf(table), filesOf(EMPTY));
  }
});

test("quotes within text stay, and so do characters that a piece of the file cuts through", () => {
  const names = ['5" disk', 'Al "Big" Smith', '"two"\nlines', "€".repeat(300_000)];
  const { table, status, stderr } = write(
    `id,full_name\n1,${names[0]}\n2,${names[1]}\n3,"""two""\nlines"\n4,${names[3]}`,
  );
  assert.equal(status, 0, stderr);
  const read = parseLines(output("read", table, "--format", "jsonl")).map((row) => row.full_name);
  assert.deepEqual(read, names);
});

test("Parquet can come through a pipe", () => {
  const { table } = fixture("append/unaware");
  const [path, input] = [...filesOf(table)].find(([path]) => path.endsWith(".parquet"));
  const [piped, named] = [emptyTwinOf(table), emptyTwinOf(table)];
  assert.equal(spawnSync(process.execPath, [CLI, "write", piped, "-"], { input }).status, 0);
  output("write", named, join(table, path));
  assert.equal(output("read", piped), output("read", named));
});

test("flags settle what is ambiguous", () => {
  for (const [flags, day, price] of [
    [["--date-order", "dmy", "--decimal", "comma"], "2026-04-03", "1.234"],
    [["--date-order", "mdy", "--decimal", "point"], "2026-03-04", "1234.0"],
  ]) {
    const [row] = parseLines(
      output("read", write("id;day;price\n1;03/04/2026;1,234\n", "in.csv", ...flags).table, "--format", "jsonl"),
    );
    assert.deepEqual([row.day, row.price], [day, price]);
  }
});

test("several files and stdin make one snapshot, and _kind deletes", () => {
  const [table, first] = [copyOf(EMPTY), join(scratch(), "first.csv")];
  writeFileSync(first, CLEAN);
  const input = '{"_kind":"-D","id":2}\n';
  const { stdout } = spawnSync(process.execPath, [CLI, "write", table, first, "-", "--json"], { input });
  const { snapshot, rows, records } = JSON.parse(stdout);
  assert.deepEqual([snapshot, rows, records], [1, 3, 2]);
  assert.equal(output("read", table, "--format", "jsonl"), EXPECTED.slice(EXPECTED.indexOf("\n") + 1));
  assert.match(lithify("write", table, first, "missing.csv").stderr, /missing.csv: there is no such file/);
  assert.equal(newest(filesOf(table), "snapshot").id, 1);
});

function emptyTwinOf(table) {
  const twin = scratch();
  cpSync(join(table, "schema"), join(twin, "schema"), { recursive: true });
  return twin;
}

function assertRoundTrips(table, expected) {
  for (const format of ["jsonl", "csv", "arrow", "parquet"]) {
    const [twin, file] = [emptyTwinOf(table), join(scratch(), "rows")];
    writeFileSync(file, spawnSync(process.execPath, [CLI, "read", table, "--format", format]).stdout);
    output("write", twin, file);
    assertSameRows(newest(filesOf(table), "schema"), output("read", twin, "--format", "jsonl"), expected, {
      message: format,
    });
  }
}

for (const name of ["basic/all-plain-types", "basic/nested-types", "basic/string-key", "basic/partition-odd-strings"]) {
  test(`write takes back what read prints of ${name}`, () =>
    assertRoundTrips(fixture(name).table, fixture(name).expected));
}

test("write takes back text that looks like something else, and rows of nulls", () => {
  const texts = [
    null,
    "",
    " ",
    " a",
    "\\N",
    "NULL",
    "=1+1",
    "'=1",
    "''-x",
    "-5",
    "'-5",
    "'a",
    "@",
    "\tx",
    "a\r\nb",
    '""',
    "id",
    "\ufeffa",
    "\u00a0",
    "{",
    "a;b|c",
  ];
  for (const schema of ["id STRING", "id STRING, `= n` DECIMAL(6, 3)"]) {
    const [table, file] = [join(scratch(), "table"), join(scratch(), "rows.jsonl")];
    const second = (text) => (schema.includes(",") ? { "= n": text ? "-1.234" : null } : {});
    const lines = texts.map((text) => `${JSON.stringify({ id: text, ...second(text) })}\n`).join("");
    output("create", table, "--schema", schema);
    writeFileSync(file, lines);
    output("write", table, file);
    assert.doesNotMatch(output("read", table, "--format", "csv"), /^"?[=+@\t]/m);
    assertRoundTrips(table, lines);
  }
});

test("the Parquet files of an append table that Java wrote are rows to write", () => {
  const { table, expected } = fixture("append/unaware");
  const twin = emptyTwinOf(table);
  output(
    "write",
    twin,
    ...[...filesOf(table).keys()].filter((path) => path.endsWith(".parquet")).map((path) => join(table, path)),
  );
  assertSameRows(newest(filesOf(table), "schema"), output("read", twin, "--format", "jsonl"), expected);
});
