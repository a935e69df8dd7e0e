// With a budget of 64 MiB, wasm memory and buffers stay under 96 MiB. bench/memory.js tries larger tables.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { after, test } from "node:test";
import { createTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { python } from "../support/python.js";
import { ROOT, scratch } from "../support/tables.js";

const java = startOracle();
after(java.stop);

function compactCapped(t, folder) {
  const result = JSON.parse(execFileSync(process.execPath, ["--expose-gc", join(ROOT, "bench/capped.js"), folder]));
  t.diagnostic(JSON.stringify(result));
  assert.ok(result.wasmBytes > 0 && result.wasmBytes + result.bufferBytes < 96 << 20, JSON.stringify(result));
  assert.equal(result.after.maxSortedRuns, 1);
  return result;
}

test("Java's row groups of 128 MB", async (t) => {
  const text = { min: 2000, max: 2000 };
  const folder = await java.build({
    schema: { id: "BIGINT NOT NULL", text: "STRING" },
    primaryKeys: ["id"],
    options: { bucket: "1", "write-only": "true", "file.compression": "none", "target-file-size": "256mb" },
    steps: [{ op: "random", seed: 1, commits: 2, rows: 70_000, keys: 1e15, edgeRate: 0, columns: { text } }],
  });
  const { before, after } = compactCapped(t, folder);
  assert.deepEqual([before.bytes / before.files > 128 << 20, after.records], [true, 140_000]);
});

test("pypaimon's files, which have no page index", async (t) => {
  const folder = join(scratch(), "db.db/big");
  await python("peer.py", "write-big", folder);
  assert.equal(compactCapped(t, folder).after.records, 120_000);
});

test("1,000 overlapping files in one bucket", async (t) => {
  const folder = scratch();
  const options = { "merge-engine": "aggregation", "fields.n.aggregate-function": "sum" };
  const table = await createTable(fsStore(folder), {
    schema: "id INT, n INT, text STRING",
    primaryKeys: ["id"],
    options,
  });
  const messages = [];
  for (let n = 1; n <= 1000; n++) {
    messages.push(
      ...(await table.write(Array.from({ length: 100 }, (_, id) => ({ id, n, text: `${id} `.repeat(400) })))),
    );
  }
  await table.commit(messages);
  assert.ok(compactCapped(t, folder).spills > 0);
  assert.deepEqual(
    (await java.lines("read", folder)).map(({ n }) => n),
    Array(100).fill(500_500),
  );
});
