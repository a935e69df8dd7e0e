// The command line finds credentials and a proxy as other tools do. All servers are on loopback.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { request as send } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { startS3 } from "../support/s3-server.js";
import { command, serve } from "../support/servers.js";
import { filesOf, fixture, newest, scratch } from "../support/tables.js";

/** Java's table in a bucket, behind a gate that sees each request, may answer it, and also serves as a proxy. */
async function gatedTable(t, meddle = () => false) {
  const files = filesOf(fixture("basic/deletes").table);
  const before = newest(files, "snapshot").id;
  const s3 = await startS3(files);
  t.after(s3.stop);
  const requests = [];
  const gate = await serve(t, (request, response) => {
    const { method, url, headers } = request;
    const keyId = /Credential=(\w+)/.exec(headers.authorization)?.[1];
    requests.push({ url, headers, keyId });
    if (meddle({ method, keyId }, response)) return;
    const path = url.replace(/^http:\/\/[^/]+/, "");
    const pass = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    request.pipe(send(s3.env.AWS_ENDPOINT_URL, { method, path, headers }, pass));
  });
  const compact = async (env) => {
    const { status, stderr } = await command(["compact", s3.url], { AWS_ENDPOINT_URL: gate, ...env });
    assert.equal(status, 0, stderr);
    assert.equal(newest(files, "snapshot").id, before + 1);
  };
  return { gate, requests, compact, keyIds: () => [...new Set(requests.map(({ keyId }) => keyId))] };
}

function fileWith(text, name = "file") {
  const path = join(scratch(), name);
  writeFileSync(path, text);
  return path;
}

function processConfig(script) {
  return fileWith(`[default]\ncredential_process = "${process.execPath}" "${fileWith(script, "keys.cjs")}"\n`);
}

const PROFILES = "[lake]\naws_access_key_id = profiled\naws_secret_access_key = hush\n";
const KEYS = { AWS_ACCESS_KEY_ID: "variable", AWS_SECRET_ACCESS_KEY: "hush" };

test("a profile gives the keys, unless variables do", async (t) => {
  const profile = { AWS_PROFILE: "lake", AWS_SHARED_CREDENTIALS_FILE: fileWith(PROFILES) };
  for (const [env, expected] of [
    [profile, "profiled"],
    [{ ...profile, ...KEYS }, "variable"],
  ]) {
    const { compact, keyIds } = await gatedTable(t);
    await compact(env);
    assert.deepEqual(keyIds(), [expected]);
  }
});

test("a container's role gives the keys", async (t) => {
  const Expiration = new Date(Date.now() + 3_600_000).toISOString();
  const keys = JSON.stringify({ AccessKeyId: "contained", SecretAccessKey: "hush", Token: "token", Expiration });
  const agent = await serve(t, (_, response) => response.end(keys));
  const { compact, keyIds } = await gatedTable(t);
  await compact({ AWS_CONTAINER_CREDENTIALS_FULL_URI: agent });
  assert.deepEqual(keyIds(), ["contained"]);
});

test("keys that expire in mid-run are renewed, once", async (t) => {
  const calls = fileWith("");
  const script = `const fs = require("node:fs");
    fs.appendFileSync(${JSON.stringify(calls)}, "x");
    const AccessKeyId = "key" + fs.statSync(${JSON.stringify(calls)}).size;
    console.log(JSON.stringify({ Version: 1, AccessKeyId, SecretAccessKey: "hush" }));`;
  const { compact, keyIds } = await gatedTable(
    t,
    ({ method, keyId }, response) =>
      method === "PUT" && keyId === "key1" && response.writeHead(400).end("<Error><Code>ExpiredToken</Code></Error>"),
  );
  await compact({ AWS_CONFIG_FILE: processConfig(script) });
  assert.deepEqual([keyIds(), readFileSync(calls, "utf8")], [["key1", "key2"], "xx"]);
});

test("without keys nothing is sent, and nothing that a process printed is shown", async (t) => {
  const { gate, requests } = await gatedTable(t);
  const failing = processConfig('console.log("hush"); console.error("hush"); process.exit(1);');
  for (const env of [{}, { AWS_CONFIG_FILE: failing }]) {
    const { status, stdout, stderr } = await command(["info", "s3://bucket/table"], { AWS_ENDPOINT_URL: gate, ...env });
    assert.equal(status, 2);
    assert.match(stderr, /needs AWS_ACCESS_KEY_ID.*profile or role/);
    assert.doesNotMatch(stdout + stderr, /hush/);
  }
  assert.deepEqual(requests, []);
});

test("requests go through the proxy, with its password", async (t) => {
  const { gate, requests, compact } = await gatedTable(t);
  // Unlike 127.0.0.1, this name for loopback is not exempt. Only a proxy is sent whole URLs.
  const endpoint = gate.replace("127.0.0.1", "lake.localhost");
  await compact({ ...KEYS, AWS_ENDPOINT_URL: endpoint, HTTP_PROXY: gate.replace("//", "//me:hush@") });
  for (const { url, headers } of requests) {
    assert.ok(url.startsWith(`${endpoint}/bucket`), url);
    assert.equal(headers["proxy-authorization"], `Basic ${btoa("me:hush")}`);
  }
});

test("a server on this machine is asked directly", async (t) => {
  const proxy = await serve(t, (_, response) => response.writeHead(403).end());
  await (await gatedTable(t)).compact({ ...KEYS, HTTP_PROXY: proxy });
});

test("a proxy that is no URL is refused without being quoted", async (t) => {
  const { gate } = await gatedTable(t);
  const { status, stderr } = await command(["info", `${gate}/table`], { https_proxy: "me:hush@127.0.0.1:1" });
  assert.deepEqual([status, stderr], [2, "lithify: https_proxy is not a URL such as http://proxy:3128\n"]);
});
