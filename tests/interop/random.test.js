// One random history goes through Java and through lithify. Each then reads and compacts what the other wrote.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { createTable, openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { columnList, randomRows, randomTable, seeded, seeds, VALUES } from "../support/histories.js";
import { startOracle } from "../support/oracle.js";
import { assertSameRows } from "../support/rows.js";
import { collect, filesOf, newest, scratch } from "../support/tables.js";
import { assertSameChangelog, randomChangeOptions } from "./changes.js";

const java = startOracle();
after(java.stop);

const KEY_TYPES = [
  "BOOLEAN",
  "TINYINT",
  "INT",
  "BIGINT",
  "DOUBLE",
  "DECIMAL(6, 2)",
  "DECIMAL(20, 4)",
  "STRING",
  "BYTES",
  "DATE",
  "TIMESTAMP(9)",
];
const PARTITION_TYPES = ["BOOLEAN", "INT", "DECIMAL(20, 4)", "STRING", "DATE", "TIMESTAMP(3)"];
const WIDER = { TINYINT: "INT", INT: "BIGINT", FLOAT: "DOUBLE" };
const outcomes = { agreed: 0, bothFailed: 0 };

for (const seed of seeds(80)) {
  test(`seed ${seed}`, async () => {
    const random = seeded(seed);
    const scenario = randomScenario(random);
    await play(random, scenario).catch((error) => {
      const { columns, keyColumns, options } = scenario;
      throw new Error(`LITHIFY_SEED=${seed} ${JSON.stringify({ keyColumns, columns, options })}\n${error.message}`);
    });
  });
}

test("most histories run to their end", (t) => {
  t.diagnostic(JSON.stringify(outcomes));
  assert.ok(process.env.LITHIFY_SEED || outcomes.agreed > 3 * outcomes.bothFailed);
});

function randomScenario(random) {
  const { pick, chance } = random;
  const isAppend = chance(15);
  const table = isAppend
    ? { columns: randomTable(random).columns, options: {}, kinds: ["+I", "+U"] }
    : randomTable(random);
  const keyColumns = { id: pick(KEY_TYPES), ...(chance(30) && { id2: pick(KEY_TYPES) }) };
  const options = { ...table.options, "write-only": "true", bucket: pick(["1", "2", "7"]) };
  if (isAppend) Object.assign(options, chance(50) ? { bucket: "-1" } : { "bucket-key": "id" });
  const bucketTypes = isAppend ? [keyColumns.id] : Object.values(keyColumns);
  if (options.bucket !== "-1" && !bucketTypes.includes("TIMESTAMP(9)") && chance(30)) {
    options["bucket-function.type"] = /^(BIG)?INT$/.test(bucketTypes) ? pick(["mod", "hive"]) : "hive";
  }
  if (chance(35)) keyColumns.p = pick(PARTITION_TYPES);
  if (chance(30)) options["partition.legacy-name"] = "false";
  if (!isAppend && chance(20)) options["data-file.thin-mode"] = "true";
  if (!isAppend && chance(40)) Object.assign(options, randomChangeOptions(random, table));
  const keys = { primaryKeys: isAppend ? [] : Object.keys(keyColumns), partitionKeys: keyColumns.p ? ["p"] : [] };
  return { ...table, keyColumns, options, keys };
}

async function play(random, scenario) {
  const { columns, keyColumns, options, keys } = scenario;
  const schema = { ...keyColumns, ...columns };
  const [javas, ours] = [await java.build({ schema, options, ...keys }), join(scratch(), "table")];
  const table = await createTable(fsStore(ours), { schema: columnList(schema), options, ...keys });
  const withoutTime = (folder) => ({ ...newest(filesOf(folder), "schema"), timeMillis: 0 });
  assert.deepEqual(withoutTime(ours), withoutTime(javas));

  const keyValues = () =>
    Object.fromEntries(Object.entries(keyColumns).map(([name, type]) => [name, VALUES[type](random)]));
  const someKeys = Array.from({ length: 5 }, keyValues);
  for (let step = 0; step < 4; step++) {
    const rows = randomRows(random, scenario, 1 + random.below(14), () => random.pick(someKeys));
    const write = async () => table.commit(await table.write(rows));
    if (!(await both(java.play(javas, { op: "write", rows }), write()))) return;
    if (step === 0) assert.deepEqual(await entries(ours), await entries(javas));
    if (step === 1 && random.chance(40)) await alter(random, scenario, [javas, ours]);
    if (step % 2 === 0 || (step === 1 && random.chance(60))) continue;
    if (!(await readAlike(javas, ours))) return;
    if (!(await both(java.text("compact", ours), (await openTable(fsStore(javas))).compact({ verify: true })))) return;
    await readAlike(javas, ours);
  }
  if (options["changelog-producer"]) await assertSameChangelog(java, [ours, 0], [javas, 0]);
  outcomes.agreed++;
}

/** Both must succeed, or both fail: on an overflow, or a retraction that has no exact result. */
async function both(ofJava, ofLithify) {
  const [theirs, ours] = await Promise.allSettled([ofJava, ofLithify]);
  assert.equal(ours.status, theirs.status, `${theirs.reason ?? ours.reason}`);
  if (ours.reason) assert.match(ours.reason.message, /overflow|retract/);
  outcomes.bothFailed += ours.reason ? 1 : 0;
  return !ours.reason && [theirs.value, ours.value];
}

async function readAlike(javas, ours) {
  let expected;
  for (const [name, folder] of Object.entries({ javas, ours })) {
    const reads = await both(java.text("read", folder), collect((await openTable(fsStore(folder))).rows()));
    if (!reads) return false;
    const schema = newest(filesOf(folder), "schema");
    expected ??= reads[0];
    assertSameRows(schema, reads[0], expected, { message: `Java's read of ${name}` });
    assertSameRows(schema, reads[1], expected, { message: `lithify's read of ${name}` });
  }
  return true;
}

/** Folders, buckets, sequence numbers, keys and statistics. With a NaN or a zero, Java's bounds are looser or NaN. */
async function entries(folder) {
  const hasFloats = /FLOAT|DOUBLE/.test(JSON.stringify(newest(filesOf(folder), "schema").fields));
  const comparable = ({ file: _, binaryBounds: __, keyStats, valueStats, ...entry }) =>
    JSON.stringify([entry, hasFloats || [keyStats, valueStats]]);
  return (await java.lines("files", folder)).map(comparable).sort();
}

async function alter(random, { columns, options }, folders) {
  const changes = [{ add: "added", type: "STRING" }];
  const [name, type] = random.pick(Object.entries(columns));
  const isInOptions = JSON.stringify(options).includes(name);
  if (WIDER[type]) changes.push({ retype: name, type: WIDER[type] });
  else if (!isInOptions) changes.push(random.chance(50) ? { drop: name } : { rename: name, to: "renamed" });
  for (const folder of folders) await java.play(folder, { op: "alter", changes });
  columns.added = "STRING";
  if (changes[1]?.to) columns.renamed = type;
  if (changes[1] && !changes[1].retype) delete columns[name];
}
