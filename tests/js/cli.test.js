import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { tableFromIPC } from "apache-arrow";
import { assertSameRows, parseLines } from "../support/rows.js";
import { CLI, filesOf, fixture, lithify, newest, output, scratch } from "../support/tables.js";

function assertFails(words, status, message) {
  const result = lithify(...words);
  assert.equal(result.status, status, result.stderr);
  assert.match(result.stderr, message);
}

test("read prints Java's rows as JSON Lines, with every digit", () => {
  for (const name of ["basic/all-plain-types", "basic/nested-types"]) {
    const { table, expected } = fixture(name);
    assertSameRows(newest(filesOf(table), "schema"), output("read", table, "--format", "jsonl"), expected);
  }
});

test("read prints one Arrow stream for all buckets", () => {
  const { table, expected } = fixture("basic/several-buckets");
  const { stdout } = spawnSync(process.execPath, [CLI, "read", table, "--format=arrow"]);
  assert.equal(tableFromIPC(stdout).numRows, parseLines(expected).length);
});

test("read prints a table and CSV, also of no rows", () => {
  assert.equal(output("read", fixture("basic/empty").table, "--format", "csv"), "id,name,qty,price\n");
  assert.match(output("read", fixture("basic/empty").table), /^id +name +qty +price\n[─ ]+\n\(0 rows\)\n$/);
  const { table, expected } = fixture("basic/string-key");
  const lines = output("read", table).trimEnd().split("\n");
  assert.equal(lines.length, parseLines(expected).length + 3);
  assert.ok(lines.some((line) => line.startsWith('q"b\\n\\n')));
  const csv = output("read", table, "--format", "csv");
  assert.ok(csv.includes('\n"q""b\\n\n",') && csv.includes('\n"",') && csv.includes('\n" ",'));
});

test("names and values cannot drive a terminal or a spreadsheet", () => {
  const table = fixture("basic/empty").copy();
  const path = join(table, "schema/schema-0");
  writeFileSync(path, readFileSync(path, "utf8").replace('"name" : "name"', '"name" : "=cmd\\u001b[2J\\u009b"'));
  for (const words of [["info"], ["info", "--json"], ["read"]]) {
    assert.doesNotMatch(output(...words, table).replaceAll("\n", ""), /\p{Cc}/u);
  }
  assert.match(output("read", table, "--format", "csv"), /^id,'=cmd/);
});

test("plan and a dry run change nothing; compact runs the saved plan", () => {
  const { copy, facts } = fixture("basic/disjoint-ranges");
  const table = copy();
  const before = filesOf(table);
  const plan = join(scratch(), "plan.json");
  writeFileSync(plan, output("plan", table, "--json"));
  assert.match(output("compact", table, "--dry-run"), /1 task, strategy full[\s\S]*sorted runs to merge/);
  assert.equal(output("compact", table, "--dry-run", "--plan", plan), output("plan", table));
  assert.deepEqual(filesOf(table), before);
  const summary = output("compact", table, "--plan", plan, "--verify", "--memory", "8MiB");
  assert.match(
    summary,
    new RegExp(`Records +${facts.stored.totalRecordCount} +→ +${facts.compacted.totalRecordCount}`),
  );
  assert.match(summary, /Moved \d+ files? up.*Verified/);
  assert.equal(JSON.parse(output("info", table, "--json")).maxSortedRuns, 1);
  assert.match(output("compact", table), /^Nothing to do/);
  const after = filesOf(table);
  assertFails(["compact", table, "--plan", plan], 4, /another writer/);
  assert.deepEqual(filesOf(table), after);
});

test("a warehouse, a database, a typo and a folder inside a table each say what they are", () => {
  const warehouse = scratch();
  for (const name of ["shop.db/orders", "shop.db/users", "logs.db/clicks"]) {
    cpSync(fixture("basic/empty").table, join(warehouse, name), { recursive: true });
  }
  const info = (path) => ["info", join(warehouse, path)];
  assertFails(info(""), 2, /a warehouse, not a table; it holds logs.db\/clicks, shop.db\/orders, shop.db\/users/);
  assertFails(info("shop.db"), 2, /a database, not a table; it holds orders, users/);
  assertFails(info("shop.db/ordrs"), 2, /does not exist; the tables in .* are orders, users\nDid you mean .*orders\?/);
  assertFails(info("shop/users"), 2, /Did you mean .*shop.db\/users\?/);
  assertFails(info("shop.db/orders/schema"), 2, /inside a table\nDid you mean .*orders\?/);
  assertFails(["info", CLI], 2, /is a file/);
  assertFails(["info", scratch()], 2, /no table here/);
});

test("each kind of failure has its exit status", () => {
  const table = fixture("basic/deletes").copy();
  assertFails(["compcat", table], 2, /Did you mean compact/);
  assertFails(["compact"], 2, /needs TABLE/);
  assertFails(["compact", table, "--verfy"], 2, /Did you mean --verify/);
  assertFails(["compact", table, "--memory", "lots"], 2, /takes a size/);
  assertFails(["compact", table, "--plan", CLI], 2, /not JSON/);
  assertFails(["read", table, "--format", "xml"], 2, /no format "xml"/);
  assertFails(["compact", table, "--strategy", "fastest"], 3, /fastest/);
  assertFails(["compact", table, "--partition", "a=1"], 2, /has no partitions/);
  assertFails(["info", "abfs://key:secret@bucket/table"], 3, /^lithify: tables at abfs:\/\/ URLs are not supported\n$/);
  const manifest = [...filesOf(table).keys()].find((path) => /manifest-[0-9a-f]/.test(path));
  rmSync(join(table, manifest));
  assertFails(["compact", table], 1, new RegExp(manifest));
  mkdirSync(join(table, manifest));
  assertFails(["compact", table], 5, /EISDIR/);
  const { error } = JSON.parse(lithify("compact", table, "--json").stdout);
  assert.deepEqual([error.code, error.file], ["storage", manifest]);
});

test("every command has help", () => {
  const commands = [...output("--help").matchAll(/^ {2}(\w+) /gm)].map(([, name]) => name);
  assert.ok(commands.includes("compact"));
  for (const name of commands) assert.match(output(name, "--help"), new RegExp(`^Usage: lithify ${name}`));
});

test("the demo compacts a copy", () => {
  const kept = join(scratch(), "orders");
  assert.match(output("demo", "--keep", kept), /Files +24 +→ +2 /);
  assert.equal(JSON.parse(output("info", kept, "--json")).files, 2);
  assertFails(["demo", "--keep", kept], 2, /exists/);
  assert.equal(JSON.parse(output("demo", "--json")).before.files, 24);
});

test("the progress bar shows on a terminal and nowhere else", () => {
  const asTerminal = ["--import", "data:text/javascript,process.stderr.isTTY=true"];
  const stderrOf = (flags) =>
    `${spawnSync(process.execPath, [...flags, CLI, "demo"], { env: { ...process.env, TERM: "xterm" } }).stderr}`;
  assert.match(stderrOf(asTerminal), /Merging +[█░]{24} \d+%.*Verifying.*Committing/s);
  assert.equal(stderrOf([]), "");
});
