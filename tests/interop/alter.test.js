// `alter` takes and refuses what Java does, and makes the same schema.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { assertSameRows } from "../support/rows.js";
import { collect, copyOf, filesOf, newest } from "../support/tables.js";

const java = startOracle();
after(java.stop);

function asked(change) {
  const { add, drop, rename, retype, set, reset, type, to, value } = change;
  if (add || retype) return { [add ? "add" : "retype"]: [`${add ?? retype} ${type}`] };
  if (rename) return { rename: { [rename]: to } };
  return set ? { set: { [set]: value } } : drop ? { drop: [drop] } : { reset: [reset] };
}

/** Gives the folder that lithify altered, if both took the change. */
async function alterBoth(original, change) {
  const [ours, javas] = [copyOf(original), copyOf(original)];
  const refusal = await java.play(javas, { op: "alter", changes: [change] }).catch((error) => error);
  const altering = (await openTable(fsStore(ours))).alter(asked(change));
  if (refusal)
    return assert.rejects(altering, { code: /invalid-input|unsupported/ }, `${JSON.stringify(change)}: ${refusal}`);
  await assert.doesNotReject(altering, JSON.stringify(change));
  const [got, wanted] = [ours, javas].map((folder) => ({
    ...newest(filesOf(folder), "schema"),
    timeMillis: 0,
    id: 0,
    path: "",
  }));
  assert.deepEqual(got, wanted, JSON.stringify(change));
  return ours;
}

test("columns, nested fields and options", async () => {
  const original = await java.build({
    schema: {
      p: "INT NOT NULL",
      id: "INT NOT NULL",
      n: "INT",
      at: "ROW<city STRING, zip INT>",
      items: "ARRAY<ROW<a INT, b INT>>",
      scores: "MAP<STRING NOT NULL, ROW<a INT>>",
    },
    primaryKeys: ["p", "id"],
    partitionKeys: ["p"],
    options: { bucket: "2", "bucket-key": "id", "write-only": "true" },
    steps: [{ op: "random", seed: 1, rows: 20, columns: { p: { values: [1] } } }],
  });
  const paths = ["p", "id", "n", "none", "at", "at.zip", "items.element.a", "scores.value.a", "n.x"];
  let taken = 0;
  for (const change of [
    ...paths.flatMap((path) => [{ drop: path }, { rename: path, to: "other" }, { retype: path, type: "BIGINT" }]),
    ...["x", "n", "at.x", "items.element.x", "scores.value.x", "none.x"].map((add) => ({
      add,
      type: "ROW<a INT, b ARRAY<DATE>>",
    })),
    { add: "x", type: "INT NOT NULL" },
    { rename: "n", to: "at" },
    ...Object.entries({
      bucket: "4",
      "merge-engine": "first-row",
      "bucket-key": "p",
      "target-file-size": "1 mb",
      "sequence.field": "none",
      "deletion-vectors.enabled": "true",
      mine: "x",
    }).map(([set, value]) => ({ set, value })),
    { set: "bucket", value: "-1" },
    ...["write-only", "bucket-key", "bucket"].map((reset) => ({ reset })),
  ]) {
    const folder = await alterBoth(original, change);
    if (!folder) continue;
    taken++;
    const rows = await collect((await openTable(fsStore(folder))).rows());
    assertSameRows(newest(filesOf(folder), "schema"), rows, await java.text("read", folder));
  }
  assert.ok(taken > 15);
});

test("each change of type", async () => {
  const types = [
    "BOOLEAN",
    "INT",
    "BIGINT",
    "DOUBLE",
    "DECIMAL(10, 2)",
    "VARCHAR(5)",
    "STRING",
    "BYTES",
    "DATE",
    "TIME(0)",
    "TIME(3)",
    "TIMESTAMP(3)",
    "TIMESTAMP(6) WITH LOCAL TIME ZONE",
  ];
  const original = await java.build({
    schema: Object.fromEntries(types.map((type, at) => [`c${at}`, type])),
    steps: [],
  });
  for (const at of types.keys()) {
    for (const type of types.toSpliced(at, 1)) await alterBoth(original, { retype: `c${at}`, type });
  }
});

test("a rename carries every option along, also those that Java leaves behind", async () => {
  const options = (v, w) => ({
    bucket: "1",
    "merge-engine": "partial-update",
    [`fields.${v}.sequence-group`]: `${w},z`,
    [`fields.${w}.aggregate-function`]: "sum",
    [`fields.${w}.stats-mode`]: "counts",
    "file-index.bloom-filter.columns": `z,${w}`,
    [`file-index.bloom-filter.${w}.items`]: "100",
    "record-level.time-field": v,
  });
  const schema = { id: "INT NOT NULL", v: "INT", w: "INT", z: "INT" };
  const folder = await java.build({
    schema,
    primaryKeys: ["id"],
    options: options("v", "w"),
    steps: [{ op: "write", rows: [{ id: 1, v: 1, w: 2, z: 1 }] }],
  });
  await (await openTable(fsStore(folder))).alter({ rename: { v: "version", w: "total" } });
  assert.deepEqual(newest(filesOf(folder), "schema").options, options("version", "total"));
  await java.play(folder, { op: "write", rows: [{ id: 1, version: 2, total: 3, z: 7 }] });
  await java.text("compact", folder);
  assert.deepEqual(await java.lines("read", folder), [{ id: 1, version: 2, total: 5, z: 7 }]);
});
