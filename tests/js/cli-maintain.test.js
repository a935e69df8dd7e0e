// `lithify status` and `lithify maintain`: their lines, their exit status, and running for good.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { CLI, filesOf, fixture, lithify, output, scratch } from "../support/tables.js";

function warehouseOf(tables) {
  const root = scratch();
  for (const [path, name] of Object.entries(tables)) cpSync(fixture(name).table, join(root, path), { recursive: true });
  return root;
}

function refuse(table) {
  const schema = JSON.parse(readFileSync(join(table, "schema/schema-0")));
  schema.options["commit.callbacks"] = "x";
  writeFileSync(join(table, "schema/schema-0"), JSON.stringify(schema));
}

test("--fail-on sets the exit status from a health on", () => {
  const root = warehouseOf({
    "shop.db/orders": "basic/deletes",
    "shop.db/odd": "basic/deletes",
    "shop.db/lost": "basic/deletes",
  });
  refuse(join(root, "shop.db/odd"));
  rmSync(join(root, "shop.db/lost/manifest"), { recursive: true });
  const statuses = (where) =>
    [[], ...["needs-maintenance", "unsupported", "damaged"].map((health) => ["--fail-on", health])].map(
      (flag) => lithify("status", join(root, where), ...flag).status,
    );
  assert.deepEqual(["shop.db/orders", "shop.db/odd", "shop.db"].map(statuses), [
    [0, 1, 0, 0],
    [0, 1, 1, 0],
    [0, 1, 1, 1],
  ]);
  const text = output("status", root);
  assert.match(text, /shop.orders +needs-maintenance +8 +8 .*\n {4}Due: compact 21.2 KiB.\n/);
  assert.match(text, /3 tables: 1 needs-maintenance, 1 unsupported, 1 damaged.\n$/);
  assert.equal(lithify("status", root, "--fail-on", "sick").status, 2);
});

test("maintain prints a line for each table, and exits as its worst failure", () => {
  const root = warehouseOf({
    "a.db/good": "basic/deletes",
    "a.db/odd": "basic/deletes",
    "b.db/lo\x1bst": "basic/deletes",
  });
  refuse(join(root, "a.db/odd"));
  rmSync(join(root, "b.db/lo\x1bst/manifest"), { recursive: true });
  const before = filesOf(root);
  assert.equal(lithify("maintain", root, "--dry-run").status, 1);
  assert.deepEqual(filesOf(root), before);
  const { status, stdout } = lithify("maintain", root);
  assert.equal(status, 1);
  assert.deepEqual(stdout.match(/^\S+: .*/gm).sort(), [
    "a.good: done (8 files compacted into 1)",
    "a.odd: failed",
    "b.lo\\u001bst: failed",
  ]);
  assert.match(stdout, /3 tables in .* s: 1 done, 2 failed.\n$/);
  assert.equal(lithify("maintain", root, "--exclude", "b.*").status, 3);
  const { tables } = JSON.parse(output("maintain", root, "--include", "*.good", "--json"));
  assert.deepEqual(
    tables.map(({ name, outcome }) => [name, outcome]),
    [["a.good", "nothing-to-do"]],
  );
});

test("a mistake in the words is an error of usage", () => {
  const root = warehouseOf({ "a.db/t": "basic/deletes" });
  for (const [words, expected] of [
    [[], /needs WHERE or --catalog/],
    [[join(root, "typo")], /typo: there is no table here/],
    [[join(root, "typo"), "--every", "1s"], /typo: there is no table here/],
    [[root, "--metrics-port", 0], /--metrics-port needs --every/],
    [[root, "--every", "0s"], /--every takes/],
    [[root, "--catalog-option", "a=b"], /needs --catalog/],
    [[root, "--max-requests", 0], /must be above 0/],
  ]) {
    const { status, stderr } = lithify("maintain", ...words);
    assert.deepEqual([status, expected.test(stderr)], [2, true], stderr);
  }
  assert.ok(!existsSync(join(root, "typo")));
});

test("--every takes up new tables, serves metrics, and ends with 0 on SIGTERM", async (t) => {
  const root = warehouseOf({ "a.db/first": "basic/deletes" });
  const child = spawn(process.execPath, [CLI, "maintain", root, "--every", "50ms", "--metrics-port", "0"]);
  t.after(() => child.kill("SIGKILL"));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const until = async (pattern) => {
    for (let line; !pattern.test(line?.value); assert.ok(!line.done)) line = await lines.next();
  };
  const [url] = /http:\/\/127.0.0.1:\d+\/metrics/.exec(String(await once(child.stderr, "data")));
  await until(/^a.first: nothing to do/);
  const staged = warehouseOf({ 'b.db/se"cond': "basic/deletes" });
  renameSync(join(staged, "b.db"), join(root, "b.db"));
  await until(/^b.se"cond: done/);
  await until(/2 nothing to do/);
  const metrics = await (await fetch(url)).text();
  assert.match(metrics, /^# TYPE lithify_files_compacted_total counter\nlithify_files_compacted_total 16$/m);
  assert.match(metrics, /^lithify_table_failed\{table="b.se\\"cond"\} 0$/m);
  assert.equal((await fetch(url.replace("metrics", "other"))).status, 404);
  child.kill("SIGTERM");
  assert.deepEqual(await once(child, "exit"), [0, null]);
});
