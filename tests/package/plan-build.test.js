// `lithify/plan` gives the answers of the full build, from metadata alone.

import assert from "node:assert/strict";
import { test } from "node:test";
import * as full from "../../dist/index.js";
import * as small from "../../dist/plan.js";
import { fixture, fixtureNames } from "../support/tables.js";

const CODECS = "basic/manifest-codecs";

const outcome = (answer) => answer.catch(({ code, message }) => ({ code, message }));

test("on every fixture it lists the files that Java does, reads none, and agrees with the full build", async () => {
  for (const name of fixtureNames("basic", "merge", "append", "features", "reports")) {
    if (name === CODECS) continue;
    const { inMemory, facts } = fixture(name);
    const store = inMemory();
    const get = (path, range) => (/bucket-[^/]+\//.test(path) ? assert.fail(`read ${path}`) : store.get(path, range));
    const [ours, theirs] = [await small.openTable({ ...store, get }), await full.openTable(store)];
    const listed = (await ours.files()).buckets.flatMap(({ files }) => files.map((file) => file.name));
    assert.deepEqual(listed.sort(), (facts.stored?.files ?? []).map(({ file }) => file).sort(), name);
    const plans = ["full", "tiered", "binpack", "deletes"].map((strategy) => ["plan", { strategy }]);
    for (const [method, options] of [["info"], ["files"], ["validate"], ...plans]) {
      assert.deepEqual(await outcome(ours[method](options)), await outcome(theirs[method](options)), name);
    }
  }
});

test("it reads manifests in zstd, snappy and deflate, and refuses bzip2 and a deep check", async () => {
  const table = await small.openTable(fixture(CODECS).inMemory());
  assert.equal((await table.info({ snapshot: 3 })).files, 3);
  await assert.rejects(table.info({ snapshot: 4 }), { code: "unsupported", message: /bzip2/ });
  await assert.rejects(table.validate({ deep: true }), { code: "unsupported", message: /cannot read data files/ });
});

test("both builds throw the same class of error", () => {
  assert.equal(small.LithifyError, full.LithifyError);
});
