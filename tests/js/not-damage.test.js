// What lithify does not understand is refused by name or passed over. It is neither called corrupt nor taken for empty.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createTable, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { Forge, row } from "../support/forge.js";
import { alter, collect } from "../support/tables.js";

const STEPS = [[row(1), row(2)], [row(2), row(3)], [row(4)]];
const OPERATIONS = {
  info: (table) => table.info(),
  rows: (table) => collect(table.rows()),
  plan: (table) => table.plan(),
  compact: (table) => table.compact(),
  validate: async (table) => {
    const { ok, findings } = await table.validate({ deep: true });
    assert.ok(ok, JSON.stringify(findings));
  },
  expire: (table) => table.expire({ retain: 1 }),
  clean: (table) => table.clean({ olderThanMillis: 0 }),
};

function editFirstSchema(forge, change) {
  const schema = JSON.parse(Buffer.from(forge.files.get("schema/schema-0")));
  change(schema);
  forge.put("schema/schema-0", JSON.stringify(schema));
}

const retype = (position, type) => (forge) =>
  editFirstSchema(forge, ({ fields }) => Object.assign(fields[position], { type }));

function replaceManifestList(magic) {
  return (forge) => forge.put(forge.list(3), Buffer.from(forge.files.get(forge.list(3))).fill(magic, 0, 4));
}

/** What the refusal of a compaction must name, and the change. */
const TABLES = [
  [/GEOMETRY/, retype(2, "GEOMETRY(OGC:CRS84)")],

  [/VARIANT/, retype(1, "VARIANT NOT NULL")],
  [/binary partition/, retype(0, "BYTES NOT NULL")],

  [/Parquet/, replaceManifestList("PAR1")],
  [/snapshot format version 4/, (forge) => forge.editSnapshot(3, { version: 4, baseManifestList: ["a", "b"] })],
  [
    /schema format version 4/,
    ({ store }) => alter(store, (schema) => Object.assign(schema, { version: 4, options: [] })),
  ],
  [/manifest format version 3/, (forge) => forge.editEntries(3, ([entry]) => entry._VERSION++)],
  [/number of buckets/, (forge) => forge.editEntries(3, ([entry]) => entry._TOTAL_BUCKETS++)],
  [
    /"lance"/,
    (forge) => {
      const path = forge.editEntries(3, (_, file) => Object.assign(file, { _FILE_NAME: "x.lance" }));
      forge.put("p=a/bucket-0/x.lance", Buffer.alloc(forge.files.get(path).length));
    },
  ],
  [
    /storage-layout/,
    (forge) =>
      editFirstSchema(forge, ({ fields, options }) => {
        fields[2].type = { type: "MAP", key: "STRING NOT NULL", value: "INT" };
        options["fields.n.map.storage-layout"] = "shared-shredding";
      }),
  ],
];

for (const [index, [message, change]] of TABLES.entries()) {
  test(`${message.source} (case ${index})`, async () => {
    const forge = await Forge.of(STEPS);
    change(forge);
    const attempt = async (operation) => operation(await openTable(memoryStore(forge.files)));
    await assert.rejects(attempt(OPERATIONS.compact), { code: "unsupported", message });
    for (const [name, operation] of Object.entries(OPERATIONS)) {
      await attempt(operation).catch((error) => assert.equal(error.code, "unsupported", `${name}: ${error.message}`));
    }
  });
}

const withoutListing = (store) => ({ ...store, capabilities: { list: false } });

test("a table whose snapshots cannot be found is not taken for empty", async () => {
  for (const hints of [{}, { EARLIEST: "1", LATEST: "2" }, { EARLIEST: "1" }, { EARLIEST: "0", LATEST: "2" }]) {
    const forge = await Forge.of(STEPS);
    await forge.table.expire({ retain: 1 });
    for (const name of ["EARLIEST", "LATEST"]) forge.remove(`snapshot/${name}`);
    for (const [name, id] of Object.entries(hints)) forge.put(`snapshot/${name}`, id);
    const table = await openTable(withoutListing(forge.store));
    for (const operation of [...Object.values(OPERATIONS).slice(0, 5), () => table.write([row(9)])]) {
      await assert.rejects(operation(table), { code: "unsupported", message: /no snapshot can be found/ });
    }
    forge.put("snapshot/LATEST", "3");
    assert.equal((await collect(table.rows())).length, 4);
  }
});

test("nor is one that has lost them all, while a hint tells of them", async () => {
  const forge = await Forge.of(STEPS);
  for (const id of [1, 2, 3]) forge.remove(`snapshot/snapshot-${id}`);
  await assert.rejects(collect(forge.table.rows()), { code: "corrupt", file: "snapshot/LATEST" });
  await assert.rejects(forge.table.write([row(9)]), { code: "corrupt" });
});

test("a table that was created without listing is known to be empty", async () => {
  const store = memoryStore();
  const table = await createTable(withoutListing(store), { schema: "id INT" });
  assert.deepEqual([await collect(table.rows()), (await table.validate()).findings], [[], []]);
  await table.commit(await table.write([{ id: 1 }]));
  assert.deepEqual(await collect(table.rows()), [{ id: 1 }]);
  assert.deepEqual((await (await openTable(store)).validate()).findings, []);
});
