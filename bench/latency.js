// `node bench/latency.js`: opens and compacts tables of 100 small files on an S3 server that delays every reply.

import assert from "node:assert/strict";
import { once } from "node:events";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { openTable } from "lithify";
import { s3Store } from "lithify/stores/s3";
import { startS3 } from "../tests/support/s3-server.js";
import { SHAPES, smallFiles } from "../tests/support/small-files.js";

const DELAY_MILLIS = 30;
const RUNS = 5;

await (isMainThread ? report() : serve());

async function report() {
  console.log(`| Table | Requests | In sequence | Time | In round trips of ${DELAY_MILLIS} ms |`);
  console.log("| --- | --: | --: | --: | --: |");
  for (const [name, shape] of Object.entries(SHAPES)) {
    const table = await smallFiles(shape);
    /** @type {Awaited<ReturnType<typeof measure>>[]} */
    const runs = [];
    while (runs.length < RUNS) runs.push(await measure(table));
    const median = (/** @type {"requests" | "roundTrips" | "millis"} */ key) =>
      runs.map((run) => run[key]).sort((a, b) => a - b)[RUNS >> 1] ?? Number.NaN;
    const time = `${median("millis").toFixed(0)} ms | ${(median("millis") / DELAY_MILLIS).toFixed(1)}`;
    console.log(`| ${name} | ${median("requests")} | ${median("roundTrips")} | ${time} |`);
  }
}

/**
 * The server has a thread of its own, so that neither side's work delays the other's timers.
 * @param {Awaited<ReturnType<typeof smallFiles>>} table
 */
async function measure({ files, rows }) {
  const server = new Worker(new URL(import.meta.url), { workerData: files });
  const [{ url, env }] = await once(server, "message");
  const started = performance.now();
  const table = await openTable(s3Store(url, { env }));
  const { filesRewritten } = await table.compact();
  const millis = performance.now() - started;
  server.postMessage("count");
  /** @type {{ requests: number, roundTrips: number }} */
  const counts = (await once(server, "message"))[0];

  const found = [];
  for await (const row of table.rows()) found.push(JSON.stringify(row));
  assert.deepEqual([filesRewritten, found.sort()], [100, rows.map((row) => JSON.stringify(row)).sort()]);
  await server.terminate();
  return { ...counts, millis };
}

async function serve() {
  const { url, env, counts } = await startS3(workerData, { delayMillis: DELAY_MILLIS });
  parentPort?.on("message", () => parentPort?.postMessage(counts)).postMessage({ url, env });
}
