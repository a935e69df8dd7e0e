// Java reads the same rows, with the same ids, after lithify has sorted or clustered them.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";

const java = startOracle();
after(java.stop);

const schema = {
  p: "INT NOT NULL",
  n: "BIGINT",
  name: "STRING",
  at: "TIMESTAMP(6)",
  tags: "MAP<INT NOT NULL, ARRAY<STRING>>",
};
const random = (seed, commits) => ({ op: "random", seed, commits, rows: 3000, columns: { p: { values: [1, 2] } } });
const marked = { op: "mark-deleted", seed: 1, rate: 0.3 };

for (const [name, options, steps] of [
  ["sort", { "row-tracking.enabled": "true", "deletion-vectors.enabled": "true" }, [marked]],
  ["cluster", { "row-tracking.enabled": "true", "file-index.bitmap.columns": "p" }, []],
  ["cluster", { bucket: "2", "bucket-key": "n", "bucket-append-ordered": "false" }, []],
]) {
  test(`${name} under ${Object.keys(options).join(", ")}`, async () => {
    const folder = await java.build({
      schema,
      partitionKeys: ["p"],
      options: { "write-only": "true", ...options },
      steps: [random(1, 8), ...steps],
    });
    const view = options["row-tracking.enabled"] ? ["--system", "row_tracking"] : [];
    const read = async () => (await java.text("read", folder, ...view)).split("\n").sort();
    const [table, expected] = [await openTable(fsStore(folder)), await read()];
    await table.compact({
      strategy: { name, columns: ["name", "at", "n"] },
      execution: { targetFileRows: 2000 },
      memoryBytes: 2 << 20,
      verify: true,
    });
    assert.deepEqual(await read(), expected);
    const { wrong, filtersThatSkipFiles } = await java.json("filters", folder);
    assert.deepEqual(
      [wrong, filtersThatSkipFiles > 0, (await table.validate({ deep: true })).findings],
      [[], true, []],
    );
    await java.text("compact", folder);
    await java.text("expire", folder, "--retain", 1);
    if (!options["row-tracking.enabled"]) assert.deepEqual(await read(), expected);
    await java.play(folder, random(2, 1));
    assert.equal((await read()).length, expected.length + 3000);
  });
}
