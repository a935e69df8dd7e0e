// JDK 19 changed how Java prints some floats, which names partitions and decides casts. The oracle's JDK is the judge.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { assertSameRows } from "../support/rows.js";
import { collect, filesOf, newest } from "../support/tables.js";

const java = startOracle();
after(java.stop);

const jdk = Number.parseInt((await java.json("version")).java, 10);
const ASKS_FOR_JDK = { code: "unsupported", message: /JDK/, hint: /--jdk/ };

const partitioned = (values) => ({
  schema: { id: "INT", f: "FLOAT", d: "DOUBLE" },
  partitionKeys: ["f", "d"],
  options: { "write-only": "true", "compaction.min.file-num": "2" },
  steps: [0, 1].map((id) => ({ op: "write", rows: values.map(([f, d]) => ({ id, f, d })) })),
});
const foldersIn = (folder) => readdirSync(folder).filter((name) => name.startsWith("f="));

test("the folders of partitions are found, and show how to name new ones", async () => {
  const folder = await java.build(
    partitioned([
      [5e10, 2e23],
      [1.5, 2e23],
      [1.5, 0.1],
    ]),
  );
  const [schema, table] = [newest(filesOf(folder), "schema"), await openTable(fsStore(folder))];
  assertSameRows(schema, await collect(table.rows()), await java.text("read", folder));
  await table.commit(await table.write([5e10, 6.753689e7].map((f) => ({ id: 2, f, d: 2e23 }))));
  assert.equal(foldersIn(folder).length, 3);
  assert.ok((await table.compact({ verify: true })).committed);
  await table.expire({ retain: 1 });
  assert.deepEqual((await table.validate({ deep: true })).findings, []);
  assert.deepEqual((await table.clean({ olderThanMillis: 0 })).paths, []);
  assert.equal((await java.lines("read", folder)).length, 8);
});

test("where no folder shows the JDK, a partition that depends on it is written only once it is named", async () => {
  const folder = await java.build(partitioned([[1.5, 0.1]]));
  const table = await openTable(fsStore(folder));
  await table.commit(await table.write({ id: 2, f: 2.5, d: 1e-9 }));
  const [before, row] = [filesOf(folder), { id: 3, f: 5e10, d: 0.1 }];
  await assert.rejects(table.write(row), ASKS_FOR_JDK);
  assert.deepEqual(filesOf(folder), before);
  await table.commit(await table.write(row, { jdk }), { jdk });
  assert.equal((await java.lines("read", folder)).length, 4);
});

test("floats that became text or decimals are refused without the JDK, and right with it", async () => {
  // Bits from a linear congruential generator, and every power of two.
  const bits = new BigUint64Array(4000);
  for (let at = 0; at < bits.length; at++) bits[at] = (bits[at - 1] ?? 1n) * 6364136223846793005n + 1n;
  const powers = (least, count) => Array.from({ length: count }, (_, at) => 2 ** (least + at));
  const doubles = [...powers(-1074, 2098), ...new Float64Array(bits.buffer)].filter(Number.isFinite);
  const floats = [...powers(-149, 277), ...new Float32Array(bits.buffer)].filter(Number.isFinite);
  const rows = doubles.map((d, id) => ({ id, d, f: floats[id], exact: floats[id] }));
  const changes = Object.entries({ d: "STRING", f: "STRING", exact: "DECIMAL(38, 4)" });
  const folder = await java.build({
    schema: { id: "INT NOT NULL", d: "DOUBLE", f: "FLOAT", exact: "DOUBLE" },
    primaryKeys: ["id"],
    options: { bucket: "1", "write-only": "true" },
    steps: [
      ...[rows, rows.slice(0, 2)].map((rows) => ({ op: "write", rows })),
      { op: "alter", changes: changes.map(([retype, type]) => ({ retype, type })) },
    ],
  });
  const [before, expected, table] = [
    filesOf(folder),
    await java.text("read", folder),
    await openTable(fsStore(folder)),
  ];
  await assert.rejects(table.compact(), ASKS_FOR_JDK);
  assert.deepEqual(filesOf(folder), before);
  await table.compact({ verify: true, jdk });
  assertSameRows(newest(before, "schema"), await collect(table.rows()), expected);
});
