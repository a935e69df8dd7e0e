// What a release offered and stored keeps working. tests/compat/README.md has the rules.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createTable, messagesFromJava, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { CASES } from "../compat/cases.js";
import { EXPORTS, FLAGS, METHODS, RUST_EXPORTS, RUST_METHODS } from "../compat/documented.js";
import { sorted } from "../support/rows.js";
import { collect, filesOf, output, ROOT } from "../support/tables.js";

function assertOffers(offered, documented) {
  const missing = documented.split(" ").filter((name) => !offered.includes(name));
  assert.deepEqual(missing, []);
}

const captures = (text, pattern) => [...text.matchAll(pattern)].map(([, capture]) => capture);

for (const [command, flags] of Object.entries(FLAGS)) {
  test(`${command} has its documented flags`, () => {
    assertOffers(captures(output(command, "--help"), /^ {2}--([\w-]+)/gm), flags);
  });
}

for (const [entry, names] of Object.entries(EXPORTS)) {
  test(`${entry} has its documented exports`, async () => assertOffers(Object.keys(await import(entry)), names));
}

for (const [method, optionSets] of Object.entries(METHODS)) {
  test(`table.${method} takes its documented options`, async () => {
    const table = await createTable(memoryStore(), { schema: "id INT" });
    const operands = method === "write" || method === "commit" ? [[]] : [];
    for (const options of optionSets) {
      // Options are checked before the signal is, so an unknown one gives another code.
      const outcome = table[method](...operands, { ...options, signal: AbortSignal.abort(), onProgress() {} });
      await assert.rejects(outcome.next?.() ?? outcome, { code: "aborted" });
    }
  });
}

test("the crate has its documented names", () => {
  const source = (path) => readFileSync(join(ROOT, "src", path), "utf8");
  const exported = captures(source("lib.rs"), /^pub use ([^;]*)/gm).join(" ");
  assertOffers(exported.match(/\w+/g), RUST_EXPORTS);
  assertOffers(
    captures(source("api/mod.rs") + source("api/named.rs") + source("api/edit.rs"), /pub fn (\w+)/g),
    RUST_METHODS,
  );
});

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
