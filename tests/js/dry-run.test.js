// `--dry-run` changes nothing, and exits as the real run then does.

import assert from "node:assert/strict";
import { readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { command, serve, staticFiles } from "../support/servers.js";
import { filesOf, fixture, newest, output, scratch } from "../support/tables.js";

const setOption = (key, value) => (table) => {
  const path = join(table, newest(filesOf(table), "schema").path);
  const schema = JSON.parse(readFileSync(path));
  writeFileSync(path, JSON.stringify({ ...schema, options: { ...schema.options, [key]: value } }));
};
const eachFile = (pattern, damage) => (table) => {
  for (const path of filesOf(table).keys()) if (pattern.test(path)) damage(join(table, path));
};
const zero = (path) => writeFileSync(path, Buffer.alloc(statSync(path).size));

function stalePlan(table) {
  const plan = join(scratch(), "plan.json");
  writeFileSync(plan, output("plan", table, "--json"));
  output("compact", table);
  return ["--plan", plan];
}

/** The command, its status, what is done to the table first (which may give more flags), and the table. */
const CASES = [
  [["compact"], 0, () => {}, "features/data-evolution"],
  [["compact"], 3, setOption("commit.callbacks", "a.Class")],
  [["compact"], 1, eachFile(/\.parquet$/, rmSync)],
  [["compact"], 1, eachFile(/\.parquet$/, (path) => truncateSync(path, 20))],
  [["compact"], 1, eachFile(/\.parquet$/, zero)],
  [["compact"], 1, eachFile(/^index\//, zero), "features/deletion-vectors"],
  [["compact"], 4, stalePlan],
  [["compact", "--jobs", "0"], 2, () => {}],
  [["expire", "--retain", "1"], 1, eachFile(/\.parquet$/, rmSync)],
  [["expire", "--retain", "1"], 3, setOption("metadata.iceberg.storage", "hive-catalog")],
  [["clean"], 1, eachFile(/^manifest\//, rmSync)],
];

for (const [index, [[name, ...flags], status, prepare, table = "basic/deletes"]] of CASES.entries()) {
  test(`${name} exits with ${status} either way (case ${index})`, async () => {
    const folder = fixture(table).copy();
    const words = [name, folder, ...flags, ...(prepare(folder) ?? [])];
    const before = filesOf(folder);
    const dry = await command([...words, "--dry-run"]);
    assert.deepEqual(filesOf(folder), before);
    assert.deepEqual([dry.status, (await command(words)).status], [status, status], dry.stderr);
  });
}

test("a table on a web server is refused either way", async (t) => {
  const url = `${await serve(t, staticFiles(filesOf(fixture("basic/deletes").table)))}/table`;
  for (const name of ["compact", "expire", "clean"]) {
    assert.equal((await command([name, url, "--dry-run"])).status, 3, name);
  }
});
