// A column's dictionary may take the memory that other columns leave idle.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { createTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { seeded } from "../support/histories.js";
import { scratch } from "../support/tables.js";

const [NAMES, NAME_BYTES, ROWS] = [8000, 44, 60_000];

test("a wide table keeps a large dictionary under a small budget", async () => {
  const idle = Array.from({ length: 80 }, (_, n) => `, idle${n} INT`).join("");
  const table = await createTable(fsStore(scratch()), {
    schema: `name STRING${idle}`,
    options: { "compaction.min.file-num": "2" },
  });
  const random = seeded(1);
  const name = () =>
    createHash("sha256")
      .update(`${random.below(NAMES)}`)
      .digest("base64");
  const rows = Array.from({ length: ROWS }, () => ({ name: name() }));
  for (const half of [rows.slice(0, ROWS / 2), rows.slice(ROWS / 2)]) await table.commit(await table.write(half));
  const { before, after } = await table.compact({ strategy: "binpack", memoryBytes: 24 << 20 });
  // Each name once, and two bytes for each row.
  assert.ok(after.bytes < NAMES * NAME_BYTES + 2 * ROWS && after.bytes < before.bytes, `${after.bytes} bytes`);
});
