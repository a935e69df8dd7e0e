// Java's verdict on files that came out of a store, and the manual's examples.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after } from "node:test";
import { startOracle } from "../../support/oracle.js";
import { assertSameRows } from "../../support/rows.js";
import { newest, ROOT, scratch } from "../../support/tables.js";

const java = startOracle();
after(java.stop);

export async function javaReads(files) {
  const folder = join(scratch(), "table");
  for (const [path, bytes] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), bytes);
  }
  return java.text("read", folder);
}

export async function assertCompacted(files, expected) {
  assert.equal(newest(files, "snapshot").commitKind, "COMPACT");
  assertSameRows(newest(files, "schema"), await javaReads(files), expected);
}

/** The one block of code in a page of the manual that holds `mark`. */
export function example(page, mark) {
  const blocks = [...readFileSync(join(ROOT, "docs", page), "utf8").matchAll(/^```\w+\n(.*?)^```/gms)];
  const found = blocks.map(([, code]) => code).filter((code) => code.includes(mark));
  assert.equal(found.length, 1, `examples with ${mark} in ${page}`);
  return found[0];
}
