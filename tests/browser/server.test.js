// The server of `lithify preview` reads one table, and nothing else.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { serve as servePreview } from "../../dist/preview/server.js";
import { serve, staticFiles } from "../support/servers.js";
import { filesOf, fixture, lithify, scratch } from "../support/tables.js";
import { preview } from "./preview.js";

/** Unlike `fetch`, this sends the path and the host as they are given. */
async function ask(address, below, options = {}) {
  const path = new URL(address).pathname.slice(0, -1) + below;
  const [response] = await once(request(address, { path, ...options }).end(), "response");
  return { status: response.statusCode, headers: response.headers, body: await buffer(response) };
}

test("it listens on loopback alone", async () => {
  const { server } = await servePreview(new Map(), undefined, 0);
  const { address } = server.address();
  server.close();
  assert.equal(address, "127.0.0.1");
});

test("it serves nothing without the secret in its address, which each run draws anew", async (t) => {
  const { table } = fixture("basic/single-bucket");
  const [own, other] = [new URL(await preview(t, table)), new URL(await preview(t, table))];
  for (const path of ["/", "/site.json", "/list", "/table/schema/schema-0"]) {
    assert.equal((await ask(own.href, path)).status, 200, path);
    for (const root of ["/", other.pathname, `${own.pathname.slice(0, -2)}/`, `${own.pathname.slice(0, -1)}0/`]) {
      assert.equal((await ask(own.origin + root, path)).status, 403, root + path);
    }
  }
});

test("it serves each file whole or by range, whatever its name", async (t) => {
  const table = fixture("basic/partition-odd-strings").copy();
  const big = randomBytes(9 << 20);
  writeFileSync(join(table, "big"), big);
  writeFileSync(join(table, "empty"), "");
  const address = await preview(t, table);
  for (const [path, bytes] of filesOf(table)) {
    const { body } = await ask(address, `/table/${path.split("/").map(encodeURIComponent).join("/")}`);
    assert.ok(body.equals(bytes), path);
  }
  const ranged = (range) => ask(address, "/table/big", { headers: { range } });
  const part = await ranged("bytes=5-5000004");
  assert.deepEqual([part.status, part.headers["content-range"]], [206, `bytes 5-5000004/${big.length}`]);
  assert.ok(part.body.equals(big.subarray(5, 5_000_005)));
  assert.equal((await ranged(`bytes=${big.length}-`)).status, 416);
});

test("it only reads, and only inside the table", async (t) => {
  const table = fixture("basic/single-bucket").copy();
  const before = filesOf(table);
  const address = await preview(t, table);
  for (const method of ["PUT", "POST", "DELETE", "PATCH", "OPTIONS"]) {
    assert.equal((await ask(address, "/table/schema/schema-0", { method })).status, 405, method);
  }
  assert.deepEqual(filesOf(table), before);

  const neighbour = `${table}-neighbour`;
  mkdirSync(neighbour);
  writeFileSync(join(neighbour, "private"), "not part of the table");
  symlinkSync(neighbour, join(table, "folder-link"));
  symlinkSync(join(neighbour, "private"), join(table, "file-link"));
  const statuses = {
    "/table/../table-neighbour/private": 400,
    "/table/%2e%2e/table-neighbour/private": 400,
    "/table/..%2ftable-neighbour%2fprivate": 400,
    "/table/..%5ctable-neighbour%5cprivate": 400,
    [`/table/${neighbour}/private`]: 400,
    "/table/schema%00": 400,
    "/table/%ff": 400,
    "/list/..": 400,
    "/table/folder-link/private": 404,
    "/table/file-link": 404,
    "/table/schema": 404,
    "/package.json": 404,
  };
  for (const [path, status] of Object.entries(statuses)) assert.equal((await ask(address, path)).status, status, path);
  assert.equal(String((await ask(address, "/list/folder-link")).body), "[]");
  const names = JSON.parse((await ask(address, "/list")).body).map(({ name }) => name);
  assert.deepEqual(names.sort(), ["bucket-0", "manifest", "schema", "snapshot"]);
});

test("other sites cannot read it, and a table's file is never a page", async (t) => {
  const table = fixture("basic/single-bucket").copy();
  writeFileSync(join(table, "page.html"), "<p>text</p>");
  const address = await preview(t, table);
  assert.equal((await ask(address, "/table/schema/schema-0", { headers: { host: "other.example" } })).status, 403);
  const { headers } = await ask(address, "/table/page.html", { headers: { origin: "https://other.example" } });
  assert.equal(headers["access-control-allow-origin"], undefined);
  assert.equal(headers["content-type"], "application/octet-stream");
  assert.equal(headers["x-content-type-options"], "nosniff");
});

test("it relays a remote table, and keeps that table's credentials from the page", async (t) => {
  const files = filesOf(fixture("basic/single-bucket").table);
  const origin = await serve(t, (incoming, response) =>
    incoming.url.endsWith("?token=sesame") ? staticFiles(files)(incoming, response) : response.writeHead(401).end(),
  );
  const address = await preview(t, `${origin}/table?token=sesame`);
  assert.deepEqual(JSON.parse((await ask(address, "/site.json")).body).served, {
    name: `${origin}/table`,
    canList: false,
  });
  assert.deepEqual((await ask(address, "/table/schema/schema-0")).body, files.get("schema/schema-0"));
});

test("mistakes on its command line are explained", async (t) => {
  const { port } = new URL(await preview(t));
  const full = scratch();
  writeFileSync(join(full, "index.html"), "mine");
  for (const [words, message] of [
    [["--port", port], /cannot serve on port/],
    [["--port", 70_000], /up to 65535/],
    [[scratch()], /table/],
    [["--export", full], /exists already/],
    [["demo/orders", "--export", join(full, "new")], /takes no table/],
  ]) {
    const { status, stderr } = lithify("preview", ...words);
    assert.equal(status, 2, stderr);
    assert.match(stderr, message);
  }
  assert.equal(readFileSync(join(full, "index.html"), "utf8"), "mine");
});
