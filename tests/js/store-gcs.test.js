// Google Cloud Storage, against a mock of its XML API that checks each signature.

import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { createTable, openTable } from "lithify";
import { checkStore } from "lithify/stores/contract";
import { gcsStore } from "lithify/stores/gcs";
import { HMAC_KEY, startGcs } from "../support/gcs-server.js";
import { example } from "../support/manual.js";
import { assertSameRows } from "../support/rows.js";
import { command, node } from "../support/servers.js";
import { collect, filesOf, fixture, newest, ROOT } from "../support/tables.js";

const javaTable = () => filesOf(fixture("basic/deletes").table);
const idsOf = async (table) => (await collect(table.rows())).map(({ id }) => id).sort();

test("the contract holds with an HMAC key, and with a token", async (t) => {
  const files = new Map();
  const { url, endpoint, env, tokens } = await startGcs(t, files);
  tokens.add("ya29.good");
  assert.ok((await checkStore(gcsStore(url, { env }))).includes("an upload appears when complete"));
  await checkStore(gcsStore(url, { endpoint, credentials: { accessToken: "ya29.good" } }), { listedFiles: 3 });
  assert.equal(files.size, 0);
});

test("the mock refuses a request that was changed after signing, and mixed headers", async (t) => {
  const { url, env } = await startGcs(t, new Map());
  const withHeaders = (more) => (url, init) => fetch(url, { ...init, headers: { ...init.headers, ...more } });
  for (const [changing, expected] of [
    [(url, init) => fetch(`${url}x`, init), /SignatureDoesNotMatch/],
    [(url, init) => fetch(url, { ...init, body: Uint8Array.of(2) }), /BadDigest/],
    [withHeaders({ "x-goog-if-generation-match": "0" }), /MalformedSecurityHeader/],
    [withHeaders({ "x-amz-date": "20200101T000000Z" }), /ExcessHeaderValues/],
  ]) {
    await assert.rejects(gcsStore(url, { env, fetch: changing }).put("file", Uint8Array.of(1)), expected);
  }
});

test("the command line compacts, expires and cleans a table of Java's", async (t) => {
  const files = javaTable().set("bucket-0/data-orphan.parquet", Buffer.from("x"));
  const before = newest(files, "snapshot").id;
  const { url, env } = await startGcs(t, files);
  for (const words of [["compact", "--verify"], ["expire", "--retain", "1"], ["clean"], ["validate", "--deep"]]) {
    const { status, stderr } = await command([words[0], url, ...words.slice(1)], env);
    assert.equal(status, 0, stderr);
  }
  const snapshots = [...files.keys()].filter((path) => path.startsWith("snapshot/snapshot-"));
  assert.deepEqual(
    [snapshots, files.has("bucket-0/data-orphan.parquet")],
    [[`snapshot/snapshot-${before + 1}`], false],
  );
  const { stdout } = await command(["read", url, "--format", "jsonl"], env);
  assertSameRows(newest(files, "schema"), stdout, fixture("basic/deletes").expectedCompacted);
});

test("racing writers lose no row", async (t) => {
  const { url, env } = await startGcs(t, new Map());
  await createTable(gcsStore(url, { env }), { schema: "id INT" });
  const ids = [1, 2, 3, 4];
  const tables = await Promise.all(ids.map(() => openTable(gcsStore(url, { env }))));
  const messages = await Promise.all(tables.map((table, index) => table.write([{ id: ids[index] }])));
  await Promise.all(tables.map((table, index) => table.commit(messages[index])));
  assert.deepEqual(await idsOf(tables[0]), ids);
});

test("a commit whose reply is lost is made once", async (t) => {
  const { url, env } = await startGcs(t, new Map());
  let puts = 0;
  const losing = async (url, init) => {
    const response = await fetch(url, init);
    if (init.method === "PUT" && url.endsWith("snapshot-1") && puts++ === 0) throw new Error("cut");
    return response;
  };
  const table = await createTable(gcsStore(url, { env, fetch: losing }), { schema: "id INT" });
  assert.equal((await table.commit(await table.write([{ id: 7 }]))).snapshot, 1);
  assert.deepEqual([puts, await idsOf(table)], [2, [7]]);
});

test("a server that ignores the condition can be read, but is refused before any file is written", async (t) => {
  const files = javaTable();
  const { url, env, requests } = await startGcs(t, files, { ignoresConditions: true });
  assert.equal((await command(["plan", url], env)).status, 0);
  assert.deepEqual(
    requests.filter(({ method }) => method === "PUT"),
    [],
  );
  const { status, stderr } = await command(["compact", url], env);
  assert.equal(status, 3, stderr);
  assert.match(stderr, /ignores x-goog-if-generation-match/);
  assert.deepEqual(files, javaTable());
});

test("a token is renewed once when it is turned down, and before it expires", async (t) => {
  const { url, endpoint, tokens } = await startGcs(t, new Map([["file", Buffer.from("abc")]]));
  const given = [{ accessToken: "revoked" }, { accessToken: "brief", expiration: new Date() }, { accessToken: "long" }];
  tokens.add("brief").add("long");
  const store = gcsStore(url, { endpoint, credentials: async () => given.shift() });
  assert.deepEqual([await store.size("file"), given.length], [3, 1]);
  assert.deepEqual([await store.size("file"), await store.size("file"), given.length], [3, 3, 0]);
});

test("the command line takes a token, or reads a public bucket", async (t) => {
  const { url, endpoint, tokens, requests } = await startGcs(t, javaTable(), { isPublic: true });
  tokens.add("ya29.good");
  for (const [env, expected] of [
    [{ GOOGLE_OAUTH_ACCESS_TOKEN: "ya29.good\n" }, "Bearer ya29.good"],
    [{ GS_SKIP_SIGNATURE: "true" }, undefined],
  ]) {
    const { status, stderr } = await command(["info", url], { GS_ENDPOINT: endpoint, ...env });
    assert.equal(status, 0, stderr);
    assert.deepEqual(new Set(requests.splice(0).map(({ headers }) => headers.authorization)), new Set([expected]));
  }
});

test("without whole credentials of Google's nothing is sent", async (t) => {
  const { url, endpoint, requests } = await startGcs(t, javaTable());
  for (const [table, env] of [
    [url, { AWS_ACCESS_KEY_ID: "id", AWS_SECRET_ACCESS_KEY: "hush" }],
    [url, { GS_SECRET_ACCESS_KEY: "hush", GOOGLE_OAUTH_ACCESS_TOKEN: "hush" }],
    [url, { GOOGLE_OAUTH_ACCESS_TOKEN: "hush\nhush" }],
    ["gs://id:hush@bucket/table", { GOOGLE_OAUTH_ACCESS_TOKEN: "token" }],
  ]) {
    const { status, stderr } = await command(["info", table], { GS_ENDPOINT: endpoint, ...env });
    assert.equal(status, 2, stderr);
    assert.doesNotMatch(stderr, /hush/);
  }
  assert.deepEqual(requests, []);
});

test("errors say what to do, and quote no credential", async (t) => {
  const { url, endpoint } = await startGcs(t, new Map());
  for (const [table, credentials, expected] of [
    [url, { accessToken: "ya29.hush" }, /401 AuthenticationRequired \(Bearer …\): the access token is wrong/],
    [url, { ...HMAC_KEY, accessKeyId: "hush" }, /check the access key/],
    [url, { ...HMAC_KEY, secretAccessKey: "hush" }, /check the secret key/],
    [url, () => "hush", /need an accessToken/],
    [url, "anonymous", /Storage Object Viewer/],
    ["gs://other/table", HMAC_KEY, /no such bucket/],
  ]) {
    const error = await gcsStore(table, { endpoint, credentials })
      .get("file")
      .catch((thrown) => thrown);
    assert.match(error.message, expected);
    assert.doesNotMatch(inspect(error), /hush/);
  }
});

test("Google's server is the default", async () => {
  const asked = [];
  const noting = async (url) => asked.push(url) && new Response("", { status: 404 });
  await gcsStore("gs://a.b/c d", { env: {}, credentials: HMAC_KEY, fetch: noting }).get("k=e");
  assert.deepEqual(asked, ["https://storage.googleapis.com/a.b/c%20d/k%3De"]);
});

test("the manual's example runs", async (t) => {
  const files = javaTable();
  const before = newest(files, "snapshot").id;
  const { url, endpoint, tokens } = await startGcs(t, files);
  tokens.add("ya29.good");
  const code = `const newToken = async () => "ya29.good";\n${example("stores.md", "gcsStore(").replace(/gs:[^"]*/, url)}`;
  const { status, stderr } = await node(["--input-type=module", "-e", code], { GS_ENDPOINT: endpoint }, ROOT);
  assert.deepEqual([status, newest(files, "snapshot").id], [0, before + 1], stderr);
});
