// Java Paimon reads what lithify compacted, skips by its statistics, and carries on with the table.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { assertSameRows, parseLines } from "../support/rows.js";
import { collect, copyOf, filesOf, fixture, fixtureNames, newest } from "../support/tables.js";
import { SCENARIOS } from "./scenarios.js";

const java = startOracle();
after(java.stop);

test("the peer is Java Paimon 2.0.0", async (t) => {
  const version = await java.json("version");
  t.diagnostic(`Java Paimon ${version.paimon} on Java ${version.java}`);
  assert.equal(version.paimon, "2.0.0");
});

for (const name of [...fixtureNames("basic"), "features/dynamic-bucket", "features/rescaled-buckets"]) {
  test(name, () => check(fixture(name).copy(), { javaCanWrite: name !== "features/rescaled-buckets" }));
}

for (const [name, { expect, ...scenario }] of Object.entries(SCENARIOS)) {
  test(name, async () => check(await java.build(scenario), { expect }));
}

test("binary bounds are kept only if signed and unsigned bytes agree on them", async () => {
  for (const [values, bounds] of [
    [
      ["01", "0580", "7f"],
      ["01", "7f"],
    ],
    [
      ["80", "fe01"],
      ["80", "fe01"],
    ],
    [["01", "80"], []],
    [["0100", "0180", "02"], []],
    [
      ["00", `01${"7f".repeat(20)}`],
      ["00", "02"],
    ],
  ]) {
    const folder = await java.build({ schema: { raw: "BYTES" } });
    const table = await openTable(fsStore(folder));
    await table.commit(await table.write(values.map((hex) => ({ raw: Buffer.from(hex, "hex") }))));
    assert.deepEqual((await java.json("files", folder)).binaryBounds, bounds);
  }
});

async function check(folder, { expect, javaCanWrite = true }) {
  const schema = newest(filesOf(folder), "schema");
  const expected = await java.text("read", folder);
  const twin = copyOf(folder);
  await java.text("compact", twin);

  const table = await openTable(fsStore(folder));
  await table.compact({ verify: true });
  assertSameRows(schema, await java.text("read", folder), expected, { message: "Java's read" });
  const [files, filters] = [await java.lines("files", folder), await java.json("filters", folder)];
  assert.deepEqual(filters.wrong, []);
  if (expect) expect({ files, filters, info: await table.info() });
  else await assertSameEntries(files, twin, filters, expected);
  if (!javaCanWrite) return;

  const doomed = expected.split("\n").filter((line, index) => line && index % 3 === 0);
  const survivors = parseLines(expected).filter((_, index) => index % 3 !== 0);
  await java.write(folder, doomed.map((line) => `{"_kind":"-D",${line.slice(1)}\n`).join(""));
  assertSameRows(schema, await collect(table.rows()), survivors, { message: "after Java's write" });
  await java.text("compact", folder);
  await java.text("expire", folder, "--retain", 1);
  assertSameRows(schema, await collect(table.rows()), survivors, { message: "after Java's compaction and expiry" });
  const onDisk = [...filesOf(folder).keys()].filter((path) => /bucket-\d+\/data-/.test(path));
  assert.equal(onDisk.length, (await table.info()).files, "expiry frees every replaced file");
}

/** Byte for byte, the keys and statistics in the manifest are those that Java's own compaction writes. */
async function assertSameEntries(files, twin, filters, rows) {
  // With a NaN lithify gives no bounds, where Java gives NaN.
  const hasNaN = rows.includes('"NaN"');
  const comparable = ({ file: _, binaryBounds: __, valueStats, ...entry }) =>
    JSON.stringify([entry, hasNaN || valueStats]);
  assert.deepEqual(files.map(comparable).sort(), (await java.lines("files", twin)).map(comparable).sort());
  if (!hasNaN) assert.equal(filters.filtersThatSkipFiles, (await java.json("filters", twin)).filtersThatSkipFiles);
}
