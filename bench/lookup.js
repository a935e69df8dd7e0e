// `node bench/lookup.js`: what finding one key among a million rows costs, beside pypaimon.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { peerPython } from "../scripts/lib/peers.js";
import { ROOT } from "../scripts/lib/run.js";
import { cachedTable } from "./tables.js";
import { WORKLOADS } from "./workloads.js";

const [KEYS, WARM_UPS] = [100, 20];

const updates = WORKLOADS.find(({ name }) => name === "updates");
assert.ok(updates);
const folder = mkdtempSync(join(tmpdir(), "lithify-bench-"));
try {
  cpSync(cachedTable(updates), folder, { recursive: true });
  await measure();
} finally {
  rmSync(folder, { recursive: true, force: true });
}

async function measure() {
  const store = fsStore(folder);
  let fetched = 0;
  const table = await openTable({
    ...store,
    async get(path, range) {
      const bytes = await store.get(path, range);
      fetched += bytes?.length ?? 0;
      return bytes;
    },
  });
  await table.compact();
  const { bytes, records } = await table.info();
  const ids = [];
  for await (const { id } of table.rows({ columns: ["id"] })) ids.push(Number(id));
  const keys = ids.filter((_, at) => at % Math.ceil(ids.length / (KEYS + WARM_UPS)) === 77);

  const [millis, shares] = /** @type {[number[], number[]]} */ ([[], []]);
  const notes = [];
  for (const id of keys) {
    fetched = 0;
    const start = performance.now();
    notes.push((await table.get({ id }))?.note);
    millis.push(performance.now() - start);
    shares.push((100 * fetched) / bytes);
  }
  const peer = JSON.parse(
    execFileSync(peerPython(), [join(ROOT, "bench/lookup.py"), folder, ...keys.map(String)], { encoding: "utf8" }),
  );
  assert.deepEqual(notes, peer.notes);
  console.log(`${records} rows in ${bytes} bytes; the median of ${keys.length - WARM_UPS} lookups`);
  console.log(
    `lithify: ${median(millis).toFixed(1)} ms, ${median(shares).toFixed(2)}% of the bytes (at most ${Math.max(...shares).toFixed(2)}%)`,
  );
  console.log(`pypaimon: ${median(peer.millis).toFixed(1)} ms`);
}

/** @param {number[]} figures */
function median(figures) {
  const warm = figures.slice(WARM_UPS).sort((a, b) => a - b);
  return warm[warm.length >> 1] ?? Number.NaN;
}
