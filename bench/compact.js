// `npm run bench [-- SCENARIO.json]`: `lithify compact` beside Java Paimon's own full compaction, on one table.

import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { fail, ROOT, say } from "../scripts/lib/run.js";

const RUNS = 5;
const ORACLE = join(ROOT, "tests/oracle/oracle");
const LITHIFY = [
  process.execPath,
  "--import",
  new URL("report-usage.js", import.meta.url).href,
  join(ROOT, "dist/cli/main.js"),
];

/** @typedef {{ wallMs: number, cpuMs: number, peakRssBytes: number }} Cost */

const scenario = resolve(process.env.INIT_CWD ?? ".", process.argv[2] ?? join(ROOT, "bench/dedup.json"));
const scratch = mkdtempSync(join(tmpdir(), "lithify-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
const [original, ours, javas] = [join(scratch, "original"), join(scratch, "ours"), join(scratch, "javas")];

say(`Java builds the table of ${basename(scenario)}`);
execute([ORACLE, "build", scenario, original]);
say(`timing ${RUNS} compactions by each`);
const java = JSON.parse(execute([ORACLE, "bench", original, "--runs", `${RUNS + 1}`]).stdout);
const runs = Array.from({ length: RUNS }, timeLithify);
/** @type {Cost} */
const lithify = { wallMs: median("wallMs"), cpuMs: median("cpuMs"), peakRssBytes: median("peakRssBytes") };

say("Java reads both results");
cpSync(original, javas, { recursive: true });
execute([ORACLE, "compact", javas]);
if (digestOfRows(ours) !== digestOfRows(javas)) fail("the two compactions gave different rows");

const wasm = gzipSync(readFileSync(join(ROOT, "pkg/lithify_bg.wasm")), { level: 9 });
console.log(
  `${basename(scenario)}: ${cpus().length} × ${cpus()[0]?.model}, Node ${process.version}, medians of ${RUNS}\n`,
);
console.log("| Contender | Wall | CPU | Peak memory | Output |\n| --- | --- | --- | --- | --- |");
console.log(row("lithify (wasm, whole process)", lithify, ours));
console.log(row(`Java Paimon ${java.paimon}, warm`, { ...java.warmMedian, peakRssBytes: java.peakRssBytes }, javas));
console.log(row(`Java Paimon ${java.paimon}, cold (one run)`, java.cold, javas));
console.log(`\nlithify uses ${(lithify.cpuMs / java.warmMedian.cpuMs).toFixed(2)} of warm Java's CPU time.`);
console.log(`Java reads the same rows from both. The wasm module is ${(wasm.length / 1e6).toFixed(2)} MB gzipped.`);

/** @returns {Cost} */
function timeLithify() {
  rmSync(ours, { recursive: true, force: true });
  cpSync(original, ours, { recursive: true });
  const started = performance.now();
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(execute([...LITHIFY, "compact", ours]).output[3] ?? "");
  return {
    wallMs: performance.now() - started,
    cpuMs: (userCPUTime + systemCPUTime) / 1000,
    peakRssBytes: maxRSS * 1024,
  };
}

/**
 * @param {keyof Cost} part
 * @returns {number}
 */
function median(part) {
  return runs.map((cost) => cost[part]).sort((a, b) => a - b)[RUNS >> 1] ?? Number.NaN;
}

/**
 * @param {string} table
 * @returns {string}
 */
function digestOfRows(table) {
  return createHash("sha256")
    .update(execute([ORACLE, "read", table]).stdout)
    .digest("hex");
}

/**
 * @param {string} name
 * @param {Cost} cost
 * @param {string} table
 * @returns {string}
 */
function row(name, { wallMs, cpuMs, peakRssBytes }, table) {
  const { bytes } = JSON.parse(execute([...LITHIFY, "info", table, "--json"]).stdout);
  const seconds = [wallMs, cpuMs].map((millis) => `${(millis / 1000).toFixed(2)} s`);
  return `| ${[name, ...seconds, `${Math.round(peakRssBytes / 2 ** 20)} MiB`, `${(bytes / 2 ** 20).toFixed(1)} MiB`].join(" | ")} |`;
}

/**
 * @param {string[]} command
 * @returns {import("node:child_process").SpawnSyncReturns<string>}
 */
function execute([program = "", ...words]) {
  const done = spawnSync(program, words, {
    encoding: "utf8",
    maxBuffer: 500 << 20,
    stdio: ["ignore", "pipe", 2, "pipe"],
  });
  if (done.status !== 0) fail(`${basename(program)} ${words.join(" ")} failed`);
  return done;
}
