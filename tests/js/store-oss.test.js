// Commits on Alibaba's OSS, against a mock of what its API reference says about PutObject.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTable, openTable } from "lithify";
import { s3Store } from "lithify/stores/s3";
import { assertSameRows } from "../support/rows.js";
import { startS3 } from "../support/s3-server.js";
import { command } from "../support/servers.js";
import { filesOf, fixture, newest } from "../support/tables.js";

const TABLE = "oss://bucket/table";

async function startOss(t, files, vendor = "oss") {
  const { env, stop } = await startS3(files, { vendor });
  t.after(stop);
  return { OSS_ENDPOINT: env.AWS_ENDPOINT_URL, OSS_ACCESS_KEY_ID: "id", OSS_ACCESS_KEY_SECRET: "key" };
}

async function idsOf(table) {
  const ids = [];
  for await (const { id } of table.rows()) ids.push(id);
  return ids.sort();
}

test("the command line compacts a table of Java's", async (t) => {
  const { table, expectedCompacted } = fixture("basic/deletes");
  const files = filesOf(table);
  const before = newest(files, "snapshot").id;
  const env = await startOss(t, files);
  const { status, stderr } = await command(["compact", TABLE], env);
  assert.equal(status, 0, stderr);
  assert.equal(newest(files, "snapshot").id, before + 1);
  const { stdout } = await command(["read", TABLE, "--format", "jsonl"], env);
  assertSameRows(newest(files, "schema"), stdout, expectedCompacted);
});

test("racing writers lose no row", async (t) => {
  const env = await startOss(t, new Map());
  await createTable(s3Store(TABLE, { env }), { schema: "id INT" });
  const ids = [1, 2, 3, 4];
  const tables = await Promise.all(ids.map(() => openTable(s3Store(TABLE, { env }))));
  const messages = await Promise.all(tables.map((table, index) => table.write([{ id: ids[index] }])));
  await Promise.all(tables.map((table, index) => table.commit(messages[index])));
  assert.deepEqual(await idsOf(tables[0]), ids);
});

test("a commit whose reply is lost is made once", async (t) => {
  const env = await startOss(t, new Map());
  let losses = 0;
  const losing = async (url, init) => {
    const response = await fetch(url, init);
    if (init.method === "PUT" && url.endsWith("snapshot-1") && losses++ === 0) throw new Error("cut");
    return response;
  };
  const table = await createTable(s3Store(TABLE, { env, fetch: losing }), { schema: "id INT" });
  assert.equal((await table.commit(await table.write([{ id: 7 }]))).snapshot, 1);
  assert.deepEqual([losses, await idsOf(table)], [2, [7]]);
});

test("a bucket with versioning is refused before any file is written", async (t) => {
  const files = filesOf(fixture("basic/deletes").table);
  const before = new Map(files);
  const { status, stderr } = await command(["compact", TABLE], await startOss(t, files, "ossWithVersioning"));
  assert.equal(status, 3, stderr);
  assert.match(stderr, /ignores x-oss-forbid-overwrite/);
  assert.deepEqual(files, before);
});
