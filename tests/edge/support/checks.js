// Java's verdict on files that came out of a store.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after } from "node:test";
import { startOracle } from "../../support/oracle.js";
import { assertSameRows } from "../../support/rows.js";
import { newest, scratch } from "../../support/tables.js";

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
