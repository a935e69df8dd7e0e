// Each module stays small enough to deploy as an edge function.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { ROOT } from "../support/tables.js";

/** Gzipped bytes. */
const CEILINGS = { "lithify_bg.wasm": 2_000_000, "plan_bg.wasm": 505_000, "parquet_bg.wasm": 1_500_000 };

for (const [name, ceiling] of Object.entries(CEILINGS)) {
  test(`${name} stays under its ceiling`, (t) => {
    const module = readFileSync(join(ROOT, "pkg", name));
    const { length } = gzipSync(module, { level: 9 });
    t.diagnostic(`${name}: ${module.length} bytes, ${length} gzipped`);
    assert.ok(length <= ceiling, `${length} bytes gzipped, over ${ceiling}`);
  });
}
