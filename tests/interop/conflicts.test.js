// Java changes a table between lithify's plan and its commit.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { viaJava } from "../support/messages.js";
import { startOracle } from "../support/oracle.js";
import { assertSameRows } from "../support/rows.js";
import { filesOf, newest } from "../support/tables.js";

const java = startOracle();
after(java.stop);

const random = (seed, commits = 1) => ({ op: "random", seed, rows: 20, keys: 30, commits });
const alter = (...changes) => ({ op: "alter", changes });
const overwrite = { ...random(9), op: "overwrite", partition: {} };

for (const [what, steps, isConflict] of [
  ["an append", [random(2)], false],
  ["a new column that is then written", [alter({ add: "late", type: "STRING" }), random(2)], false],
  ["a renamed column", [alter({ rename: "n", to: "m" })], false],
  ["a compaction", [{ op: "compact" }], true],
  ["an overwrite", [overwrite], true],
  ["a rescale", [alter({ set: "bucket", value: "3" }), overwrite], true],
]) {
  for (const form of ["JSON", "binary"]) {
    test(`${what} is ${isConflict ? "a" : "no"} conflict for messages in ${form}`, async () => {
      const folder = await java.build({
        schema: { id: "INT NOT NULL", n: "INT" },
        primaryKeys: ["id"],
        options: { bucket: "2", "write-only": "true" },
        steps: [random(1, 3)],
      });
      const table = await openTable(fsStore(folder));
      const made = await table.execute();
      const messages = form === "JSON" ? made : await viaJava(made);
      for (const step of steps) await java.play(folder, step);
      const [rows, files] = [await java.text("read", folder), filesOf(folder)];
      if (isConflict) {
        await assert.rejects(table.commit(messages), { code: "conflict" });
        return assert.deepEqual(filesOf(folder), files);
      }
      assert.ok((await table.commit(messages)).committed);
      assertSameRows(newest(files, "schema"), await java.text("read", folder), rows);
    });
  }
}
