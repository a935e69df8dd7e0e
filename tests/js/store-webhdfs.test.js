// What the interop suite's cluster cannot show of WebHDFS: Kerberos, tokens, and servers that fail or are something else.

import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { webHdfsStore } from "lithify/stores/webhdfs";
import { settingsOf } from "../../dist/stores/webhdfs/settings.js";
import { command, serve } from "../support/servers.js";

const TOKEN = "hush-hush_hush";
const STATUS = JSON.stringify({ FileStatus: { type: "FILE", length: 3 } });
const remote = (exception, message) => JSON.stringify({ RemoteException: { exception, message } });
const hostOf = async (t, handle) => new URL(await serve(t, handle)).host;
const tableAt = async (t, handle) => `webhdfs://${await hostOf(t, handle)}/table`;

test("an address names one or more name nodes, and a literal path", () => {
  const { nameNodes, root } = settingsOf("webhdfs://one,two:50070,[::1]/a b/100%/", {});
  assert.deepEqual(nameNodes, ["http://one:9870", "http://two:50070", "http://[::1]:9870"]);
  assert.deepEqual(root, ["a b", "100%"]);
  assert.deepEqual(settingsOf("swebhdfs://one/t", {}).nameNodes, ["https://one:9871"]);
});

test("credentials in an address are refused without being quoted, and hdfs:// is explained", async (t) => {
  const requests = [];
  const host = await hostOf(t, (request, response) => requests.push(request) && response.end());
  for (const url of [`webhdfs://me:hush@${host}/t`, `webhdfs://${host}/t?delegation=hush`, "webhdfs:///hush"]) {
    const { status, stderr } = await command(["info", url]);
    assert.equal(status, 2, stderr);
    assert.doesNotMatch(stderr, /hush/);
  }
  const { status, stderr } = await command(["info", `hdfs://${host}/t`]);
  assert.deepEqual([status, requests], [3, []]);
  assert.match(stderr, /webhdfs:\/\/HOST:9870/);
});

test("Kerberos is refused by name", async (t) => {
  const url = await tableAt(t, (_, response) => response.writeHead(401, { "www-authenticate": "Negotiate" }).end());
  for (const name of ["info", "compact", "clean"]) {
    const { status, stderr } = await command([name, url]);
    assert.equal(status, 3, stderr);
    assert.match(stderr, /Kerberos.*WEBHDFS_DELEGATION_TOKEN/);
  }
});

test("a token is sent in place of the user", async (t) => {
  const queries = [];
  const url = await tableAt(t, (request, response) => queries.push(request.url.split("?")[1]) && response.end(STATUS));
  await webHdfsStore(url, { env: { HADOOP_USER_NAME: "me" } }).size("a");
  await webHdfsStore(url, { env: { HADOOP_USER_NAME: "me", WEBHDFS_DELEGATION_TOKEN: TOKEN } }).size("a");
  assert.deepEqual(queries, ["op=GETFILESTATUS&user.name=me", `op=GETFILESTATUS&delegation=${TOKEN}`]);
});

test("no error quotes a token", async (t) => {
  const cutting = await serve(t, (_, response) => response.destroy());
  for (const [handle, expected] of [
    [({ url }, response) => response.writeHead(403).end(remote("InvalidToken", `${TOKEN} in ${url}`)), /has expired/],
    [({ url }, response) => response.writeHead(500).end(`<html>${url}</html>`), /answered 500$/],
    [({ url }, response) => response.writeHead(307, { location: `http://[${url}` }).end(), /not one of WebHDFS/],
    [({ url }, response) => response.writeHead(307, { location: cutting + url }).end(), RegExp(new URL(cutting).host)],
    [() => {}, /timed out after 500 ms/],
  ]) {
    const store = webHdfsStore(await tableAt(t, handle), { delegationToken: TOKEN, retries: 0, timeoutMillis: 500 });
    for (const work of [() => store.get("a"), () => store.put("a", Uint8Array.of(1))]) {
      const error = await work().catch((thrown) => thrown);
      assert.match(error.message, expected);
      assert.doesNotMatch(inspect(error), /hush/);
    }
  }
});

test("another server's answers pass for neither a missing file nor a finished write", async (t) => {
  for (const status of [404, 200]) {
    const store = webHdfsStore(await tableAt(t, (_, response) => response.writeHead(status).end("<html></html>")));
    const works = [store.size("a"), store.list(""), store.delete("a"), store.put("a", Uint8Array.of(1))];
    if (status === 404) works.push(store.get("a"));
    await Promise.all(works.map((work) => assert.rejects(work, /HTTP port of a name node/)));
  }
});

test("a file that only a data node cannot find is not taken for missing", async (t) => {
  const dataNode = await serve(t, (_, response) => response.writeHead(404).end(remote("FileNotFoundException", "no")));
  const url = await tableAt(t, ({ url }, response) =>
    url.includes("OPEN") ? response.writeHead(307, { location: dataNode + url }).end() : response.end(STATUS),
  );
  await assert.rejects(webHdfsStore(url, { retries: 1 }).get("a"), /FileNotFoundException/);
});

test("a name node that does not answer is left, and one that is starting is waited for", async (t) => {
  let [cuts, refusals] = [0, 0];
  const dead = await hostOf(t, (_, response) => ++cuts && response.destroy());
  const starting = await hostOf(t, (_, response) =>
    refusals++ === 0 ? response.writeHead(403).end(remote("RetriableException", "starting")) : response.end(STATUS),
  );
  const store = webHdfsStore(`webhdfs://${dead},${starting}/table`);
  assert.deepEqual([await store.size("a"), await store.size("a"), cuts], [3, 3, 1]);
});
