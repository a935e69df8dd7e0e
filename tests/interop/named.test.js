// Java uses the tags and branches that lithify makes, and carries on after lithify has deleted some.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { createTable, openTable, restCatalog } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startCatalogs, TOKEN } from "../rest-catalog/server.js";
import { startOracle } from "../support/oracle.js";
import { sorted } from "../support/rows.js";
import { scratch } from "../support/tables.js";
import { KEYED } from "../support/warehouses.js";

const [catalogs, java] = [startCatalogs(), startOracle()];
after(() => [catalogs.stop(), java.stop()]);

async function playOn(place, folder) {
  const table = await createTable(place, { ...KEYED, options: { "deletion-vectors.enabled": true } });
  const write = (n, more) => java.play(folder, { op: "write", rows: [0, n].map((id) => ({ id, n })), ...more });
  const read = async (...flags) => sorted(await java.lines("read", folder, ...flags));
  const names = async (system, column) =>
    (await java.lines("read", folder, "--system", system)).map((row) => row[column]).sort();
  await table.createBranch("blank", { empty: true });
  await write(1);
  const first = await read();
  await table.createTag("first");
  await table.createBranch("past", { tag: "first" });
  await table.createTag("brief", { retainMillis: 1 });
  await table.createTag("long", { retainMillis: 86_400_000 });
  await write(2);
  const second = await read();
  await table.createBranch("dev");
  assert.deepEqual(await names("branches", "branch_name"), ["blank", "dev", "past"]);

  await write(3);
  await java.text("compact", folder);
  await java.text("expire", folder, "--retain", 1);
  await java.play(folder, { op: "keep-tags" });
  const fork = (await table.tags()).at(-1).name;
  assert.deepEqual(await names("tags", "tag_name"), [fork, "first", "long"]);
  assert.deepEqual([await read("--tag", "first"), await read("--branch", "past")], [first, first]);
  assert.deepEqual([await read("--branch", "dev"), await read("--branch", "blank")], [second, []]);
  await write(4, { branch: "dev" });
  await write(5, { branch: "blank" });
  assert.equal((await read("--branch", "dev")).length, 4);

  const rows = await read();
  for (const name of ["dev", "blank"]) assert.ok((await table.deleteBranch(name)).bytes > 0);
  for (const name of ["first", "long"]) await table.deleteTag(name);
  assert.ok(!existsSync(join(folder, "branch/branch-dev")));
  assert.deepEqual([await names("branches", "branch_name"), await names("tags", "tag_name")], [["past"], []]);
  assert.deepEqual([await read(), await read("--branch", "past")], [rows, first]);
  await table.deleteBranch("past");

  await java.play(folder, { op: "tag", name: "again" });
  await java.play(folder, { op: "branch", name: "dev", tag: "again" });
  await write(6);
  await java.text("compact", folder);
  await java.text("expire", folder, "--retain", 1);
  assert.deepEqual([(await read()).length, await read("--branch", "dev")], [5, rows]);
  assert.equal((await (await openTable(place)).validate({ deep: true })).ok, true);
  await table.createTag("newest");
  await write(7);
  return table;
}

test("in a folder", async () => {
  const folder = join(scratch(), "table");
  const table = await playOn(fsStore(folder), folder);
  await table.createBranch("older", { tag: "newest" });
  assert.deepEqual(
    await java.lines("read", folder, "--branch", "older"),
    await java.lines("read", folder, "--tag", "newest"),
  );
});

test("behind Paimon's REST server, which makes and drops the branches", async () => {
  const server = await catalogs.serve();
  await java.text("use-catalog", server.uri, TOKEN);
  const storeAt = ({ address }) => fsStore(address.replace(/^file:/, ""));
  const catalog = restCatalog({ uri: server.uri, options: { warehouse: "wh", token: TOKEN }, storeAt });
  const table = await playOn(catalog.at("shop.t"), join(server.warehouse, "shop.db/t"));
  // This server would show such a branch the newest rows of main.
  await assert.rejects(table.createBranch("older", { tag: "newest" }), { message: /at another snapshot/ });
  assert.deepEqual((await table.info()).branches, ["dev"]);
});
