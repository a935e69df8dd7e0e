// The manual's examples, for tests to run.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./tables.js";

/** The one block of code in a page of the manual that holds `mark`. */
export function example(page, mark) {
  const blocks = [...readFileSync(join(ROOT, "docs", page), "utf8").matchAll(/^```\w+\n(.*?)^```/gms)];
  const found = blocks.map(([, code]) => code).filter((code) => code.includes(mark));
  assert.equal(found.length, 1, `examples with ${mark} in ${page}`);
  return found[0];
}
