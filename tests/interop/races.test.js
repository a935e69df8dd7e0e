// Writers and compactors race on a sum table, where a lost or repeated commit changes the result.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { jsonFile, python } from "../support/python.js";
import { CLI, scratch } from "../support/tables.js";

const java = startOracle();
after(java.stop);

const KEYS = [...Array(8).keys()];
const jsonLines = (rows) => rows.map((row) => JSON.stringify(row)).join("\n");
const lithify = (...words) => promisify(execFile)(process.execPath, [CLI, ...words]);

async function summing(options) {
  const folder = await java.build({
    schema: { id: "INT NOT NULL", n: "BIGINT" },
    primaryKeys: ["id"],
    options: { bucket: "2", "merge-engine": "aggregation", "fields.n.aggregate-function": "sum", ...options },
    steps: [],
  });
  const sums = KEYS.map(() => 0);
  let batches = 0;
  const nextRows = () => {
    const batch = ++batches;
    const rows = KEYS.filter((id) => (id + batch) % 3).map((id) => ({ id, n: batch * batch + id }));
    for (const { id, n } of rows) sums[id] += n;
    return rows;
  };
  const assertSums = async () =>
    assert.deepEqual(
      (await java.lines("read", folder)).sort((a, b) => a.id - b.id).map(({ n }) => n),
      sums,
    );
  return { folder, nextRows, assertSums };
}

test("two compactors run freely beside two writers, each in its own process", async () => {
  const { folder, nextRows, assertSums } = await summing({ "commit.max-retries": "30" });
  let [writing, compactions] = [2, 0];
  const writer = async () => {
    const file = join(scratch(), "rows.jsonl");
    for (let round = 0; round < 12; round++) {
      writeFileSync(file, jsonLines(nextRows()));
      await lithify("write", folder, file);
    }
  };
  const compactor = async (strategy) => {
    while (writing > 0) {
      const lost = (error) => assert.equal(error.code, 4, error.stderr);
      const result = await lithify("compact", folder, "--strategy", strategy, "--json").catch(lost);
      if (result && JSON.parse(result.stdout).committed) compactions++;
    }
  };
  await Promise.all([...[0, 1].map(() => writer().finally(() => writing--)), compactor("full"), compactor("recent")]);
  assert.ok(compactions > 2, `${compactions} compactions`);
  await assertSums();
});

test("Java and pypaimon commit between the plan and the commit", async () => {
  const { folder, nextRows, assertSums } = await summing({ "write-only": "true" });
  const table = await openTable(fsStore(folder));
  const byJava = () => java.write(folder, jsonLines(nextRows()));
  const byPython = () => python("messages.py", "commit", folder, jsonFile(nextRows()));
  await byJava();
  for (const [first, second] of [
    [byJava, byPython],
    [byPython, byJava],
  ]) {
    await table.commit(await table.write(nextRows()));
    const plan = await table.plan();
    assert.deepEqual(plan.notes, []);
    await first();
    const messages = await table.execute({ plan });
    await second();
    assert.ok((await table.commit(messages)).committed);
    await assertSums();
  }
  await table.compact();
  await assertSums();
});

test("a table that is not write-only gets a warning only once another writer has compacted it", async () => {
  const { folder, nextRows } = await summing({ "compaction.force-rewrite-all-files": "true" });
  const warning = /not write-only.* may have to restart/;
  await java.write(folder, jsonLines(nextRows()));
  assert.doesNotMatch((await lithify("plan", folder)).stdout, warning);
  await java.text("compact", folder);
  assert.match((await lithify("plan", folder)).stdout, warning);
  assert.match((await lithify("compact", folder)).stderr, warning);
});
