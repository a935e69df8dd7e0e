// The tiered strategy picks what Java picks, and Java reads the same rows afterwards.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { seeded, seeds } from "../support/histories.js";
import { startOracle } from "../support/oracle.js";
import { copyOf } from "../support/tables.js";

const java = startOracle();
after(java.stop);
const causes = new Set();

for (const seed of seeds(12)) {
  test(`seed ${seed}`, async () => {
    const random = seeded(seed);
    const options = {
      bucket: "1",
      "write-only": "true",
      "num-sorted-run.compaction-trigger": `${random.pick([2, 3, 4])}`,
      "num-levels": `${random.pick([3, 6])}`,
      "compaction.size-ratio": `${random.pick([1, 30])}`,
      "compaction.max-size-amplification-percent": `${random.pick([50, 200])}`,
      "compaction.force-up-level-0": `${random.chance(20)}`,
    };
    const write = (rows) => ({ op: "random", seed: random.below(1e6), commits: 1, rows, keys: 4000 });
    const steps = [write(3000), { op: "compact", mode: "full" }];
    const folder = await java.build({
      schema: { id: "INT NOT NULL", name: "STRING" },
      primaryKeys: ["id"],
      options,
      steps,
    });
    const layout = async (table) =>
      (await (await openTable(fsStore(table))).info()).buckets[0].levels.map(({ level, files, records }) => [
        level,
        files,
        records,
      ]);
    for (let round = 0; round < 6; round++) {
      await java.play(folder, write(random.pick([5, 5, 100, 600, 2500])));
      const deleted = Array.from({ length: 9 }, () => `{"_kind":"-D","id":${random.below(4000)}}\n`);
      if (random.chance(60)) await java.write(folder, deleted.join(""));
      const [ours, rows] = [copyOf(folder), await java.text("read", folder)];
      const table = await openTable(fsStore(ours));
      const plan = await table.plan({ strategy: "tiered" });
      await table.compact({ plan, verify: true });
      // Java's writer picks when it is asked to, and again when it prepares the commit.
      await table.compact({ strategy: "tiered" });
      await java.play(folder, { op: "compact", mode: "minor" });
      assert.deepEqual(await layout(ours), await layout(folder), `round ${round}: ${plan.tasks[0]?.reason}`);
      assert.deepEqual((await java.text("read", ours)).split("\n").sort(), rows.split("\n").sort());
      causes.add(plan.tasks[0]?.reason.split(":")[0] ?? "nothing");
    }
  });
}

test("the histories reach each rule", { skip: process.env.LITHIFY_SEED && "only one seed ran" }, () => {
  for (const cause of ["nothing", "size amplification", "runs of similar size", "too many runs"])
    assert.ok(causes.has(cause), cause);
});
