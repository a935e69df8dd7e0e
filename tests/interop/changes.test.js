// Java and lithify compact copies of one table, round after round. The rows, the changelog and the deletion vectors
// must agree, and either copy then goes on to the next round.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { randomRows, randomTable, seeded, seeds } from "../support/histories.js";
import { startOracle } from "../support/oracle.js";
import { assertSameRows } from "../support/rows.js";
import { collect, copyOf, filesOf, newest } from "../support/tables.js";
import { assertSameChangelog, randomChangeOptions, snapshotOf } from "./changes.js";

const java = startOracle();
after(java.stop);
const reached = { partial: 0, moved: 0, marked: 0, reported: 0, bothFailed: 0, finished: 0 };
/** The commonest table, and the only one whose files can leave level 0 without being rewritten. */
const PLAIN = {
  columns: { ratio: "DOUBLE", tags: "MAP<STRING NOT NULL, INT>" },
  options: { "merge-engine": "deduplicate" },
  kinds: [...Array(15).fill("+I"), "-D"],
};

for (const seed of seeds(24)) {
  test(`seed ${seed}`, async () => {
    const random = seeded(seed);
    const table = seed % 4 === 0 ? PLAIN : randomTable(random);
    const options = { ...table.options, ...randomChangeOptions(random, table), bucket: "1", "write-only": "true" };
    // Every file then counts as big, and moves if it can.
    if (random.chance(40)) options["compaction.small-file-ratio"] = "0.000001";
    await play(random, table, options).catch((error) => {
      throw new Error(`LITHIFY_SEED=${seed} ${JSON.stringify({ columns: table.columns, options })}\n${error.message}`);
    });
  });
}

test("the histories reach each case", { skip: process.env.LITHIFY_SEED && "only one seed ran" }, (t) => {
  t.diagnostic(JSON.stringify(reached));
  const { bothFailed, ...wanted } = reached;
  for (const [name, count] of Object.entries(wanted)) assert.ok(count > 0, name);
  assert.ok(reached.finished > 3 * bothFailed);
});

async function play(random, table, options) {
  const schema = { id: "INT NOT NULL", ...table.columns, pad: "STRING" };
  let folder = await java.build({ schema, primaryKeys: ["id"], options });
  const write = (count, keyOf) => java.play(folder, { op: "write", rows: randomRows(random, table, count, keyOf) });
  // Elsewhere lithify merges more runs than Java does, where Java's pick could change the rows.
  const looksUp = /vectors|lookup/.test(JSON.stringify(options)) && options["merge-engine"] !== "first-row";
  const picksAlike = looksUp || options["merge-engine"] === "deduplicate";
  for (let round = 0; round < 5; round++) {
    try {
      // A first run so big that later compactions leave it alone.
      let next = 0;
      if (round === 0) await write(40, () => ({ id: 2 * next++, pad: noise(random, 600) }));
      for (let commits = round === 0 ? 0 : 1 + random.below(2); commits > 0; commits--) {
        const from = random.pick([0, 0, 8, 74]);
        await write(1 + random.below(12), () => ({ id: from + random.below(8), pad: null }));
      }
    } catch (error) {
      assert.match(error.message, /overflow|expansion|by zero|undefined/i);
      return reached.bothFailed++;
    }
    const copies = await compactBoth(folder, round > 0 && picksAlike && random.chance(80));
    if (!copies) return reached.bothFailed++;
    folder = random.pick(copies);
  }
  reached.finished++;
}

function noise(random, length) {
  return String.fromCharCode(...Array.from({ length }, () => 48 + random.below(42)));
}

/** Returns both copies, or nothing if both failed. */
async function compactBoth(javas, isMinor) {
  const [ours, since] = [copyOf(javas), snapshotOf(javas)];
  const [table, schema] = [await openTable(fsStore(ours)), newest(filesOf(ours), "schema")];
  const reads = await Promise.allSettled([collect(table.rows()), java.text("read", javas)]);
  assert.equal(reads[0].status, reads[1].status, `${reads[0].reason ?? reads[1].reason}`);
  if (reads[0].value) assertSameRows(schema, reads[0].value, reads[1].value, { message: "lithify's read before" });

  const plan = await table.plan({ strategy: isMinor ? "tiered" : "full" });
  const compact = async () => {
    await table.commit(await table.execute({ plan, verify: true }));
    // Java's writer picks when it is asked to, and again when it prepares the commit.
    if (isMinor) await table.compact({ strategy: "tiered" });
  };
  const step = { op: "compact", mode: isMinor ? "minor" : "full" };
  const [own, theirs] = await Promise.allSettled([compact(), java.play(javas, step)]);
  assert.equal(own.status, theirs.status, `${own.reason ?? theirs.reason}`);
  if (own.reason) return assert.match(own.reason.message, /overflow|retract/);

  const expected = await java.text("read", javas);
  assertSameRows(schema, await java.text("read", ours), expected, { message: "Java's read" });
  assertSameRows(schema, await collect(table.rows()), expected, { message: "lithify's read" });
  reached.reported += await assertSameChangelog(java, [ours, since], [javas, since]);
  const [task] = plan.tasks;
  if (task?.outputLevel < 5) {
    const marks = await marksAtTop(ours);
    assert.deepEqual(marks, await marksAtTop(javas));
    reached.partial++;
    reached.moved += task.moves.length;
    reached.marked += marks.length;
  }
  return [ours, javas];
}

/** As Java counts them from the vectors themselves, for the top level, which neither side has rewritten. */
async function marksAtTop(folder) {
  const files = (await java.lines("files", folder)).filter((file) => file.level === 5);
  return files.filter((file) => file.dvCardinality).map((file) => [file.rowCount, file.dvCardinality]);
}
