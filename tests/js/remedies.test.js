// A remedy asks for the least loss, and following it works.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Forge, row } from "../support/forge.js";
import { collect, fixture, setOptions } from "../support/tables.js";

const STEPS = [[row(1), row(2)], [row(2), row(3)], "compact", [row(3), row(4)]];
const MANY = Array.from({ length: 3000 }, (_, id) => row(id));

async function remedyOf({ table }, code) {
  const { findings } = await table.validate({ deep: true });
  return findings.find((finding) => finding.code === code).remedy;
}

async function assertMended({ table }) {
  const { ok, findings } = await table.validate({ deep: true });
  assert.ok(ok, JSON.stringify(findings));
}

/** Key 1 has records at two levels above 0 when vectors are turned on. */
async function withLateVectors(options) {
  const forge = await Forge.of([MANY, "compact", [row(1, { n: 3 })], [row(1, { n: 4 })]], {
    options: { "num-sorted-run.compaction-trigger": 2, "num-levels": 6, ...options },
  });
  await forge.table.compact({ strategy: "tiered" });
  setOptions(forge.store, { "deletion-vectors.enabled": "true" });
  return forge;
}

const valueOfKey1 = async ({ table }) => (await collect(table.rows())).filter(({ id }) => id === 1).map(({ n }) => n);

test("vectors that were turned on late are mended by a compaction", async () => {
  const forge = await withLateVectors({});
  assert.match(await remedyOf(forge, "vector-missing"), /^Run lithify compact --strategy full/);
  await forge.table.compact();
  await assertMended(forge);
  assert.deepEqual(await valueOfKey1(forge), [4]);
});

test("they must be off for it where the levels hold parts of a sum", async () => {
  const forge = await withLateVectors({ "merge-engine": "aggregation", "fields.n.aggregate-function": "sum" });
  assert.match(
    await remedyOf(forge, "vector-missing"),
    /^Turn deletion-vectors.enabled off with lithify alter, run lithify compact/,
  );
  setOptions(forge.store, { "deletion-vectors.enabled": "false" });
  await forge.table.compact();
  setOptions(forge.store, { "deletion-vectors.enabled": "true" });
  await assertMended(forge);
  assert.deepEqual(await valueOfKey1(forge), [10 + 3 + 4]);
});

test("files that overlap in a level are merged", async () => {
  const forge = await Forge.of(STEPS);
  forge.editEntries(4, (_, file) => Object.assign(file, { _LEVEL: 5 }));
  assert.match(await remedyOf(forge, "level-overlap"), /^Run lithify compact.*force-rewrite-all-files/);
  setOptions(forge.store, { "compaction.force-rewrite-all-files": "true" });
  await forge.table.compact();
  assert.match(await remedyOf(forge, "level-overlap"), /^Only older versions.*expire drop the snapshots up to .*-4/);
  await forge.table.expire({ retain: 1 });
  await assertMended(forge);
  assert.deepEqual(await collect(forge.table.rows()), [row(1), row(2), row(3), row(4)]);
});

test("a misordered move ends with the expiry that it asks for", async () => {
  const forge = await Forge.of([[row(1)], "compact"]);
  forge.editEntries(2, (entries) => entries.reverse());
  assert.match(await remedyOf(forge, "move-order"), /lithify expire, past the snapshots before it/);
  await forge.table.expire({ retain: 1 });
  await assertMended(forge);
});

test("a gap is closed without deleting a snapshot", async () => {
  const forge = await Forge.of(STEPS);
  forge.remove("snapshot/snapshot-2");
  assert.match(await remedyOf(forge, "snapshot-gap"), /lithify repair/);
  await forge.table.repair();
  assert.ok(forge.files.has("snapshot/snapshot-1"));
  await assertMended(forge);
});

test("a loss that spares the newest rows never asks for a rollback", async () => {
  const plain = () => Forge.of(STEPS);
  const java = (name) => () => Forge.from(fixture(`features/${name}`));
  const removeAll = (pattern) => (forge) => {
    for (const path of [...forge.files.keys()].filter((path) => pattern.test(path))) forge.remove(path);
  };
  const tagged = (forge) => {
    forge.put("tag/tag-old", forge.files.get("snapshot/snapshot-2"));
    forge.remove(forge.dataFile(2));
    for (const id of [1, 2]) forge.remove(`snapshot/snapshot-${id}`);
  };
  for (const [make, damage, expected] of [
    [plain, (forge) => forge.remove(forge.dataFile(1)), /expire drop the snapshots up to snapshot\/snapshot-2/],
    [plain, (forge) => forge.remove(forge.list(1)), /repair drop snapshot\/snapshot-1 and the older/],
    [plain, tagged, /drop tag\/tag-old/],
    [plain, (forge) => forge.editSnapshot(4, { statistics: "stat-1" }), /analyse/],
    [plain, (forge) => forge.editEntries(4, (_, file) => file._EXTRA_FILES.push("x.index")), /does without it/],
    [java("changelog-input"), removeAll(/\/changelog-/), /streaming readers/],
    [java("dynamic-bucket"), removeAll(/^index\//), /rebuilds it/],
  ]) {
    const forge = await make();
    damage(forge);
    const remedies = (await forge.table.validate()).findings.map(({ remedy }) => remedy).join("\n");
    assert.match(remedies, expected);
    assert.doesNotMatch(remedies, /roll/i);
  }
});

test("no remedy names a command that lithify refuses on the table", async () => {
  const forge = await Forge.of([...STEPS, ...[5, 6, 7, 8, 9].map((id) => [row(id)])]);
  forge.remove(forge.dataFile(1));
  const remedies = async () => {
    const { findings, advice } = await forge.table.validate();
    assert.deepEqual([findings.length, advice.length], [1, 2]);
    return [...findings, ...advice].map(({ remedy }) => remedy).join("\n");
  };
  assert.match(await remedies(), /lithify expire .*(\nRun lithify compact\.){2}/);
  setOptions(forge.store, { "metadata.iceberg.storage": "hive-catalog" });
  await assert.rejects(forge.table.compact(), { code: "unsupported" });
  await assert.rejects(forge.table.expire({ retain: 1 }), { code: "unsupported" });
  assert.match(await remedies(), /have lithify repair drop .*(\nHave Flink or Spark .*iceberg.*){2}/);
});
