// `repair` mends each damage that its remedy sends there, and loses nothing unless it is allowed to.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { DEEP, plain, SHALLOW, WARNINGS } from "../support/damages.js";
import { Forge, row } from "../support/forge.js";
import { collect, filesOf, fixture, lithify, output } from "../support/tables.js";

const rowsOf = ({ table }, options) => collect(table.rows(options));

for (const [index, [code, , damage, make = plain]] of [...SHALLOW, ...DEEP, ...WARNINGS].entries()) {
  test(`${code} (case ${index})`, async () => {
    const forge = await make();
    const sound = await rowsOf(forge);
    await damage(forge);
    const { findings } = await forge.table.validate({ deep: true });
    const remedy = findings.find((finding) => finding.code === code).remedy;
    assert.match(remedy, code === "not-checked" ? /the engine that wrote it/ : /lithify [a-z]+/);
    if (!/lithify (repair|expire drop)/.test(remedy)) return;

    const before = [...forge.files];
    const foreseen = await forge.table.repair({ deep: true, allowLoss: true, dryRun: true });
    assert.deepEqual([...forge.files], before);
    const cautious = await forge.table.repair({ deep: true });
    assert.ok(cautious.done.every((step) => !step.loses) && cautious.ok === (cautious.withheld.length === 0));
    const { ok, done, remaining } = await forge.table.repair({ deep: true, allowLoss: true });
    const steps = [...cautious.done, ...done];
    assert.ok(ok && steps.length > 0, JSON.stringify(remaining));
    assert.equal(steps[0].code, foreseen.done[0].code);
    assert.equal((await forge.table.validate({ deep: true })).ok, true);
    if (steps.every((step) => step.recordsAtStake === 0)) assert.deepEqual(await rowsOf(forge), sound);
    await forge.table.compact();
    await forge.table.expire({ retain: 1 });
    assert.equal((await forge.table.validate({ deep: true })).ok, true);
  });
}

test("a lost file costs its own records, or the later commits if those are fewer", async () => {
  const many = [1, 2, 3, 4, 5].map((id) => row(id));
  for (const [steps, lostIn, stake, expected] of [
    [[[row(9)], many], 1, ["lost-files", 1], many],
    [[many, [row(5)], "compact", [row(6)]], 3, ["restore", 1], many],
  ]) {
    const forge = await Forge.of(steps);
    forge.remove(forge.dataFile(lostIn));
    const { ok, withheld } = await forge.table.repair();
    assert.deepEqual([ok, withheld[0].code, withheld[0].recordsAtStake], [false, ...stake]);
    await forge.table.repair({ allowLoss: true });
    assert.deepEqual(await rowsOf(forge), expected);
  }
});

test("what a compaction wrote comes back from its inputs, with no flag", async () => {
  const forge = await Forge.of([[row(1), row(2)], [row(2, { n: 7 })], "compact"]);
  forge.remove(forge.dataFile(3));
  assert.deepEqual(
    (await forge.table.repair()).done.map(({ code }) => code),
    ["restore"],
  );
  assert.deepEqual(await rowsOf(forge), [row(1), row(2, { n: 7 })]);
});

test("the command states what is at stake, and exits with 1 until the table is sound", () => {
  const table = fixture("basic/many-small-commits").copy();
  rmSync(
    join(
      table,
      [...filesOf(table).keys()].find((path) => path.endsWith(".parquet")),
    ),
  );
  const { status, stdout } = lithify("repair", table);
  assert.equal(status, 1);
  assert.match(stdout, /Needs --allow-loss: .* At stake: \d+ records?\.\n[\s\S]*still damaged/);
  assert.match(output("repair", table, "--allow-loss"), /is sound\.\n$/);
  assert.match(output("validate", table, "--deep"), /is sound/);
});
