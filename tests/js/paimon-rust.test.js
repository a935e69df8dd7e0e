// paimon-rust 0.4.0 overwrote a copy of basic/single-bucket with its own rows. Its manifests' schemas are unions.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { assertSameRows } from "../support/rows.js";
import { collect, filesOf, fixture, newest, ROOT } from "../support/tables.js";

test("a table that paimon-rust wrote is read and compacted to Java's rows", async () => {
  const store = memoryStore(filesOf(join(ROOT, "tests/fixtures/paimon-rust")));
  const table = await openTable(store);
  assert.ok((await table.compact({ verify: true })).committed);
  const { expected } = fixture("basic/single-bucket");
  assertSameRows(newest(store.files, "schema"), await collect(table.rows()), expected);
});
