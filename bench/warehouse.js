// `node bench/warehouse.js`: what `lithify maintain` costs on tables with nothing due, and on a Worker's budget.

import assert from "node:assert/strict";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createTable, maintain } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { s3Store } from "lithify/stores/s3";
import { startS3 } from "../tests/support/s3-server.js";
import { costOf, LITHIFY } from "./programs.js";
import { cachedTable } from "./tables.js";
import { WORKLOADS } from "./workloads.js";

const MIB = 1 << 20;
/** The model of S3 looks at every file for each listing. */
const TABLES_ON_S3 = 100;

const scratch = mkdtempSync(join(tmpdir(), "lithify-bench-"));
try {
  const original = await idleTable();
  console.log("| Idle tables | Run | Wall | CPU | Peak memory |\n| --: | --- | --: | --: | --: |");
  for (const count of [100, 1000, 4000]) onDisk(copies(original, count), count);
  await onS3(copies(original, TABLES_ON_S3));
  await asWorker();
} finally {
  rmSync(scratch, { recursive: true, force: true });
}

/** Five commits and their compaction. */
async function idleTable() {
  const folder = join(scratch, "original");
  const table = await createTable(fsStore(folder), { schema: "id INT, n INT", primaryKeys: ["id"] });
  for (let n = 0; n < 5; n++) await table.commit(await table.write([{ id: 1, n }]));
  await table.compact();
  return folder;
}

/** @type {(original: string, count: number) => string} */
function copies(original, count) {
  const folder = mkdtempSync(join(scratch, "lake-"));
  for (let at = 0; at < count; at++) cpSync(original, join(folder, `d${at % 10}.db/t${at}`), { recursive: true });
  return folder;
}

/** @type {(folder: string, count: number) => void} */
function onDisk(folder, count) {
  for (const run of ["first", "second"]) {
    const { wallMs, cpuMs, peakRssBytes } = costOf([...LITHIFY, "maintain", folder]);
    console.log(
      `| ${count} | ${run} | ${seconds(wallMs)} | ${seconds(cpuMs)} | ${Math.round(peakRssBytes / MIB)} MiB |`,
    );
  }
}

/** @param {string} folder */
async function onS3(folder) {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" });
  const files = paths.filter((path) => statSync(join(folder, path)).isFile());
  const { url, env, counts, stop } = await startS3(
    new Map(files.map((path) => [path, readFileSync(join(folder, path))])),
  );
  for (const run of ["first", "second"]) {
    counts.requests = 0;
    const { tables } = await maintain(s3Store(url, { env }));
    assert.equal(tables.filter(({ outcome }) => outcome === "nothing-to-do").length, TABLES_ON_S3);
    console.log(`On S3, the ${run} run makes ${(counts.requests / TABLES_ON_S3).toFixed(1)} requests for each table.`);
  }
  stop();
}

async function asWorker() {
  const [folder, dedup] = [join(scratch, "dedup"), WORKLOADS.find(({ name }) => name === "dedup")];
  assert.ok(dedup);
  cpSync(cachedTable(dedup), folder, { recursive: true });
  const before = process.cpuUsage();
  const { tables, requests } = await maintain(fsStore(folder), { memoryBytes: 48 * MIB });
  const { user, system } = process.cpuUsage(before);
  const mebibytes = Math.round((tables[0]?.done.bytesRewritten ?? 0) / MIB);
  assert.ok(mebibytes > 0, JSON.stringify(tables));
  console.log(
    `In 48 MiB, ${mebibytes} MiB of dedup take ${seconds((user + system) / 1000)} of CPU and ${requests} requests.`,
  );
}

/** @param {number} millis */
function seconds(millis) {
  return `${(millis / 1000).toFixed(1)} s`;
}
