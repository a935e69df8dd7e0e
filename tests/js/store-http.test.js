import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { gzipSync } from "node:zlib";
import { openTable } from "lithify";
import { checkStore } from "lithify/stores/contract";
import { httpStore } from "lithify/stores/http";
import { memoryStore } from "lithify/stores/memory";
import { assertSameRows } from "../support/rows.js";
import { command, serve, staticFiles } from "../support/servers.js";
import { collect, filesOf, fixture, newest } from "../support/tables.js";

const DIGITS = new Map([["digits", Buffer.from("0123456789")]]);
const text = (bytes) => Buffer.from(bytes).toString();

for (const ranges of [true, false]) {
  test(`the contract holds on a server ${ranges ? "with" : "without"} ranges`, async (t) => {
    const writer = memoryStore();
    const store = httpStore(`${await serve(t, staticFiles(writer.files, { ranges }))}/table/`);
    assert.ok((await checkStore(store, { writer })).includes("writes reject, as declared"));
  });
}

test("Java's rows are read without a listing or a hint, and writing is refused", async (t) => {
  const { table: folder, expected } = fixture("basic/partition-odd-strings");
  const files = filesOf(folder);
  files.delete("snapshot/LATEST");
  const table = await openTable(httpStore(`${await serve(t, staticFiles(files))}/table`));
  assertSameRows(newest(files, "schema"), await collect(table.rows()), expected);
  assert.ok((await table.plan()).tasks.length > 0);
  await assert.rejects(table.compact(), { code: "unsupported" });
});

test("the command line reads a URL, and never shows its password or signature", async (t) => {
  const { table, expected } = fixture("basic/deletes");
  const files = filesOf(table);
  const origin = await serve(t, (request, response) => {
    const isKnown = request.headers.authorization === `Basic ${btoa("me:hush@1")}` && request.url.endsWith("?sig=hush");
    return isKnown ? staticFiles(files)(request, response) : response.writeHead(401).end();
  });
  const url = (path, password = "hush%401") => `${origin.replace("//", `//me:${password}@`)}/${path}?sig=hush`;
  const read = await command(["read", url("table"), "--format", "jsonl"]);
  assertSameRows(newest(files, "schema"), read.stdout, expected);
  for (const [words, status, message] of [
    [["info", url("table")], 0, /\/table/],
    [["plan", url("table")], 0, /1 task/],
    [["compact", url("table"), "--dry-run"], 3, /writ/],
    [["compact", url("table")], 3, /writ/],
    [["create", url("new"), "--schema", "id INT"], 3, /writ/],
    [["info", url("other")], 2, /\/other: /],
    [["info", url("table", "hush2")], 5, /401/],
    [["info", "https://me:hush@"], 2, /not a valid/],
  ]) {
    const { stdout, stderr, ...result } = await command(words);
    assert.equal(result.status, status, stderr);
    assert.match(stdout + stderr, message);
    assert.doesNotMatch(stdout + stderr, /hush/);
  }
});

test("headers and signatures are made for each request", async (t) => {
  const seen = [];
  const origin = await serve(t, (request, response) => {
    seen.push(`${request.url} ${request.headers["x-token"]}`);
    return seen.length === 1 ? response.writeHead(503).end() : staticFiles(DIGITS)(request, response);
  });
  const headers = async () => ({ "X-Token": `t${seen.length}` });
  const store = httpStore(`${origin}/table`, { headers, signUrl: (url, method) => `${url}?for=${method}` });
  assert.equal(text(await store.get("digits")), "0123456789");
  assert.deepEqual(seen, ["/table/digits?for=GET t0", "/table/digits?for=GET t1"]);
});

const PASSING = {
  429: (response) => response.writeHead(429, { "retry-after": "0" }).end(),
  500: (response) => response.writeHead(500).end(),
  "a reset": (response) => response.destroy(),
  "a cut body": (response) => response.writeHead(206, { "content-length": 4 }).write("23", () => response.destroy()),
  "a short range": (response) => response.writeHead(206, { "content-range": "bytes 2-3/10" }).end("23"),
  "another range": (response) => response.writeHead(206, { "content-range": "bytes 0-3/10" }).end("0123"),
  "a stall": (response) => response.writeHead(206, { "content-length": 4 }).write("23"),
};

for (const [name, fail] of Object.entries(PASSING)) {
  test(`a request is repeated after ${name}`, async (t) => {
    let requests = 0;
    const origin = await serve(t, (request, response) =>
      requests++ < 2 ? fail(response) : staticFiles(DIGITS)(request, response),
    );
    const read = (retries) =>
      httpStore(`${origin}/table`, { retries, timeoutMillis: 700 }).get("digits", { offset: 2, length: 4 });
    await assert.rejects(read(0));
    assert.equal(text(await read(6)), "2345");
  });
}

test("retries wait as long as the server asks, and end; other failures are not repeated", async (t) => {
  const times = [];
  const origin = await serve(t, (request, response) => {
    times.push(performance.now());
    response.writeHead(Number(request.url.slice(1)), { "retry-after": "1" }).end();
  });
  await assert.rejects(httpStore(origin, { retries: 1 }).get("503"), /answered 503/);
  assert.ok(times[1] - times[0] > 900);
  await assert.rejects(httpStore(origin).get("401"), /answered 401/);
  await assert.rejects(httpStore(origin).get("403"), /s3:ListBucket.*forbiddenIsMissing/);
  assert.equal(await httpStore(origin, { forbiddenIsMissing: true }).get("403"), undefined);
  assert.equal(times.length, 5);
});

test("no more requests run at once than were allowed", async () => {
  let [running, most] = [0, 0];
  const fetch = async () => {
    most = Math.max(most, ++running);
    await new Promise((resolve) => setTimeout(resolve, 2));
    running--;
    return new Response("x");
  };
  const store = httpStore("http://127.0.0.1/table", { fetch, concurrency: 3 });
  await Promise.all(Array.from({ length: 20 }, () => store.get("file")));
  assert.equal(most, 3);
});

test("a size is right although the server compresses", async (t) => {
  const zipped = gzipSync("0123456789");
  const headers = { "content-encoding": "gzip", "content-length": zipped.length };
  const store = httpStore(await serve(t, (_, response) => response.writeHead(200, headers).end(zipped)));
  assert.equal(await store.size("digits"), 10);
  assert.equal(text(await store.get("digits", { offset: 8, length: 5 })), "89");
});

test("a file past the limit is not read to its end, whether or not the server tells its size", async (t) => {
  const told = await serve(t, (_, response) => response.writeHead(200, { "content-length": 3 * 2 ** 30 }).write("{"));
  await assert.rejects(httpStore(told).get("digits", undefined, 4), {
    code: "unsupported",
    message: /limit of 4 bytes/,
  });
  const endless = await serve(t, (_, response) => response.write("0123456789"));
  assert.equal(text(await httpStore(endless).get("digits", undefined, 4)), "01234");
});

test("a server that answers every path with a page holds no table", async (t) => {
  const page = (_, response) => response.writeHead(200, { "content-type": "text/html" }).end("<!doctype html>");
  await assert.rejects(openTable(httpStore(await serve(t, page))), { code: "storage", message: /sent a web page/ });
  const mislabelled = await serve(t, staticFiles(DIGITS, { headers: { "content-type": "text/html" } }));
  assert.equal(text(await httpStore(`${mislabelled}/table`).get("digits")), "0123456789");
});

test("bad arguments are refused, and no error quotes a secret", async () => {
  const url = "http://127.0.0.1/table?sig=hush";
  assert.throws(() => httpStore("ftp://127.0.0.1/table"), { code: "invalid-input" });
  assert.throws(() => httpStore(url, { header: {} }), { message: /no option "header"/ });
  assert.throws(() => httpStore(url, { concurrency: 0 }), { message: /at least 1/ });
  const fetch = async (url) => Promise.reject(new TypeError(`error sending request for url (${url})`));
  const isDiscreet = (pattern) => (error) => pattern.test(error.message) && !inspect(error).includes("hush");
  await assert.rejects(httpStore(url, { fetch }).get("a/../../b"), /outside the table/);
  await assert.rejects(httpStore(url, { fetch, retries: 0 }).get("a"), isDiscreet(/no answer from 127/));
  await assert.rejects(httpStore(url, { fetch, headers: { a: "hush\nhush" } }).get("a"), isDiscreet(/not valid/));
});
