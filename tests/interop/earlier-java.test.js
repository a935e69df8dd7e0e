// The release of Java that wrote a table reads and filters it alike once lithify has compacted it and written to it.

import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startOracle } from "../support/oracle.js";
import { assertSameRows, parseLines } from "../support/rows.js";
import { collect, copyOf, filesOf, fixture, newest } from "../support/tables.js";

const PLAIN = fixture("basic/all-plain-types").scenario.schema;
const EVERY_TYPE = { ...PLAIN, ...fixture("basic/nested-types").scenario.schema };
const without = (...names) => Object.fromEntries(Object.entries(EVERY_TYPE).filter(([name]) => !names.includes(name)));
const columnsBut = (types) => Object.keys(PLAIN).filter((name) => !types.test(PLAIN[name]));
const [BLOOM, BITMAP] = [columnsBut(/DECIMAL|BOOLEAN/), columnsBut(/DECIMAL|BINARY|BYTES/)];
const RANDOM = { op: "random", seed: 3, commits: 2, rows: 120, keys: 200, nullRate: 0.15, edgeRate: 0.2 };
const keyed = (schema, options, step) => ({
  schema,
  primaryKeys: ["id"],
  options: { bucket: "1", "write-only": "true", ...options },
  steps: [{ ...RANDOM, ...step }],
});
const COMPACTING = { "write-only": "false", "num-sorted-run.compaction-trigger": "2" };
const FEW_TYPES = { id: "INT NOT NULL", text: "STRING", raw: "BYTES" };

/** Java up to 1.2 cannot read the INT96 that it writes for a time before 1970. */
function laterNanoseconds(version) {
  const values = ["1970-01-01T00:00:00.000000001", "2024-02-29T23:59:59.999999999", "2200-01-01T12:00:00"];
  return version < "1.3" ? { columns: { c_ts9: { values }, c_ltz9: { values } } } : {};
}

function scenarios(version) {
  const step = laterNanoseconds(version);
  // Java 1.0.1 fails to build a bitmap of booleans.
  const bitmaps = BITMAP.filter((name) => name !== "c_bool" || version !== "1.0.1");
  return {
    "every type in Parquet": keyed(EVERY_TYPE, { "file.format": "parquet" }, step),
    "every type in ORC": keyed(EVERY_TYPE, { "file.format": "orc" }),
    "every type in Avro": keyed(without("c_ts9", "c_ltz9"), { "file.format": "avro" }),
    "file indexes on every type": keyed(
      PLAIN,
      {
        "file-index.bloom-filter.columns": `${BLOOM}`,
        "file-index.bitmap.columns": `${bitmaps}`,
        ...Object.fromEntries(BLOOM.map((name) => [`file-index.bloom-filter.${name}.items`, "300"])),
      },
      step,
    ),
    "a binary key in short pages": keyed(
      { ...FEW_TYPES, id: "BINARY(4) NOT NULL" },
      { "file.format": "avro", "parquet.page.row.count.limit": "5", "metadata.stats-mode": "truncate(1)" },
    ),
    "few binary values, of one sign in each file": {
      schema: { sign: "INT", raw: "BYTES" },
      partitionKeys: ["sign"],
      options: { "write-only": "true", "file.format": "orc", "compaction.min.file-num": "2" },
      steps: [1, -1, 1, -1].map((sign) => ({
        ...RANDOM,
        commits: 1,
        rows: sign > 0 ? 40 : 160,
        columns: {
          sign: { values: [sign], nullRate: 0 },
          raw: { values: sign > 0 ? ["AQ==", "Ag=="] : ["gA==", "/w=="] },
        },
      })),
    },
    "deletion vectors": keyed(FEW_TYPES, { "deletion-vectors.enabled": "true", "write-only": "false" }, { commits: 3 }),
    "dynamic buckets": keyed(FEW_TYPES, { bucket: "-1", "dynamic-bucket.target-row-num": "60" }),
    "a partitioned append table": {
      schema: { ...FEW_TYPES, day: "DATE" },
      partitionKeys: ["day"],
      options: { "write-only": "true", "file.format": "orc", "compaction.min.file-num": "2" },
      steps: [{ ...RANDOM, columns: { day: { values: ["1969-12-31", "2024-02-29"] } } }],
    },
  };
}

/** A filter may be wrong afterwards only if it was wrong on Java's own files. */
async function assertFiltersAlike(java, table, original) {
  const { filters, wrong } = await java.json("filters", table);
  assert.ok(filters > 0);
  if (wrong.length === 0) return;
  const nameOf = (fault) => fault.split(":")[0];
  const known = (await java.json("filters", original)).wrong.map(nameOf);
  assert.deepEqual(
    wrong.filter((fault) => !known.includes(nameOf(fault))),
    [],
  );
}

const current = startOracle();
after(current.stop);

for (const version of ["1.0.1", "1.2.0", "1.4.2"]) {
  describe(`Java ${version}`, () => {
    const java = startOracle({ version });
    after(java.stop);

    test("is the release that runs", async () => assert.equal((await java.json("version")).paimon, version));

    test("finds no bounds of binary values in a manifest, which it would compare otherwise than SQL does", async () => {
      const folder = await java.build(keyed(FEW_TYPES, {}, { columns: { raw: { values: ["AQ==", "Ag=="] } } }));
      const table = await openTable(fsStore(folder));
      const bounds = async () => (await current.lines("files", folder)).flatMap((file) => file.binaryBounds);
      for (const id of [1, 2]) await table.commit(await table.write([{ id, raw: new Uint8Array([1]) }]));
      assert.deepEqual(await bounds(), []);
      assert.ok((await table.compact({ strategy: "full" })).committed);
      assert.deepEqual(await bounds(), []);
    });

    for (const [name, scenario] of Object.entries(scenarios(version))) {
      test(name, async () => {
        const original = await java.build(scenario);
        const [folder, schema] = [copyOf(original), newest(filesOf(original), "schema")];
        const table = await openTable(fsStore(folder));
        const assertReadAlike = async (expected, when) => {
          assertSameRows(schema, await java.text("read", folder), expected, { message: `Java's read ${when}` });
          assertSameRows(schema, await collect(table.rows()), expected, { message: `lithify's read ${when}` });
          assert.deepEqual((await table.validate({ deep: true })).findings.filter(isError), [], when);
        };
        const expected = await java.text("read", original);
        await assertReadAlike(expected, "at first");

        const strategy = scenario.primaryKeys ? "full" : "binpack";
        assert.ok((await table.compact({ strategy, verify: true })).committed);
        await assertReadAlike(expected, "after the compaction");
        await assertFiltersAlike(java, folder, original);

        // lithify and Java each write all rows again, to a copy of their own. Then Java carries on with both.
        await table.commit(await table.write(await collect(table.rows())));
        await java.play(original, { op: "write", rows: parseLines(expected) });
        for (const copy of [original, folder]) {
          await java.play(copy, { ...scenario.steps[0], seed: 4, commits: 1, with: COMPACTING });
        }
        await assertReadAlike(await java.text("read", original), "after more writes");
      });
    }
  });
}

function isError({ severity }) {
  return severity === "error";
}
