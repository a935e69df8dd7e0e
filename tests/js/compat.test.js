// What a release offered and stored keeps working. tests/compat/README.md has the rules.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { messagesFromJava, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { CASES } from "../compat/cases.js";
import { listed, SURFACES } from "../compat/surface.js";
import { sorted } from "../support/rows.js";
import { collect, filesOf, ROOT } from "../support/tables.js";

for (const [name, list] of Object.entries(SURFACES)) {
  test(`the listing of ${name} is what the build offers`, () => {
    const [offered, promised] = [list(), listed(name)];
    const less = (lines, others) => lines.filter((line) => !others.includes(line));
    assert.deepEqual(less(promised, offered), [], "these have been removed or changed");
    assert.deepEqual(less(offered, promised), [], "these are new: run `node tests/compat/surface.js`");
  });
}

const STORED = join(ROOT, "tests/compat/stored");
for (const release of readdirSync(STORED)) {
  for (const name of readdirSync(join(STORED, release))) {
    const read = (file) => readFileSync(join(STORED, release, name, file));
    const compactions = {
      plan: (table) => table.compact({ plan: JSON.parse(read("plan.json")) }),
      messages: (table) => table.commit(JSON.parse(read("compacted.json"))),
      "binary messages": async (table) => table.commit(await messagesFromJava(read("compacted.bin"))),
    };
    for (const [form, compact] of Object.entries(compactions)) {
      test(`${release}/${name} opens, and takes its ${form} and its written rows`, async () => {
        const table = await openTable(memoryStore(filesOf(join(STORED, release, name, "table"))));
        const assertHolds = async (rows) => {
          assert.deepEqual(sorted(await collect(table.rows())), sorted(rows));
          assert.deepEqual((await table.validate({ deep: true })).findings, []);
        };
        await assertHolds(CASES[name].before);
        assert.ok((await compact(table)).committed);
        await assertHolds(CASES[name].before);
        await table.commit(JSON.parse(read("written.json")));
        await table.compact();
        await table.expire({ retain: 1 });
        await assertHolds(CASES[name].after);
      });
    }
  }
}
