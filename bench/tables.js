// Has Java build each workload's table once, in the cache folder.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CACHE, say } from "../scripts/lib/run.js";
import { lineitemCommits } from "./lineitem.js";
import { ORACLE, output } from "./programs.js";

/**
 * @param {import("./workloads.js").Workload} workload
 * @returns {string} where its table is kept; a changed scenario gets another folder
 */
export function folderOf({ name, scenario, copies, lineitem }) {
  const hash = createHash("sha256").update(JSON.stringify([scenario, copies ?? lineitem]));
  return join(CACHE, "bench", `${name}-${hash.digest("hex").slice(0, 8)}`);
}

/**
 * @param {import("./workloads.js").Workload} workload
 * @returns {string} a table that must only be copied
 */
export function cachedTable(workload) {
  const folder = folderOf(workload);
  if (existsSync(folder)) return folder;
  say(`Java builds the table "${workload.name}" in ${folder} (once)`);
  const [scenario, unfinished] = [`${folder}.json`, `${folder}.unfinished`];
  rmSync(unfinished, { recursive: true, force: true });
  mkdirSync(unfinished, { recursive: true });
  writeFileSync(scenario, JSON.stringify(workload.scenario));
  output([ORACLE, "build", scenario, unfinished], { ORACLE_JAVA_OPTS: "-Xmx5g -XX:+UseParallelGC" });
  if (workload.lineitem) {
    const rows = `${folder}.rows`;
    rmSync(rows, { recursive: true, force: true });
    for (const file of lineitemCommits(workload.lineitem, rows)) output([ORACLE, "write", unfinished, file]);
    rmSync(rows, { recursive: true });
  }
  if (workload.copies) output([ORACLE, "multiply", unfinished, "--times", `${workload.copies}`]);
  renameSync(unfinished, folder);
  return folder;
}
