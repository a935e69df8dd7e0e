// REST catalogs, against a model that misbehaves on demand. tests/interop/rest-catalog.test.js has Paimon's own server.

import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { listTables, maintain, openTable, restCatalog, status } from "lithify";
import * as metadata from "lithify/plan";
import { s3OptionsOf } from "lithify/stores/s3";
import { startCatalog, TOKEN } from "../support/catalog-server.js";
import { startS3 } from "../support/s3-server.js";
import { command } from "../support/servers.js";
import { collect } from "../support/tables.js";
import { append, byName, clockOf, HOUR, KEYED, upserts, warehouse, watched, within } from "../support/warehouses.js";

const isCommit = ({ path }) => path.endsWith("/commit");
const BUSY = [503, {}, { "retry-after": "0" }];

/** A catalog with the table a.t. No client may write a snapshot's file, or need an atomic create. */
async function given(t, { options = {}, tableOptions = {}, ...setting } = {}) {
  const lake = warehouse();
  await lake.create("a.t", KEYED, tableOptions, ...upserts(6));
  const server = await startCatalog(t, lake.store, setting);
  const storeAt = ({ address, table }) =>
    watched(within(lake.store, address.replace("memory:/", "")), (method, path) => {
      const bypasses = method === "createIfAbsent" || (method === "put" && /^snapshot\/(snapshot-|LATEST)/.test(path));
      assert.ok(!bypasses || server.external.has(table), `${method} ${path}`);
    });
  const catalog = restCatalog({ uri: server.uri, options: { token: TOKEN, ...options }, storeAt });
  // The model writes no hint.
  await lake.at("a.t").delete("snapshot/LATEST");
  return { lake, server, catalog, storeAt, open: () => openTable(catalog.at("a.t")) };
}

test("listings are followed through their pages, and names stay names", async (t) => {
  const { lake, catalog } = await given(t);
  const odd = ["a.x+y z", "a.é%2F?#&", "a.with.dots", "b c.t", "d.t"];
  for (const name of odd) await lake.create(name, KEYED, {}, ...upserts(6));
  assert.deepEqual(await listTables(catalog), [...odd, "a.t"].sort());
  assert.deepEqual(await metadata.listTables(catalog.at("b c")), ["b c.t"]);
  assert.deepEqual(new Set(Object.values(byName(await maintain(catalog), "outcome"))), new Set(["done"]));
  assert.deepEqual(byName(await metadata.status(catalog.at("a.with.dots")), "health"), { "a.with.dots": "healthy" });
  for (const name of ["a", "a...", "a.t$snapshots"])
    await assert.rejects(openTable(catalog.at(name)), { code: "invalid-input" });
  await assert.rejects(openTable(catalog.at("a.none")), { code: "not-a-table" });
});

test("the server's configuration is merged as in Java, but cannot change the address or the token", async (t) => {
  const config = {
    defaults: { "header.a": "default", "header.b": "default", "header.c": "default" },
    overrides: {
      "header.c": "override",
      "header.d": null,
      token: "other",
      uri: "http://127.0.0.1:1",
      "header.Authorization": "other",
    },
  };
  const options = { warehouse: "w h", "header.b": "mine", "header.c": "mine", "header.d": "mine" };
  const { server, open } = await given(t, { config, options });
  await open();
  const { a, b, c, d, authorization } = server.exchanges.at(-1).headers;
  assert.deepEqual([a, b, c, d, authorization], ["default", "mine", "override", undefined, `Bearer ${TOKEN}`]);
  assert.equal(server.exchanges[0].query.get("warehouse"), "w h");
});

test("options that only the server shows count", async (t) => {
  const { server, catalog } = await given(t);
  server.options = { "lithify.compaction": "none" };
  assert.equal((await maintain(catalog)).tables[0].outcome, "nothing-to-do");
  server.options = { "lithify.compaction": "none", "snapshot.num-retained.min": "2", "snapshot.num-retained.max": "2" };
  assert.equal((await maintain(catalog)).tables[0].done.snapshotsExpired, 4);
});

test("a busy server and a broken connection are tried again, and a refusal is not", async (t) => {
  const { server, open } = await given(t);
  const troubles = [BUSY, "drop", [429, {}, { "retry-after": "0" }]];
  server.meddle = (_, answer) => troubles.pop() ?? answer();
  await open();
  server.meddle = () => [200, "<html>"];
  await assert.rejects(open(), { code: "storage", message: "the catalog's reply lacks JSON" });
  for (const [reply, expected, tries] of [
    [BUSY, /answered 503/, 6],
    [[500, { code: 403, message: "not you\n\tat Server.java" }], /does not permit this \(403\): not you$/, 1],
    [[307, {}, { location: `${server.uri}/elsewhere` }], /answered 307/, 1],
  ]) {
    [server.meddle, server.exchanges.length] = [() => reply, 0];
    await assert.rejects(open(), expected);
    assert.equal(server.exchanges.length, tries);
  }
});

for (const [trouble, meddling] of Object.entries({
  "its reply is lost": async (answer) => (await answer()) && "drop",
  "it is lost on the way": () => "drop",
  "a gateway fails after it": async (answer) => (await answer()) && [502, "Bad gateway"],
  "a proxy sends it twice": async (answer) => (await answer()) && answer(),
  "a lease turns it down": () => [200, { success: false }],
  "its reply is lost, and another commit follows": async (answer, other) =>
    (await answer()) && (await other()) && "drop",
  "it is lost, and another takes its number": async (_, other) => (await other()) && "drop",
})) {
  test(`a commit lands once although ${trouble}`, async (t) => {
    const { lake, server, open } = await given(t, {
      tableOptions: { "merge-engine": "aggregation", "fields.n.aggregate-function": "sum" },
    });
    const table = await open();
    let isFirst = true;
    server.meddle = (exchange, answer) => {
      if (!isCommit(exchange) || !isFirst) return answer();
      isFirst = false;
      return meddling(answer, () => append(table, [{ id: 1, n: 0 }]));
    };
    await append(table, [{ id: 0, n: 100 }]);
    assert.deepEqual((await lake.rows("a.t"))[0], { id: 0, n: 115 });
    assert.ok((await table.validate({ deep: true })).ok);
  });
}

test("while a commit's outcome is unknown its files stay, and a refused one leaves none", async (t) => {
  const { lake, server, open } = await given(t);
  const table = await open();
  await table.info();
  const before = new Map(lake.store.files);
  server.meddle = (exchange, answer) => (isCommit(exchange) ? [403, {}] : answer());
  await assert.rejects(table.compact(), /does not permit/);
  assert.deepEqual(lake.store.files, before);
  let late;
  server.meddle = (exchange, answer) => {
    if (isCommit(exchange)) late = answer;
    return isCommit(exchange) ? BUSY : answer();
  };
  await assert.rejects(table.compact(), { code: "storage", hint: /may or may not have been committed/ });
  assert.deepEqual(await late(), [200, { success: true }]);
  assert.deepEqual([(await table.info()).files, await collect(table.rows())], [1, upserts(6)[5]]);
});

test("a table that is dropped and made anew meanwhile gets no commit", async (t) => {
  const { lake, server, open } = await given(t);
  const onNotes = () => server.ids.set("a.t", "another");
  await assert.rejects((await open()).compact({ onNotes }), { code: "not-a-table" });
  assert.equal((await lake.names("a.t", "snapshot")).length, 6);
});

test("once seen through its catalog, a table is not changed by its path", async (t) => {
  const { lake, catalog, open } = await given(t);
  const bare = await openTable(lake.at("a.t"));
  const messages = await bare.write(upserts(1)[0]);
  const before = new Map(lake.store.files);
  await (await open()).compactDryRun();
  await maintain(catalog, { dryRun: true });
  assert.deepEqual(lake.store.files, before);

  await status(catalog);
  const marked = new Map(lake.store.files);
  const refusal = { code: "unsupported", file: "_lithify-catalog", hint: /Name it as a.t with --catalog http:/ };
  for (const change of ["compact", "compactDryRun", "execute", "expire", "clean"])
    await assert.rejects(bare[change](), refusal);
  await assert.rejects(bare.write(upserts(1)[0]), refusal);
  await assert.rejects(bare.commit(messages), refusal);
  assert.deepEqual([await collect(bare.rows()), (await bare.validate()).ok], [upserts(6)[5], true]);
  assert.deepEqual(lake.store.files, marked);
  assert.ok(!String(Buffer.from(marked.get("a.db/t/_lithify-catalog"))).includes(TOKEN));

  await maintain(catalog);
  await (await open()).clean({ olderThanMillis: 0 });
  assert.equal((await maintain(lake.store)).tables[0].error.file, "_lithify-catalog");
  assert.equal((await status(lake.store)).tables[0].health, "unsupported");
});

test("an external table is committed by its files, and is not marked", async (t) => {
  const { lake, server, catalog } = await given(t, { config: { overrides: { "data-token.enabled": "true" } } });
  server.external.add("a.t");
  assert.equal((await maintain(catalog)).tables[0].outcome, "done");
  assert.deepEqual(
    server.exchanges.filter(({ path }) => /\/(commit|snapshot|token)$/.test(path)),
    [],
  );
  await append(await openTable(lake.at("a.t")), upserts(1)[0]);
});

test("a catalog's other kinds of table are named, and left alone", async (t) => {
  const { server, catalog } = await given(t);
  server.options = { type: "format-table" };
  const [{ outcome, notes }] = (await maintain(catalog)).tables;
  assert.deepEqual([outcome, notes], ["nothing-to-do", ["Its option type says that it is not a Paimon table."]]);
  await assert.rejects(openTable(catalog.at("a.t")), { code: "unsupported" });
});

test("the snapshot before a compaction stays while the catalog may roll that back", async (t) => {
  const clock = clockOf(t);
  const { open } = await given(t);
  const table = await open();
  await table.compact();
  const { earliestSnapshot, notes } = await table.expire({ retain: 1 });
  assert.deepEqual(
    [earliestSnapshot, notes],
    [6, ["Snapshot 6 stays: the catalog may yet roll back the compaction after it."]],
  );
  clock.advance(HOUR + 1);
  assert.equal((await table.expire({ retain: 1 })).earliestSnapshot, 7);
});

test("no token reaches an error, a report or a log", async (t) => {
  const { server, catalog, storeAt } = await given(t);
  const wrong = "wr0ng-t0ken";
  for (const [options, expected] of [
    [
      { uri: server.uri, options: { token: wrong } },
      /does not accept the credentials \(401\): no access for Bearer \*\*\*/,
    ],
    [{ uri: server.uri, options: { token: `${wrong}\n` } }, /"authorization" would not be printable ASCII/],
    [{ uri: server.uri.replace("//", `//me:${wrong}@`) }, /must be an http/],
    [{ uri: `${server.uri}?token=${wrong}` }, /must be an http/],
    [{ uri: server.uri, options: { "token.provider": wrong } }, /only bear and dlf/],
    [
      { uri: server.uri, options: { "token.provider": "dlf", "dlf.token-loader": "ecs" } },
      /dlf.token-loader is not supported/,
    ],
  ]) {
    const error = await maintain(restCatalog({ ...options, storeAt })).catch((error) => error);
    assert.match(error.message, expected);
    assert.ok(!inspect(error).includes(wrong), inspect(error));
  }
  assert.ok(!inspect(catalog, { showHidden: true, depth: 9 }).includes(TOKEN));
  server.meddle = ({ path, headers }, answer) =>
    path.endsWith("/tables/t") ? [403, { message: headers.authorization }] : answer();
  const result = await maintain(catalog);
  assert.equal(result.tables[0].error.message, "the catalog does not permit this (403): Bearer ***");
});

test("vended credentials reach the store, and are renewed in mid-run", async (t) => {
  const lake = warehouse();
  await lake.create("a.t", KEYED, {}, ...upserts(6));
  const [s3, keys] = [await startS3(lake.store.files), []];
  t.after(s3.stop);
  const vend = () => {
    keys.push(`vended-${keys.length}`);
    const token = {
      "s3.access-key": keys.at(-1),
      "s3.secret-key": "vended-secret",
      "s3.session.token": "vended-session",
    };
    // The first only opens the table, and the second is about to end.
    return { token, expiresAtMillis: Date.now() + (keys.length <= 2 ? 30_000 : HOUR) };
  };
  const config = { defaults: { "data-token.enabled": "true", "s3.endpoint": s3.env.AWS_ENDPOINT_URL } };
  const server = await startCatalog(t, lake.store, { address: s3.url, config, vend });
  const env = { LITHIFY_CATALOG_TOKEN: TOKEN, AWS_ACCESS_KEY_ID: "own", AWS_SECRET_ACCESS_KEY: "own" };
  const { status, stdout, stderr } = await command(["compact", "a.t", "--catalog", server.uri, "--json"], env);
  assert.equal(status, 0, stderr);
  assert.doesNotMatch(stdout + stderr, /vended|t0ken/);
  assert.deepEqual([...s3.accessKeys], keys.slice(1));
  assert.ok(keys.length === 3 && server.exchanges.some(isCommit));
  assert.deepEqual(await lake.rows("a.t"), upserts(6)[5]);
});

test("a store's options are read in Paimon's, Hadoop's and pypaimon's spellings", async () => {
  const expected = { accessKeyId: "id", secretAccessKey: "key", sessionToken: "session", expiration: undefined };
  for (const [address, options] of [
    [
      "s3://b/t",
      { "s3.access-key": "id", "s3.secret-key": "key", "s3.session-token": "session", "s3.endpoint": "host" },
    ],
    [
      "s3a://b/t",
      {
        "fs.s3a.access.key": "id",
        "fs.s3a.secret.key": "key",
        "fs.s3a.session.token": "session",
        "fs.s3a.endpoint": "host",
      },
    ],
    [
      "oss://b/t",
      {
        "s3.access-key": "other",
        "fs.oss.accessKeyId": "id",
        "fs.oss.accessKeySecret": "key",
        "fs.oss.securityToken": "session",
        "fs.oss.endpoint": "host",
      },
    ],
  ]) {
    assert.deepEqual(s3OptionsOf({ address, options, expiresAtMillis: null }), {
      endpoint: "https://host",
      credentials: expected,
    });
  }
  const { credentials } = s3OptionsOf({ address: "s3://b/t", options: { akId: "id" }, expiresAtMillis: 1 });
  await assert.rejects(credentials(), /vends no access key/);
});
