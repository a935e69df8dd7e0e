// pypaimon reads what lithify compacted or wrote, and lithify compacts what pypaimon wrote.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { assertSameRows, sorted } from "../support/rows.js";
import { collect, filesOf, fixture, fixtureNames, newest, output, ROOT, scratch } from "../support/tables.js";

const java = startOracle();
after(java.stop);

/** Tables that pypaimon 2.1.0 gets wrong whoever compacts them. It must still see in ours what it sees in Java's. */
const BEYOND_PYPAIMON = {
  "basic/all-plain-types": "it wraps a TIMESTAMP(9) of year 1",
  "basic/decimal-timestamp-key": "it cuts a TIMESTAMP(9) filter to microseconds",
  "basic/nested-types": "it has no MULTISET",
};

function python(...words) {
  const options = { encoding: "utf8", maxBuffer: 1 << 30 };
  const printed = execFileSync(process.env.LITHIFY_PYTHON, [join(ROOT, "tests/interop/peer.py"), ...words], options);
  return printed.trim().split("\n").map(JSON.parse);
}

test("pypaimon reads and filters each compacted table", async (t) => {
  const cases = fixtureNames("basic").map((name) => ({
    name,
    ours: fixture(name).copy(),
    javas: fixture(name).copy(),
  }));
  for (const { ours, javas } of cases) {
    await (await openTable(fsStore(ours))).compact();
    await java.text("compact", javas);
  }
  const reads = python("read", ...cases.flatMap(({ ours, javas }) => [ours, javas]));
  for (const [index, { name, ours }] of cases.entries()) {
    await t.test(name, () => {
      const [ofOurs, ofJavas] = reads.slice(2 * index);
      const unordered = ({ rows = [], ...rest }) => ({ rows: sorted(rows), ...rest });
      if (BEYOND_PYPAIMON[name]) {
        t.diagnostic(`${name} is held only to Java's result: ${BEYOND_PYPAIMON[name]}`);
        return assert.deepEqual(unordered(ofOurs), unordered(ofJavas));
      }
      assert.equal(ofOurs.error, undefined);
      assertSameRows(newest(filesOf(ours), "schema"), ofOurs.rows, fixture(name).expected);
      assert.deepEqual(
        ofOurs.filters.filter(({ found, matching }) => found !== matching),
        [],
      );
    });
  }
});

test("row groups larger than the budget, without a page index, are compacted", async () => {
  const folder = join(scratch(), "db.db/big");
  python("write-big", folder);
  const memoryBytes = 48 << 20;
  const store = fsStore(folder);
  const table = await openTable({
    ...store,
    get: (path, range) => {
      if (path.endsWith(".parquet")) assert.ok(range.length < memoryBytes / 8);
      return store.get(path, range);
    },
  });
  const { files, bytes } = await table.info();
  assert.ok(files === 3 && bytes / files > memoryBytes);
  const expected = await java.text("read", folder);
  assert.equal((await table.compact({ memoryBytes })).after.records, 120_000);
  const schema = newest(filesOf(folder), "schema");
  assertSameRows(schema, await java.text("read", folder), expected);
  assertSameRows(schema, await collect(table.rows({ memoryBytes })), expected);
});

test("files that pyarrow saved are written, and pypaimon reads the rows back", () => {
  const names = ["single-bucket", "partition-date-timestamp", "written-by-pypaimon"].map((name) => `basic/${name}`);
  const sources = names.map((name) => fixture(name).copy());
  python("export", ...sources);
  const cases = names.flatMap((name, index) =>
    ["parquet", "v2.parquet", "feather"].map((suffix) => {
      const folder = fixture(name).copy();
      rmSync(join(folder, "snapshot"), { recursive: true });
      output("write", folder, `${sources[index]}.${suffix}`);
      return { name, folder };
    }),
  );
  for (const [index, { rows }] of python("read", ...cases.map(({ folder }) => folder)).entries()) {
    const { name, folder } = cases[index];
    assertSameRows(newest(filesOf(folder), "schema"), rows, fixture(name).expected);
  }
});
