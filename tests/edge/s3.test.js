// The S3 store against SeaweedFS, straight and through a proxy that fails. Java reads the results.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { request as httpRequest } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { after, test } from "node:test";
import { createTable, openTable } from "../../dist/index.js";
import { checkStore } from "../../dist/stores/contract.js";
import { s3Store } from "../../dist/stores/s3.js";
import { example } from "../support/manual.js";
import { assertSameRows } from "../support/rows.js";
import { command, node, serve, staticFiles } from "../support/servers.js";
import { CLI, filesOf, fixture, newest, ROOT, scratch } from "../support/tables.js";
import { assertCompacted, javaReads } from "./support/checks.js";
import { startSeaweed } from "./support/seaweed.js";

const s3 = await startSeaweed("lake");
after(s3.stop);

const storeAt = (path, options) => s3Store(`s3://lake/${path}`, { env: s3.env, ...options });
const isCommit = ({ method, url }) => method === "PUT" && /snapshot-\d+$/.test(url);
const isCompletion = ({ method, url }) => method === "POST" && url.includes("uploadId");
const refuse = (response, status, code) => response.writeHead(status).end(`<Error><Code>${code}</Code></Error>`);

async function given(path, name) {
  const { table, expectedCompacted } = fixture(name);
  const files = filesOf(table);
  await s3.upload(path, files);
  return { files, expected: expectedCompacted, snapshot: newest(files, "snapshot").id };
}

/** `meddle` answers a request, or does not; `forward` takes it to the server and gives a way to pass on the reply. */
function proxy(t, meddle) {
  return serve(t, async (request, response) => {
    request.body = await buffer(request);
    const forward = async () => {
      const { method, headers, url, body } = request;
      const reply = await new Promise((resolve) =>
        httpRequest(s3.endpoint + url, { method, headers }, resolve).end(body),
      );
      const bytes = await buffer(reply);
      return {
        whole: () => response.writeHead(reply.statusCode, reply.headers).end(bytes),
        cut: () => response.writeHead(reply.statusCode, reply.headers).write(bytes.subarray(0, -1), lose),
        isEmpty: bytes.length === 0,
      };
    };
    const lose = () => response.destroy();
    if (!(await meddle({ request, response, forward, lose }))) (await forward()).whole();
  });
}

/** A proxy that fails the first request to match in the given way. */
async function failingOnce(t, matches, fail) {
  const state = { failures: 0 };
  state.endpoint = await proxy(t, async (exchange) => {
    if (state.failures > 0 || !matches(exchange.request)) return false;
    state.failures++;
    await fail(exchange);
    return true;
  });
  return state;
}

test("the store keeps the contract", async () => {
  assert.ok((await checkStore(storeAt("contract"))).includes("an upload appears when complete"));
});

test("it keeps the contract with checksums too", async () => {
  assert.ok((await checkStore(storeAt("checked", { checksums: true }))).includes("an upload appears when complete"));
});

test("deleting in batches removes the same files in fewer requests", async (t) => {
  const expire = async (path, checksums) => {
    const { expected } = await given(path, "basic/partition-odd-strings");
    await (await openTable(storeAt(path))).compact();
    const before = await s3.download(path);
    let requests = 0;
    const endpoint = await proxy(t, ({ request: { method } }) => {
      if (method === "DELETE" || method === "POST") requests++;
    });
    await (await openTable(storeAt(path, { endpoint, checksums }))).expire({ retain: 1 });
    const files = await s3.download(path);
    assertSameRows(newest(files, "schema"), await javaReads(files), expected);
    const gone = [...before.keys()].filter((file) => !files.has(file));
    // The compaction's own files have other names in each table.
    const javas = filesOf(fixture("basic/partition-odd-strings").table);
    return { requests, count: gone.length, gone: gone.filter((file) => javas.has(file)).sort() };
  };
  const [single, batched] = [await expire("deletes/single", false), await expire("deletes/a & <b>", true)];
  assert.deepEqual([batched.count, batched.gone], [single.count, single.gone]);
  assert.ok(batched.requests < single.requests / 2, `${batched.requests} requests against ${single.requests}`);
});

test("the command line compacts Java's tables, whatever their paths hold", async () => {
  for (const name of ["basic/partition-odd-strings", "append/partitioned"]) {
    const path = `a b+c/é 100%/${name}`;
    const { expected } = await given(path, name);
    const { status, stderr } = await command(["compact", `s3://lake/${path}`, "--verify"], s3.env);
    assert.equal(status, 0, stderr);
    const files = await s3.download(path);
    await assertCompacted(files, expected);
    assert.ok(![...files.keys()].some((path) => path.includes("probe")));
  }
});

test("the command line creates and writes, and says what is wrong", async () => {
  const [url, rows] = ["s3://lake/new/shop.db/users", join(scratch(), "rows.jsonl")];
  const written = '{"id":1,"city":"São Paulo"}\n{"id":2,"city":"a+b%"}\n';
  writeFileSync(rows, written);
  const create = ["create", url, "--schema", "id INT, city STRING", "--partition-by", "city"];
  for (const [words, env, status, message] of [
    [create, {}, 0, /Created/],
    [["write", url, rows], {}, 0, /Wrote 2 rows/],
    [create, {}, 2, /already/],
    [["info", "s3://lake/new/"], {}, 2, /a warehouse.*as in s3:\/\/lake\/new\/shop.db\/users/s],
    [["info", "s3://lake/nothing"], {}, 2, /s3:\/\/lake\/nothing: /],
    [["info", "s3://pond/table"], {}, 5, /no such bucket/],
    [["info", url], { AWS_SECRET_ACCESS_KEY: "hush-wrong" }, 5, /403 SignatureDoesNotMatch/],
    [["info", url], { AWS_SECRET_ACCESS_KEY: "" }, 2, /needs AWS_ACCESS_KEY_ID/],
  ]) {
    const { stdout, stderr, ...result } = await command(words, { ...s3.env, ...env });
    assert.equal(result.status, status, stderr);
    assert.match(stdout + stderr, message);
    assert.doesNotMatch(stdout + stderr, /hush/);
  }
  const files = await s3.download("new/shop.db/users");
  assertSameRows(newest(files, "schema"), await javaReads(files), written);
});

test("a compaction survives throttling, errors and cut connections", async (t) => {
  const { expected, snapshot } = await given("stormy", "basic/partitioned");
  const attempts = new Map();
  const faults = [
    ({ response }) => refuse(response, 503, "SlowDown"),
    ({ response }) => refuse(response, 429, "TooManyRequests"),
    ({ lose }) => lose(),
    ({ forward, lose }) => forward().then(lose),
    ({ forward, lose }) => forward().then((reply) => (reply.isEmpty ? lose() : reply.cut())),
  ];
  // Every request fails the first time that it is made.
  const endpoint = await proxy(t, async (exchange) => {
    const { method, url, headers } = exchange.request;
    const key = `${method} ${url} ${headers.range}`;
    if (attempts.has(key)) return false;
    attempts.set(key, true);
    await faults[attempts.size % faults.length](exchange);
    return true;
  });
  await (await openTable(storeAt("stormy", { endpoint }))).compact();
  assert.ok(attempts.size > 20);
  const files = await s3.download("stormy");
  assert.equal(newest(files, "snapshot").id, snapshot + 1);
  await assertCompacted(files, expected);
});

const COMMIT_FAULTS = {
  "a 409": ({ response }) => refuse(response, 409, "ConditionalRequestConflict"),
  "a lost reply": ({ forward, lose }) => forward().then(lose),
  "a 500 although it was stored": ({ forward, response }) =>
    forward().then(() => refuse(response, 500, "InternalError")),
};

for (const [index, [name, fail]] of Object.entries(COMMIT_FAULTS).entries()) {
  test(`after ${name}, rows are committed once`, async (t) => {
    const faulty = await failingOnce(t, isCommit, fail);
    const table = await createTable(storeAt(`once-${index}`, { endpoint: faulty.endpoint }), { schema: "id INT" });
    assert.equal((await table.commit(await table.write([{ id: 7 }]))).snapshot, 1);
    assert.equal(faulty.failures, 1);
    assert.deepEqual(JSON.parse(await javaReads(await s3.download(`once-${index}`))), { id: 7 });
  });
}

test("a lost request is not mistaken for the rival's commit that follows it", async (t) => {
  const rival = await createTable(storeAt("rival"), { schema: "id INT" });
  const faulty = await failingOnce(t, isCommit, async ({ lose }) => {
    await rival.commit(await rival.write([{ id: 1 }]));
    lose();
  });
  const table = await openTable(storeAt("rival", { endpoint: faulty.endpoint }));
  assert.equal((await table.commit(await table.write([{ id: 2 }]))).snapshot, 2);
  const files = await s3.download("rival");
  assertSameRows(newest(files, "schema"), await javaReads(files), [{ id: 1 }, { id: 2 }]);
});

test("racing writers lose no row", async () => {
  await createTable(storeAt("race"), { schema: "id INT" });
  const rows = [1, 2, 3, 4, 5].map((id) => ({ id }));
  const tables = await Promise.all(rows.map(() => openTable(storeAt("race"))));
  const messages = await Promise.all(tables.map((table, index) => table.write([rows[index]])));
  const results = await Promise.all(tables.map((table, index) => table.commit(messages[index])));
  assert.deepEqual(results.map(({ snapshot }) => snapshot).sort(), [1, 2, 3, 4, 5]);
  const files = await s3.download("race");
  assertSameRows(newest(files, "schema"), await javaReads(files), rows);
});

test("a server without conditional puts is refused before any file is written, and can still be read", async (t) => {
  const { files } = await given("careless", "basic/deletes");
  const isConditional = ({ headers }) => "if-none-match" in headers;
  for (const [message, meddle] of [
    [/ignores If-None-Match/, ({ request, response }) => isConditional(request) && response.writeHead(200).end()],
    [
      /does not implement/,
      ({ request, response }) => isConditional(request) && refuse(response, 501, "NotImplemented"),
    ],
  ]) {
    const puts = [];
    const endpoint = await proxy(t, (exchange) => {
      if (exchange.request.method === "PUT") puts.push(exchange.request.url);
      return meddle(exchange);
    });
    const store = storeAt("careless", { endpoint });
    const table = await openTable(store);
    assert.equal((await table.plan()).tasks.length, 1);
    await assert.rejects(table.compact(), { code: "unsupported", message });
    await assert.rejects(store.createIfAbsent("snapshot/snapshot-99", new Uint8Array(1)), { message });
    assert.ok(puts.length > 0 && puts.every((url) => url.includes(".lithify-probe-")));
    assert.deepEqual(await s3.download("careless"), files);
  }
});

// Amazon compares the body with it; SeaweedFS does not.
test("a body's hash is sent, and signed", async (t) => {
  const [body, hashes] = [randomBytes(2000), []];
  const endpoint = await proxy(t, ({ request: { headers } }) => {
    hashes.push(headers["x-amz-content-sha256"]);
    headers["x-amz-content-sha256"] = createHash("sha256").digest("hex");
  });
  await assert.rejects(storeAt("damaged", { endpoint }).put("file", body), /SignatureDoesNotMatch/);
  assert.deepEqual(hashes, [createHash("sha256").update(body).digest("hex")]);
});

test("a large file goes up in parts, although completing it fails inside a 200 or loses its reply", async (t) => {
  const rows = Array.from({ length: 120 }, (_, id) => ({ id, noise: randomBytes(100_000) }));
  const faults = [
    ({ response }) => refuse(response, 200, "InternalError"),
    ({ forward, lose }) => forward().then(lose),
    // As Amazon may answer, where SeaweedFS repeats its success.
    ({ response }) => refuse(response, 404, "NoSuchUpload"),
  ];
  let parts = 0;
  const endpoint = await proxy(t, async (exchange) => {
    if (exchange.request.url.includes("partNumber")) parts++;
    const fail = isCompletion(exchange.request) && faults.shift();
    if (fail) await fail(exchange);
    return fail;
  });
  const table = await createTable(storeAt("large", { endpoint }), { schema: "id INT, noise BYTES" });
  await table.commit(await table.write(rows, { memoryBytes: 64 << 20 }));
  assert.ok(parts > 1 && faults.length === 0, `${parts} parts`);
  const files = await s3.download("large");
  assertSameRows(newest(files, "schema"), await javaReads(files), rows);
});

test("an upload that the server has dropped is not taken for complete", async (t) => {
  const faults = [({ lose }) => lose(), ({ response }) => refuse(response, 404, "NoSuchUpload")];
  const endpoint = await proxy(t, (exchange) => isCompletion(exchange.request) && (faults.shift()(exchange) ?? true));
  const upload = await storeAt("dropped", { endpoint }).upload("file");
  await upload.write(randomBytes(10));
  await assert.rejects(upload.complete(), /dropped the upload/);
});

test("the manual's examples run", async (t) => {
  const run = async (code, env) => {
    const { status, stdout, stderr } = await node(["--input-type=module", "-e", code], env, ROOT);
    assert.equal(status, 0, stderr);
    return stdout;
  };
  const { expected, files } = await given("shop.db/orders", "basic/deletes");
  await run(example("stores.md", "s3Store("), s3.env);
  await assertCompacted(await s3.download("shop.db/orders"), expected);

  await given("shop.db/users", "basic/deletes");
  const script = example("stores.md", "export AWS_")
    .replace("http://localhost:8333", s3.endpoint)
    .replace("KEY_ID=…", `KEY_ID=${s3.env.AWS_ACCESS_KEY_ID}`)
    .replace("KEY=…", `KEY=${s3.env.AWS_SECRET_ACCESS_KEY}`);
  assert.ok(script.includes(s3.endpoint));
  execFileSync("sh", ["-ec", `lithify() { "${process.execPath}" "${CLI}" "$@"; }\n${script}`], { env: s3.env });
  await assertCompacted(await s3.download("shop.db/users"), expected);

  const origin = await serve(t, staticFiles(files));
  const reading = example("stores.md", "httpStore(").replace(/https:\/\/example.com[^"]*/, `${origin}/table`);
  assert.ok(reading.includes(origin));
  assert.equal(await run(reading), `${newest(files, "snapshot").id}\n`);
  assert.match(await run(example("stores.md", "checkStore(")), /racing creates/);
});
