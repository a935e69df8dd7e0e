// A compaction that spills gives the rows, vectors and changelog that Java's does.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { copyOf } from "../support/tables.js";

const java = startOracle();
after(java.stop);

const random = (seed, commits) => {
  return {
    op: "random",
    seed,
    commits,
    rows: 60,
    keys: 300,
    deleteRate: 0.1,
    columns: { pad: { min: 200, max: 300 } },
  };
};

for (const options of [
  { "changelog-producer": "lookup", "deletion-vectors.enabled": "true" },
  { "changelog-producer": "full-compaction" },
]) {
  test(JSON.stringify(options), async () => {
    const folder = await java.build({
      schema: { id: "INT NOT NULL", pad: "STRING" },
      primaryKeys: ["id"],
      options: { bucket: "1", "write-only": "true", ...options },
      steps: [random(1, 3), { op: "compact" }, random(2, 40)],
    });
    const [javas, store] = [copyOf(folder), fsStore(folder)];
    let spills = 0;
    const put = (path, bytes) => store.put(path, bytes).then(() => (spills += path.includes("/spill-")));
    const table = await openTable({ ...store, put });
    const { snapshot } = await table.compact({ memoryBytes: 1 << 20, verify: true });
    await java.text("compact", javas);
    assert.ok(spills > 0);
    assert.equal(await java.text("read", folder), await java.text("read", javas));
    const changelog = (of) => java.text("changelog", of, snapshot - 1, snapshot);
    assert.equal(await changelog(folder), await changelog(javas));
  });
}
