// After each of the owner's changes, on each kind of table, Java reads the expected rows, and writes, compacts and expires.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { openTable, restCatalog } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startCatalogs, TOKEN } from "../rest-catalog/server.js";
import { KINDS } from "../support/kinds.js";
import { startOracle } from "../support/oracle.js";
import { sorted } from "../support/rows.js";
import { collect } from "../support/tables.js";

const [catalogs, java] = [startCatalogs(), startOracle()];
after(() => [catalogs.stop(), java.stop()]);

const SCHEMA = { p: "INT NOT NULL", id: "INT NOT NULL", name: "STRING", n: "INT" };
const row = (id, changes) => ({ p: id % 2, id, name: `row ${id}`, n: id, ...changes });
const range = (from, to) => Array.from({ length: to - from }, (_, at) => row(from + at));
const write = (rows) => ({ op: "write", rows });
const scenarioOf = (kind) => ({ schema: SCHEMA, ...kind, steps: [write(range(0, 10)), write(range(10, 16))] });

async function playOn(table, folder, { options, primaryKeys }) {
  // Only Flink and Spark place postponed rows.
  const isPostponed = options.bucket === "-2";
  const compact = () => (isPostponed ? table.compact() : java.text("compact", folder));
  let [expected, nextId] = [range(0, 16), 100];
  const assertRead = async (step) => assert.deepEqual(sorted(await java.lines("read", folder)), sorted(expected), step);
  const carryOn = async (step) => {
    await assertRead(step);
    const added = { ...expected[0], p: nextId % 2, id: nextId++ };
    await java.play(folder, write([added]));
    expected.push(added);
    await compact();
    // One snapshot at a time, as a committer does.
    const { snapshots } = await table.history();
    for (let retain = snapshots.filter((one) => !one.hasExpired).length - 1; retain > 0; retain--)
      await java.text("expire", folder, "--retain", retain);
    await assertRead(`Java after ${step}`);
    assert.deepEqual((await table.validate({ deep: true })).findings, [], step);
  };
  const rowIds = async () =>
    options["row-tracking.enabled"] &&
    sorted((await java.lines("read", folder, "--system", "row_tracking")).map(({ id, _ROW_ID }) => [id, _ROW_ID]));
  await compact();

  const moved = primaryKeys?.length === 1 ? [row(0, { p: 1 })] : [];
  await table.commit(await table.write([...moved, ...range(16, 20)]));
  expected = [...moved, ...expected.slice(moved.length), ...range(16, 20)];
  await compact();
  await carryOn("write");

  await table.delete("id IN (3, 4) OR n BETWEEN 16 AND 17");
  expected = expected.filter(({ id }) => ![3, 4, 16, 17].includes(id));
  const [{ snapshot }, ids] = [await table.info(), await rowIds()];
  await assertRead("delete");
  await table.delete("id < 9");
  await compact();
  await table.rollback({ snapshot });
  assert.deepEqual(await rowIds(), ids);
  await carryOn("rollback");

  await table.delete("n = 5");
  expected = expected.filter(({ n }) => n !== 5);
  await carryOn("delete");

  const replacing = [row(2, { n: -1 }), row(50)];
  await table.overwrite(replacing);
  expected = [...expected.filter(({ p }) => p === 1), ...replacing];
  await carryOn("overwrite");

  await table.erase("id = 7");
  expected = expected.filter(({ id }) => id !== 7);
  await carryOn("erase");

  if (options.bucket === "2" || isPostponed) {
    await table.rescale({ buckets: 3 });
    await carryOn("rescale");
  }

  await table.alter({ add: ["note STRING"], rename: { name: "title" } });
  expected = expected.map(({ p, id, name, n }) => ({ p, id, title: name, n, note: null }));
  await carryOn("alter");
  assert.deepEqual(sorted(await collect(table.rows())), sorted(expected));
}

for (const [name, kind] of Object.entries(KINDS)) {
  test(name, async () => {
    const folder = await java.build(scenarioOf(kind));
    await playOn(await openTable(fsStore(folder)), folder, kind);
  });
}

test("a stream hears a delete, skips a rollback, and carries on", async () => {
  const folder = await java.build(scenarioOf(KINDS["input changelog"]));
  const table = await openTable(fsStore(folder));
  await table.delete("id = 3");
  await table.rollback({ snapshot: 1 });
  await java.play(folder, write([row(30)]));
  assert.deepEqual(await java.lines("stream", folder, 3), [
    { _kind: "-D", ...row(3) },
    { _kind: "+I", ...row(30) },
  ]);
});

test("behind Paimon's REST server", async () => {
  const server = await catalogs.serve();
  await java.text("use-catalog", server.uri, TOKEN);
  const storeAt = ({ address }) => fsStore(address.replace(/^file:/, ""));
  const catalog = restCatalog({ uri: server.uri, options: { warehouse: "wh", token: TOKEN }, storeAt });
  const folder = await java.build(scenarioOf(KINDS["deletion vectors"]), join(server.warehouse, "shop.db/t"));
  await playOn(await openTable(catalog.at("shop.t")), folder, KINDS["deletion vectors"]);
});
