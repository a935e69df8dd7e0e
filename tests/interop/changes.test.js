// Java and lithify compact copies of one table, round after round. The rows, the changelog and the deletion vectors
// must agree, and either copy then goes on to the next round.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { messagesToJava, openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { randomRows, randomTable, seeded, seeds } from "../support/histories.js";
import { startOracle } from "../support/oracle.js";
import { assertSameRows } from "../support/rows.js";
import { collect, copyOf, filesOf, fixture, newest, scratch } from "../support/tables.js";
import { assertSameChangelog, liftLevelZero, randomChangeOptions, snapshotOf } from "./changes.js";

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
    if (random.chance(30)) options["data-file.thin-mode"] = "true";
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
  const schema = { ...table.columns, id: "INT NOT NULL", pad: "STRING" };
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
    if (round === 2) await java.play(folder, { op: "alter", changes: [{ add: "added", type: "INT" }] });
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
  assert.deepEqual((await table.validate({ deep: true })).findings, []);
  reached.reported += await assertSameChangelog(java, [ours, since], [javas, since]);
  const [task] = plan.tasks;
  // With five runs left, the second pick depends on the size of each side's own new file.
  if (task?.outputLevel < 5 && plan.after.maxSortedRuns < 5) {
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

const ROW = "ROW<d DOUBLE, m MAP<INT NOT NULL, INT>>";
for (const producer of ["lookup", "full-compaction"]) {
  test(`row-deduplicate under ${producer} finds the same values equal as Java`, async () => {
    const schema = {
      id: "INT NOT NULL",
      f: "FLOAT",
      d: "DOUBLE",
      b: "BYTES",
      a: "ARRAY<DOUBLE>",
      m: "MAP<STRING NOT NULL, DOUBLE>",
      s: "MULTISET<INT NOT NULL>",
      r: ROW,
      rs: `ARRAY<${ROW}>`,
    };
    const floats = [
      ["NaN", "NaN"],
      [0, "-0.0"],
      [1.5, 1.5],
      [null, null],
      [null, 0],
    ];
    const entries = (a, b) => [
      [
        [a, b],
        [a, b],
      ],
      [
        [a, b],
        [b, a],
      ],
      [[a], [a, b]],
      [[], null],
    ];
    const pairs = [
      ...floats.flatMap((pair) =>
        [
          (f) => ({ f }),
          (d) => ({ d }),
          (d) => ({ a: [d] }),
          (d) => ({ m: [["k", d]] }),
          (d) => ({ r: { d, m: null } }),
        ].map((row) => pair.map(row)),
      ),
      ...entries(["a", 1], ["b", null]).map((pair) => pair.map((m) => ({ m }))),
      ...entries([1, 1], [2, 3]).flatMap((pair) => [
        pair.map((s) => ({ s })),
        pair.map((m) => ({ r: { d: null, m } })),
      ]),
      [{ rs: [{ d: null, m: [] }] }, { rs: [{ d: null, m: [] }] }],
      [{ b: "AAE=" }, { b: "AAE=" }],
      [{ a: [1, 2] }, { a: [2, 1] }],
    ];
    const [before, later] = [0, 1].map((side) => ({
      op: "write",
      rows: pairs.map((pair, id) => ({ id, ...pair[side] })),
    }));
    const options = {
      bucket: "1",
      "write-only": "true",
      "changelog-producer": producer,
      "changelog-producer.row-deduplicate": "true",
    };
    const javas = await java.build({ schema, primaryKeys: ["id"], options, steps: [before, { op: "compact" }, later] });
    const ours = copyOf(javas);
    await (await openTable(fsStore(ours))).compact();
    await java.text("compact", javas);
    const updated = async (folder) =>
      (await java.lines("changelog", folder, 3, 4))
        .filter((row) => row._kind === "+U")
        .map(({ id }) => JSON.stringify(pairs[id]));
    assert.deepEqual(await updated(ours), await updated(javas));
  });
}

for (const name of ["deletion-vectors-level-0", "changelog-lookup", "append-dv-partial-compaction"]) {
  test(`Java commits lithify's message for ${name}, and carries on`, async () => {
    const { copy, expectedCompacted } = fixture(`features/${name}`);
    const [folder, twin, file] = [copy(), copy(), join(scratch(), "messages")];
    const [since, strategy] = [snapshotOf(folder), name.startsWith("append") ? "binpack" : liftLevelZero];
    writeFileSync(file, await messagesToJava(await (await openTable(fsStore(folder))).execute({ strategy })));
    await java.text("commit", folder, file);
    await (await openTable(fsStore(twin))).compact({ strategy });
    await assertSameChangelog(java, [folder, since], [twin, since]);
    for (const command of [["read"], ["compact"], ["expire", "--retain", 1]]) {
      await java.text(command[0], folder, ...command.slice(1));
      assertSameRows(newest(filesOf(folder), "schema"), await java.text("read", folder), expectedCompacted);
    }
  });
}
