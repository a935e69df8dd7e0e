// The example Worker and the stores, in workerd. Java reads the results.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { createTable, openTable } from "../../dist/index.js";
import { memoryStore } from "../../dist/stores/memory.js";
import { startGcs } from "../support/gcs-server.js";
import { example } from "../support/manual.js";
import { serve, staticFiles } from "../support/servers.js";
import { SHAPES, smallFiles } from "../support/small-files.js";
import { collect, filesOf, fixture, newest } from "../support/tables.js";
import { assertCompacted } from "./support/checks.js";
import { startSeaweed } from "./support/seaweed.js";
import { bundle, config, startWorker } from "./support/workerd.js";

const EXAMPLE = bundle();
const [TABLE] = config.vars.TABLES;
const TASKS = ".lithify-tasks";
const [{ binding, queue }] = config.queues.producers;
const [{ max_batch_size: maxBatchSize, queue: consumed }] = config.queues.consumers;

async function given({ upload }, path, name) {
  const { table, expectedCompacted } = fixture(name);
  const files = filesOf(table);
  await upload(path, files);
  return { files, expected: expectedCompacted, snapshot: newest(files, "snapshot").id };
}

const start = (t, vars, options, others) =>
  startWorker(t, EXAMPLE, { bindings: { ...config.vars, ...vars }, ...options }, others);

async function plan({ worker }) {
  const response = await worker.fetch(`http://worker/plan?table=${TABLE}`, { headers: { authorization: "Bearer t" } });
  return response.json();
}

async function drained(edge) {
  for (let tries = 0; (await edge.download(TASKS)).size > 0; tries++) {
    assert.ok(tries < 600, edge.log());
    await sleep(200);
  }
}

const withQueue = {
  queueProducers: { [binding]: queue },
  queueConsumers: { [consumed]: { maxBatchSize, maxBatchTimeout: 0 } },
};

test("the cron trigger compacts every table, although one is bad", async (t) => {
  const edge = await start(t, { TABLES: ["missing", "a b+%/é", "log"] });
  const odd = await given(edge, "a b+%/é", "basic/partition-odd-strings");
  const log = await given(edge, "log", "append/unaware");
  assert.equal((await edge.worker.scheduled()).outcome, "exception");
  assert.match(edge.log(), /not-a-table/);
  await assertCompacted(await edge.download("a b+%/é"), odd.expected);
  await assertCompacted(await edge.download("log"), log.expected);
});

test("under a budget of requests, each run carries on where the last one stopped", async (t) => {
  const edge = await start(t, { TOKEN: "t", PLAN: { ...config.vars.PLAN, maxRequests: 110 } });
  const { files, rows } = await smallFiles(SHAPES["overlapping keys"]);
  await edge.upload(TABLE, files);
  let runs = 0;
  for (; (await plan(edge)).tasks.length > 0 && runs < 20; runs++) {
    assert.equal((await edge.worker.scheduled()).outcome, "ok");
  }
  const compacted = await edge.download(TABLE);
  assert.ok(runs > 1 && (await plan(edge)).before.files === 1, `${runs} runs`);
  assert.equal(newest(compacted, "snapshot").id, 100 + runs);
  await assertCompacted(compacted, rows);
});

test("the routes are closed without a token, and serve only its holder and the named tables", async (t) => {
  const ask = async ({ worker }, path, token, method = "GET") => {
    const headers = token === undefined ? {} : { authorization: `Bearer ${token}` };
    const response = await worker.fetch(`http://worker${path}`, { method, headers });
    return { status: response.status, ...(await response.json()) };
  };
  const closed = await start(t, {});
  for (const token of [undefined, "", "undefined"]) assert.equal((await ask(closed, "/plan", token)).status, 403);

  const edge = await start(t, { TOKEN: "hush", TABLES: [TABLE, "damaged"] });
  const { files, snapshot } = await given(edge, TABLE, "basic/deletes");
  await given(edge, "private", "basic/deletes");
  const lost = [...files.keys()].find((path) => path.endsWith(".parquet"));
  await edge.upload(
    "damaged",
    [...files].filter(([path]) => path !== lost),
  );
  for (const path of [`/plan?table=${TABLE}`, `/validate?table=${TABLE}`]) {
    for (const token of [undefined, "hus", "hushh"]) assert.equal((await ask(edge, path, token)).status, 401);
    assert.equal((await ask(edge, path, "hush", "POST")).status, 405);
  }
  for (const path of ["/", "/plan", "/plan?table=private"]) assert.equal((await ask(edge, path, "hush")).status, 404);
  const planned = await ask(edge, `/plan?table=${TABLE}`, "hush");
  assert.deepEqual([planned.snapshot, planned.tasks.length], [snapshot, 1]);
  const filesNamed = async (table) => (await ask(edge, `/validate?table=${table}`, "hush")).findings.map((f) => f.file);
  assert.ok(!(await filesNamed(TABLE)).includes(lost));
  assert.ok((await filesNamed("damaged")).includes(lost));
  assert.deepEqual(await edge.download(TABLE), files);
});

test("tasks fan out over the queue, also when the trigger fires twice", async (t) => {
  const edge = await start(t, { TOKEN: "t" }, withQueue);
  const { expected, snapshot } = await given(edge, TABLE, "basic/several-buckets");
  const { tasks } = await plan(edge);
  assert.ok(tasks.length > 1);
  await Promise.all([edge.worker.scheduled(), edge.worker.scheduled()]);
  await drained(edge);
  const files = await edge.download(TABLE);
  assert.equal(newest(files, "snapshot").id, snapshot + tasks.length);
  await assertCompacted(files, expected);
});

test("a task that is delivered again commits once, and one that cannot run is dropped", async (t) => {
  // Nothing consumes the queue, so the test does the delivering.
  const twin = { name: "twin", ...EXAMPLE, bindings: config.vars };
  const edge = await start(t, {}, { queueProducers: withQueue.queueProducers }, [twin]);
  const otherIsolate = await edge.miniflare.getWorker("twin");
  const { expected, snapshot } = await given(edge, TABLE, "append/unaware");
  await edge.worker.scheduled();
  const stored = await edge.download(TASKS);
  const [[id, task], ...others] = stored;
  assert.deepEqual(others, []);
  const deliver = async (worker = edge.worker) => {
    const result = await worker.queue(queue, [{ id: "m", timestamp: new Date(), attempts: 1, body: { id } }]);
    assert.deepEqual([result.outcome, result.explicitAcks], ["ok", ["m"]], edge.log());
  };
  await Promise.all([deliver(), deliver(otherIsolate), deliver()]);
  const files = await edge.download(TABLE);
  assert.equal(newest(files, "snapshot").id, snapshot + 1);
  await assertCompacted(files, expected);

  await deliver();
  // As if the consumer had died between its commit and deleting the task.
  await edge.upload(TASKS, stored);
  await deliver();
  await edge.upload(TASKS, [[id, JSON.stringify({ ...JSON.parse(task), table: "private" })]]);
  await deliver();
  assert.deepEqual(await edge.download(TABLE), files);
  assert.equal((await edge.download(TASKS)).size, 0);
});

test("a task larger than a queue message runs", async (t) => {
  const store = memoryStore();
  const prefix = `${"d".repeat(800)}-`;
  const options = { "data-file.prefix": prefix };
  const table = await createTable(store, { schema: "id INT", options });
  const rows = Array.from({ length: 160 }, (_, id) => ({ id }));
  const messages = [];
  for (const row of rows) messages.push(...(await table.write([row])));
  await table.commit(messages);
  const edge = await start(t, { TOKEN: "t" }, withQueue);
  await edge.upload(TABLE, store.files);
  assert.ok(JSON.stringify((await plan(edge)).tasks[0]).length > 128_000);
  await edge.worker.scheduled();
  await drained(edge);
  // No disk takes names of this length, so Java cannot be asked.
  const compacted = await openTable(memoryStore(await edge.download(TABLE)));
  assert.equal((await compacted.info()).files, 1);
  assert.deepEqual((await collect(compacted.rows())).map(({ id }) => id).sort(), rows.map(({ id }) => id).sort());
});

test("the manual's Worker runs", async (t) => {
  const edge = await startWorker(t, bundle(example("edge.md", "r2Store(")));
  const { expected } = await given(edge, "shop.db/orders", "basic/deletes");
  assert.equal((await edge.worker.scheduled()).outcome, "ok", edge.log());
  await assertCompacted(await edge.download("shop.db/orders"), expected);
});

test("the stores in workerd", async (t) => {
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
