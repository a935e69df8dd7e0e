// lithify reads the manifests that Java writes in ORC, and Java those that lithify writes.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { openTable as inspect } from "lithify/plan";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { assertSameRows, sorted } from "../support/rows.js";
import { collect, filesOf, newest } from "../support/tables.js";

const java = startOracle({ timeZone: "America/Los_Angeles" });
after(java.stop);

const random = (seed, more) => ({
  op: "random",
  seed,
  commits: 3,
  rows: 300,
  columns: { p: { min: 0, max: 40 } },
  ...more,
});
const scenarioOf = (options, primaryKeys = ["p", "id"]) => ({
  schema: { p: "INT NOT NULL", id: "INT NOT NULL", name: "STRING" },
  partitionKeys: ["p"],
  primaryKeys,
  options: { "manifest.format": "orc", ...options },
  steps: [random(1, { edgeRate: 0 })],
});
const formatsIn = (folder) =>
  new Set(
    [...filesOf(folder)]
      .filter(([path]) => path.startsWith("manifest/"))
      .map(([, bytes]) => String(bytes.subarray(0, 3))),
  );
const entriesOf = async (folder) => sorted(await java.lines("read", folder, "--system", "files"));

for (const [name, scenario] of Object.entries({
  "zstd, with deletion vectors": scenarioOf({ bucket: "2", "deletion-vectors.enabled": "true" }),
  "zlib, with dynamic buckets": scenarioOf({ "manifest.compression": "zlib", "metadata.stats-mode": "none" }),
  "lz4, with a changelog": scenarioOf({ bucket: "1", "manifest.compression": "lz4", "changelog-producer": "input" }),
  "snappy, with row ids": scenarioOf({ "manifest.compression": "snappy", "row-tracking.enabled": "true" }, []),
  "none, with indexes": scenarioOf({ "manifest.compression": "none", "file-index.bitmap.columns": "name" }, []),
})) {
  test(name, async () => {
    const folder = await java.build(scenario);
    const [table, schema] = [
      await openTable(fsStore(folder), { timeZone: "America/Los_Angeles" }),
      newest(filesOf(folder), "schema"),
    ];
    const assertAgreed = async () => {
      assertSameRows(schema, await collect(table.rows()), await java.text("read", folder));
      assert.deepEqual((await table.validate({ deep: true })).findings, []);
    };
    await assertAgreed();
    if (name.startsWith("lz4")) await assert.rejects((await inspect(fsStore(folder))).files(), { code: "unsupported" });
    else assert.deepEqual(await (await inspect(fsStore(folder))).files(), await table.files());

    // Every entry passes through lithify's manifests, and must come out as it went in, with its local time.
    const before = await entriesOf(folder);
    await table.alter({ set: { "manifest.merge-min-count": 1 } });
    await table.commit(await table.write({ p: 99, id: 1 }));
    assert.deepEqual(
      (await entriesOf(folder)).filter((entry) => !entry.includes("p=99")),
      before,
    );

    await table.compact({ verify: true });
    await table.delete("p < 30");
    await table.expire({ retain: 1 });
    await assertAgreed();
    await java.play(folder, random(2, { commits: 1, edgeRate: 0 }));
    await java.text("compact", folder);
    await java.text("expire", folder, "--retain", 1);
    await assertAgreed();
    assert.deepEqual(formatsIn(folder), new Set(["ORC"]));
  });
}

test("a table that does not name the format keeps it, and no alter changes it", async () => {
  const folder = await java.build(scenarioOf({ bucket: "1", "write-only": "true" }));
  const [table, path] = [await openTable(fsStore(folder)), join(folder, "schema/schema-0")];
  await assert.rejects(table.alter({ reset: ["manifest.format"] }), { code: "invalid-input" });
  writeFileSync(path, readFileSync(path, "utf8").replace("manifest.format", "comment"));
  assert.equal((await table.compact()).committed, true);
  assert.deepEqual(formatsIn(folder), new Set(["ORC"]));
});

test("a flipped bit in any byte is an error or another value, and never a trap", async () => {
  const folder = await java.build({
    ...scenarioOf({ bucket: "1", "manifest.compression": "none" }),
    steps: [random(1, { commits: 1, rows: 3 })],
  });
  const store = fsStore(folder);
  const [path, sound] = [...filesOf(folder)].find(([path]) => /^manifest\/manifest-(?!list)/.test(path));
  let refused = 0;
  for (let at = 0; at < sound.length; at++) {
    const damaged = sound.with(at, sound[at] ^ (1 << (at % 8)));
    const table = await openTable({
      ...store,
      get: async (asked, range) => (asked === path ? damaged : store.get(asked, range)),
    });
    await table.files().catch((error) => {
      assert.match(error.code, /corrupt|unsupported/, `byte ${at}: ${error.message}`);
      refused++;
    });
  }
  assert.ok(refused > 100);
});
