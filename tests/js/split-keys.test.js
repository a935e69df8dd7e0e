// `validate --deep` finds a key that lies in two buckets, and leaves alone one that has rightly moved.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Forge, row } from "../support/forge.js";
import { collect } from "../support/tables.js";

const range = (count) => Array.from({ length: count }, (_, id) => row(id));
const codesOf = ({ findings }) => [...new Set(findings.map(({ code }) => code))];
const dynamic = (steps, keysPerBucket) =>
  Forge.of(steps, { options: { bucket: -1, "dynamic-bucket.target-row-num": keysPerBucket } });

/** Writes as a second writer does that has not seen the first one's keys. */
async function writeBlindly({ files, table }, rows) {
  const indexes = [...files].filter(([path]) => path.startsWith("index/"));
  for (const [path, bytes] of indexes) files.set(path, Buffer.alloc(bytes.length, 1));
  const messages = await table.write(rows);
  for (const [path, bytes] of indexes) files.set(path, bytes);
  await table.commit(messages);
}

/** Takes the partition column out of the primary key. The files stay as they are. */
function crossPartitions(forge) {
  const schema = JSON.parse(Buffer.from(forge.files.get("schema/schema-0")));
  forge.put("schema/schema-0", JSON.stringify({ ...schema, primaryKeys: ["id"] }));
  return forge.table;
}

test("dynamic buckets: a key that was assigned twice, or deleted in the wrong bucket", async () => {
  for (const again of [row(1), row(1, { _kind: "-D" })]) {
    const forge = await dynamic([range(2), [row(1, { p: "b" }), row(2), row(3)]], 2);
    assert.deepEqual((await forge.table.validate({ deep: true })).findings, []);
    await writeBlindly(forge, [again]);
    await forge.table.commit(await forge.table.write([row(9)]));
    const report = await forge.table.validate({ deep: true });
    assert.deepEqual(
      report.findings.map(({ code, file, message }) => [code, file, message]),
      [["key-in-two-buckets", forge.dataFile(3), `${forge.dataFile(1)}, in another bucket, holds 1 of its keys too`]],
    );
    assert.deepEqual([report.ok, report.newestWholeSnapshot], [false, 2]);
  }
});

test("keys that do not fit in the memory budget together are all compared", async () => {
  const forge = await dynamic([range(60_000)], 20_000);
  await writeBlindly(
    forge,
    range(60_000).filter(({ id }) => id % 200 === 0),
  );
  const { findings } = await forge.table.validate({ deep: true, memoryBytes: 2 << 20 });
  assert.deepEqual(codesOf({ findings }), ["key-in-two-buckets"]);
  assert.match(findings[0].message, /holds 100 of its keys/);
});

test("across partitions: only a key that is live in two", async () => {
  const moved = [row(1, { _kind: "-D" }), row(1, { p: "b" })];
  const back = [row(1, { p: "b", _kind: "-D" }), row(1)];
  for (const [steps, rows] of [
    [[moved], 1],
    [["compact", moved], 1],
    [[moved, back], 1],
    [[moved, "compact", back], 1],
    [[[row(1, { p: "b" })]], 2],
    [[moved, [row(1)]], 2],
  ]) {
    const table = crossPartitions(await dynamic([[row(1)], ...steps], 10));
    assert.equal((await collect(table.rows())).length, rows);
    assert.deepEqual(codesOf(await table.validate({ deep: true })), rows > 1 ? ["key-in-two-buckets"] : []);
  }
});

test("fixed buckets: a key that is also in a wrong bucket, or in one of another count", async () => {
  for (const [bucket, total, other] of [
    [1, 2, "wrong-bucket"],
    [2, 4, "bucket-count"],
  ]) {
    const forge = await Forge.of([[row(2)], [row(2)]], { options: { bucket: 2, "bucket-function.type": "mod" } });
    const path = forge.editEntries(2, ([entry]) => Object.assign(entry, { _BUCKET: bucket, _TOTAL_BUCKETS: total }));
    forge.put(path.replace("bucket-0", `bucket-${bucket}`), forge.files.get(path));
    assert.deepEqual(codesOf(await forge.table.validate({ deep: true })).sort(), ["key-in-two-buckets", other].sort());
  }
});
