// A change that makes a module heavier must raise its ceiling here, in the open.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { ROOT } from "../support/tables.js";

/** Gzipped bytes: the measured size, and about 4% for another version of Rust or clang. */
const CEILINGS = { "lithify_bg.wasm": 1_030_000, "plan_bg.wasm": 322_000 };

for (const [name, ceiling] of Object.entries(CEILINGS)) {
  test(`${name} stays under its ceiling`, (t) => {
    const module = readFileSync(join(ROOT, "pkg", name));
    const { length } = gzipSync(module, { level: 9 });
    t.diagnostic(`${name}: ${module.length} bytes, ${length} gzipped`);
    assert.ok(length <= ceiling, `${length} bytes gzipped, over ${ceiling}`);
  });
}
