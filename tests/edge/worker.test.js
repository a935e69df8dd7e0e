// The example Worker and the stores, in workerd. Java reads the results.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { memoryStore } from "../../dist/stores/memory.js";
import { startCatalog, TOKEN } from "../support/catalog-server.js";
import { startGcs } from "../support/gcs-server.js";
import { example } from "../support/manual.js";
import { startS3 } from "../support/s3-server.js";
import { serve, staticFiles } from "../support/servers.js";
import { SHAPES, smallFiles } from "../support/small-files.js";
import { filesOf, fixture, newest } from "../support/tables.js";
import { assertCompacted } from "./support/checks.js";
import { startSeaweed } from "./support/seaweed.js";
import { bundle, config, startWorker } from "./support/workerd.js";

const EXAMPLE = bundle();
/** The earliest compatibility date that wrangler.jsonc and the manual allow, and the day before. */
const [NEEDED_DATE, EARLIER_DATE] = ["2024-11-11", "2024-11-10"];

async function given({ upload }, path, name) {
  const { table, expectedCompacted } = fixture(name);
  const files = filesOf(table);
  await upload(path, files);
  return { files, expected: expectedCompacted, snapshot: newest(files, "snapshot").id };
}

const start = (t, vars, options) => startWorker(t, EXAMPLE, { bindings: { ...config.vars, ...vars }, ...options });

for (const folder of ["", "lake/"]) {
  test(`the cron trigger keeps every table in "${folder}" of the bucket, although one is bad`, async (t) => {
    const edge = await start(t, { WAREHOUSE: folder }, { compatibilityDate: NEEDED_DATE });
    await edge.upload(`${folder}a.db/bad`, [["schema/schema-0", "{"]]);
    const odd = await given(edge, `${folder}a.db/a b+%é`, "basic/partition-odd-strings");
    const log = await given(edge, `${folder}b.db/log`, "append/unaware");
    assert.equal((await edge.worker.scheduled()).outcome, "exception");
    await assertCompacted(await edge.download(`${folder}a.db/a b+%é`), odd.expected);
    await assertCompacted(await edge.download(`${folder}b.db/log`), log.expected);
    assert.match(edge.log(), /a\.bad.*corrupt/s);
  });
}

test("under a budget, each run carries on where the last one stopped", async (t) => {
  const { files, rows } = await smallFiles(SHAPES["overlapping keys"]);
  const data = (held) => [...held].filter(([path]) => path.endsWith(".parquet"));
  const maxBytes = Math.floor(data(files).reduce((sum, [, bytes]) => sum + bytes.length, 0) / 2);
  const edge = await start(t, { MAINTAIN: { ...config.vars.MAINTAIN, maxBytes } });
  await edge.upload("a.db/t", files);
  const snapshots = [];
  while (snapshots.length < 2 || snapshots.at(-1) > snapshots.at(-2)) {
    assert.equal((await edge.worker.scheduled()).outcome, "ok", edge.log());
    snapshots.push(newest(await edge.download("a.db/t"), "snapshot").id);
    assert.ok(snapshots.length < 10, `${snapshots}`);
  }
  assert.deepEqual(snapshots.slice(0, 2), [101, 102]);
  await assertCompacted(await edge.download("a.db/t"), rows);
});

test("the cron trigger works through a catalog, with the credentials that it vends", async (t) => {
  const { table, expectedCompacted } = fixture("basic/deletes");
  const store = memoryStore([...filesOf(table)].map(([path, bytes]) => [`a.db/t/${path}`, bytes]));
  const s3 = await startS3(store.files);
  t.after(s3.stop);
  const token = { "s3.access-key": "vended", "s3.secret-key": "vended-secret" };
  const catalog = await startCatalog(t, store, {
    address: s3.url,
    config: { defaults: { "data-token.enabled": "true", "s3.endpoint": s3.env.AWS_ENDPOINT_URL } },
    vend: () => ({ token, expiresAtMillis: Date.now() + 3_600_000 }),
  });
  const run = async (CATALOG_TOKEN, compatibilityDate) => {
    const edge = await start(t, { CATALOG: catalog.uri, CATALOG_TOKEN }, { compatibilityDate });
    const { outcome } = await edge.worker.scheduled();
    assert.doesNotMatch(edge.log(), /t0ken|vended-secret/);
    return outcome;
  };
  const commits = () => catalog.exchanges.filter(({ path }) => path.endsWith("/commit")).length;

  assert.deepEqual([await run("wrong-t0ken", NEEDED_DATE), await run(TOKEN, EARLIER_DATE)], ["exception", "exception"]);
  assert.equal(commits(), 0);
  assert.deepEqual([await run(TOKEN, NEEDED_DATE), commits(), [...s3.accessKeys]], ["ok", 1, ["vended"]]);
  const files = new Map([...store.files].map(([path, bytes]) => [path.slice("a.db/t/".length), bytes]));
  await assertCompacted(files, expectedCompacted);
});

test("the manual's Worker runs", async (t) => {
  const edge = await startWorker(t, bundle(example("edge.md", "r2Store(")));
  const { expected } = await given(edge, "shop.db/orders", "basic/deletes");
  assert.equal((await edge.worker.scheduled()).outcome, "ok", edge.log());
  await assertCompacted(await edge.download("shop.db/orders"), expected);
});

// workerd can spin in its garbage collector, which must fail the run and not hang it.
test("the stores in workerd", { timeout: 300_000 }, async (t) => {
  const s3 = await startSeaweed("lake");
  t.after(s3.stop);
  const { files, expected, snapshot } = await given(s3, "table", "basic/deletes");
  const gcs = await startGcs(t, new Map());
  const bindings = { ...s3.env, ...gcs.env, TABLE_URL: `${await serve(t, staticFiles(files))}/table` };
  const code = readFileSync(new URL("support/probe-worker.js", import.meta.url), "utf8");
  const edge = await startWorker(t, bundle(code), { bindings });
  const trial = async (name) => (await edge.worker.fetch(`http://worker/${name}`)).json();

  await t.test("R2 keeps the contract", async () => {
    assert.match(JSON.stringify(await trial("contract")), /^\[.*an upload appears when complete/);
  });
  await t.test("R2 commits once although replies are lost", async () => {
    await edge.upload("stormy", files);
    assert.equal((await trial("stormy")).snapshot, snapshot + 1);
    await assertCompacted(await edge.download("stormy"), expected);
  });
  await t.test("a binding that ignores the condition is refused", async () => {
    await edge.upload("careless", files);
    assert.match((await trial("careless")).message, /ignores If-None-Match/);
    assert.deepEqual(await edge.download("careless"), files);
  });
  await t.test("Cloud Storage keeps the contract", async () => {
    assert.match(JSON.stringify(await trial("gcs")), /^\[.*an upload appears when complete/);
  });
  await t.test("S3 and HTTP work", async () => {
    assert.equal((await trial("http")).snapshot, snapshot);
    assert.equal((await trial("s3")).snapshot, snapshot + 1);
    await assertCompacted(await s3.download("table"), expected);
  });
});
