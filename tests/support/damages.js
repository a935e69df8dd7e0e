// Each way in which a table can be damaged, for `validate` to find and `repair` to mend.

import { Forge, row } from "./forge.js";
import { alter, fixture, newest, setOptions } from "./tables.js";

export const STEPS = [[row(1), row(2)], [row(2), row(3)], "compact", [row(3), row(4), row(5)]];
export const plain = () => Forge.of(STEPS);
const java = (name) => () => Forge.from(fixture(name));

export function flip(forge, path, at) {
  const bytes = Buffer.from(forge.files.get(path));
  bytes[(at + bytes.length) % bytes.length] ^= 0x10;
  return forge.put(path, bytes);
}

/** Damages every index file. Only the newest snapshot's are read, and this returns none of them in particular. */
function eachIndex(forge, damage) {
  for (const path of [...forge.files.keys()].filter((path) => path.startsWith("index/"))) damage(path);
  return /^index\//;
}

const change = (id, changes) => (forge) => forge.editEntries(id, (_, file) => Object.assign(file, changes));

/** The code, the newest whole snapshot, the damage (which gives the file to be named), and the table. */
export const SHALLOW = [
  ["file-missing", 3, (forge) => forge.remove(forge.dataFile(4))],
  ["file-missing", 4, (forge) => forge.remove(forge.dataFile(1))],
  ["file-missing", 2, (forge) => forge.remove(forge.manifest(3))],
  ["file-missing", 3, (forge) => forge.remove(forge.list(4))],
  ["file-missing", 3, (forge) => forge.editSnapshot(4, { schemaId: 7 }) && "schema/schema-7"],
  ["file-missing", 3, (forge) => forge.editSnapshot(4, { statistics: "stat-1" }) && "statistics/stat-1"],
  ["file-missing", 3, (forge) => change(4, { _EXTRA_FILES: ["x.index"] })(forge) && "p=a/bucket-0/x.index"],
  ["file-missing", 3, (forge) => eachIndex(forge, (path) => forge.remove(path)), java("features/deletion-vectors")],
  ["file-size", 3, (forge) => forge.put(forge.dataFile(4), "cut")],
  ["file-size", 3, (forge) => forge.put(forge.manifest(4), "")],
  ["file-damaged", 3, (forge) => flip(forge, forge.manifest(4), 0)],
  ["file-damaged", 3, (forge) => forge.put("snapshot/snapshot-4", "")],
  ["file-damaged", 3, (forge) => forge.editSnapshot(4, { id: 2 })],
  ["file-damaged", 4, (forge) => forge.put("tag/tag-old", "{")],
  ["file-damaged", 4, (forge) => forge.put("consumer/consumer-c", "{}")],
  ["snapshot-gap", 4, (forge) => forge.remove("snapshot/snapshot-2")],
  ["hint-ahead", 3, (forge) => forge.remove("snapshot/snapshot-4") && "snapshot/LATEST"],
  ["schema-invalid", 4, (forge) => forge.put("schema/schema-1", "{")],
  [
    "schema-invalid",
    4,
    (forge) => alter(forge.store, ({ fields }) => fields.push({ ...fields[2], name: "m" })) ?? "schema/schema-1",
  ],
  ["option-invalid", 4, (forge) => setOptions(forge.store, { bucket: "many" }) ?? "schema/schema-1"],
  ["option-invalid", 4, (forge) => setOptions(forge.store, { "snapshot.time-retained": "1 y" }) ?? "schema/schema-1"],
  ["manifest-count", 3, (forge) => forge.editList(4, (meta) => meta._NUM_ADDED_FILES++)],
  ["manifest-range", 3, (forge) => forge.editList(4, (meta) => meta._MIN_BUCKET++)],
  ["manifest-range", 3, (forge) => forge.editList(4, (meta) => meta._PARTITION_STATS._MAX_VALUES[12]--)],
  ["entry-invalid", 3, change(4, { _MIN_KEY: Buffer.alloc(12) })],
  ["entry-invalid", 3, change(4, { _DELETE_ROW_COUNT: 4 })],
  ["delete-without-add", 3, (forge) => forge.editEntries(4, ([entry]) => entry._KIND++)],
  ["duplicate-add", 3, (forge) => forge.editEntries(4, (entries) => entries.push(entries[0]))],
  [
    "duplicate-add",
    3,
    (forge) => forge.editEntries(4, (all, file) => all.push({ ...all[0], _FILE: { ...file, _LEVEL: 1 } })),
  ],
  [
    "move-order",
    2,
    (forge) => forge.editEntries(2, (entries) => entries.reverse()) && forge.list(2),
    () => Forge.of([[row(1)], "compact"]),
  ],
  ["level-overlap", 3, change(4, { _LEVEL: 5 })],
  [
    "row-id-overlap",
    1,
    (forge) =>
      forge.editEntries(2, (entries, file) => {
        file._FIRST_ROW_ID = 1;
        const [first] = forge.entries(1);
        entries.push({ ...first, _KIND: 1 }, { ...first, _FILE: { ...first._FILE, _LEVEL: 1, _FIRST_ROW_ID: 0 } });
      }),
    () => Forge.of(STEPS.slice(0, 2), { primaryKeys: [] }),
  ],
  ["record-count", 3, (forge) => forge.editSnapshot(4, { totalRecordCount: 5 })],
  ["record-count", 3, (forge) => forge.editSnapshot(4, { deltaRecordCount: 2 })],
];

export const DEEP = [
  [
    "vector-missing",
    7,
    (forge) => forge.editSnapshot(8, { indexManifest: null }) && /\.parquet$/,
    java("features/deletion-vectors"),
  ],
  ["file-damaged", 3, (forge) => flip(forge, forge.dataFile(4), -1)],
  ["file-damaged", 2, (forge) => flip(forge, forge.dataFile(3), -1)],
  ["row-count", 3, change(4, { _ROW_COUNT: 4 })],
  ["row-count", 3, change(4, { _DELETE_ROW_COUNT: 1 })],
  ["key-order", 3, (forge) => forge.replaceRecords(4, [row(3), row(5), row(4)])],
  ["key-duplicate", 3, (forge) => forge.replaceRecords(4, [row(3), row(3), row(5)])],
  ["key-range", 3, (forge) => forge.editEntries(4, (_, file) => file._MAX_KEY[12]--)],
  ["statistics", 3, (forge) => forge.editEntries(4, (_, file) => file._VALUE_STATS._MAX_VALUES[28]--)],
  ["statistics", 3, (forge) => forge.editEntries(4, (_, file) => file._VALUE_STATS._NULL_COUNTS[2]++)],
  ["statistics", 3, (forge) => forge.editEntries(4, (_, file) => file._KEY_STATS._MIN_VALUES[12]++)],
  ["sequence-range", 3, (forge) => forge.editEntries(4, (_, file) => file._MAX_SEQUENCE_NUMBER--)],
  ["wrong-partition", 3, (forge) => forge.replaceRecords(4, [row(3), row(4, { p: "b" })])],
  ["null-value", 3, (forge) => forge.replaceRecords(4, [row(3), row(4, { n: null })])],
  [
    "wrong-bucket",
    null,
    (forge) => forge.replaceRecords(1, [row(2), row(3), row(4)]),
    () => Forge.of([[row(2), row(4)]], { options: { bucket: 2, "bucket-function.type": "mod" } }),
  ],
  [
    "key-unindexed",
    null,
    (forge) => eachIndex(forge, (path) => forge.put(path, Buffer.alloc(forge.files.get(path).length))) && /\.parquet$/,
    java("features/dynamic-bucket"),
  ],
  [
    "vector-invalid",
    3,
    (forge) => eachIndex(forge, (path) => flip(forge, path, -6)),
    java("features/deletion-vectors"),
  ],
];

export const WARNINGS = [
  ["hint-stale", 4, (forge) => forge.put("snapshot/LATEST", "2")],
  ["hint-stale", 4, (forge) => forge.put("snapshot/EARLIEST", "1 ")],
  [
    "snapshot-stray",
    4,
    (forge) => forge.put("snapshot/EARLIEST", "3") && forge.remove("snapshot/snapshot-2") && "snapshot/snapshot-1",
  ],
  [
    "chain-broken",
    4,
    (forge) => {
      const { baseManifestList, baseManifestListSize } = forge.snapshot(3);
      return forge.editSnapshot(4, { baseManifestList, baseManifestListSize, totalRecordCount: 7 });
    },
  ],
  ["bucket-count", 4, (forge) => forge.editEntries(4, ([entry]) => entry._TOTAL_BUCKETS++) && "p=a/bucket-0"],
  [
    "not-checked",
    4,
    (forge) => change(4, { _FILE_NAME: "x.parquet", _EXTERNAL_PATH: "far://x.parquet" })(forge) && "far://x.parquet",
  ],
  [
    "vector-stale",
    9,
    async (forge) => {
      const { indexManifest } = newest(forge.files, "snapshot");
      const { snapshot } = await forge.table.compact();
      return forge.editSnapshot(snapshot, { indexManifest }) && /^index\//;
    },
    java("features/deletion-vectors"),
  ],
  [
    "changelog-gone",
    5,
    (forge) => {
      forge.put("tag/tag-fork", forge.files.get("snapshot/snapshot-1"));
      return forge.remove(`manifest/${forge.snapshot(1).changelogManifestList}`);
    },
    java("features/changelog-input"),
  ],
];
