// A dozen tables of different kinds, each with a model of the rows that its commits must leave.

const KEYED = { schema: { id: "INT NOT NULL", n: "INT" }, primaryKeys: ["id"] };
const BY_DAY = { schema: { day: "STRING NOT NULL", id: "INT NOT NULL", n: "INT" }, partitionKeys: ["day"] };
const DAILY_TAGS = { "tag.automatic-creation": "process-time" };

const updates = ({ commit }) => [0, 1, 2].map((at) => ({ id: (commit + at * 3) % 8, n: commit }));
const withDelete = (time) => [...updates(time), { id: (time.commit + 1) % 8, n: 0, _kind: "-D" }];
const onDay = (time) => updates(time).map((row) => ({ day: time.day, ...row }));

/** Folds each key's rows, oldest first. A delete forgets the key. */
function folded(merge) {
  return (rows) => {
    const byKey = new Map();
    for (const { _kind, ...row } of rows) {
      const key = `${row.day} ${row.id}`;
      if (_kind === "-D") byKey.delete(key);
      else byKey.set(key, byKey.has(key) ? merge(byKey.get(key), row) : row);
    }
    return [...byKey.values()];
  };
}

const latest = folded((_, row) => row);
const all = (rows) => rows;

/** `rowsAt` gives a commit's rows, and `model` what is read after some. `keptDays` is how many days' rows stay. */
export const TABLES = {
  "shop.orders": { ...KEYED, options: { bucket: "2" }, rowsAt: withDelete, model: latest },
  "shop.totals": {
    ...KEYED,
    options: {
      bucket: "1",
      "merge-engine": "aggregation",
      "fields.n.aggregate-function": "sum",
      ...DAILY_TAGS,
      "tag.num-retained-max": "3",
    },
    rowsAt: updates,
    model: folded((old, row) => ({ ...row, n: old.n + row.n })),
  },
  "shop.profiles": {
    ...KEYED,
    options: { bucket: "1", "merge-engine": "partial-update", "file.format": "orc" },
    rowsAt: (time) => updates(time).map((row) => ({ ...row, n: time.commit % 2 ? null : row.n })),
    model: folded((old, row) => ({ ...row, n: row.n ?? old.n })),
  },
  "shop.first_seen": {
    ...KEYED,
    options: { bucket: "1", "merge-engine": "first-row" },
    rowsAt: updates,
    model: folded((old) => old),
  },
  "shop.stock": {
    ...KEYED,
    options: { bucket: "1", "deletion-vectors.enabled": "true" },
    rowsAt: withDelete,
    model: latest,
  },
  "shop.dynamic": {
    ...KEYED,
    options: { bucket: "-1", "dynamic-bucket.target-row-num": "4" },
    rowsAt: updates,
    model: latest,
  },
  "shop.postponed": {
    ...KEYED,
    options: { bucket: "-2", "postpone.batch-write-fixed-bucket": "false" },
    rowsAt: updates,
    model: latest,
  },
  "shop.changes": {
    ...KEYED,
    options: {
      bucket: "1",
      "changelog-producer": "lookup",
      "changelog.time-retained": "2 d",
      "consumer.expiration-time": "2 d",
    },
    rowsAt: withDelete,
    model: latest,
  },
  "logs.events": {
    schema: KEYED.schema,
    options: { ...DAILY_TAGS, "tag.default-time-retained": "60 h" },
    rowsAt: updates,
    model: all,
  },
  "logs.clicks": {
    ...BY_DAY,
    options: { "partition.expiration-time": "3 d", "file.format": "avro" },
    rowsAt: onDay,
    model: all,
    keptDays: 2,
  },
  "logs.sessions": {
    ...BY_DAY,
    primaryKeys: ["day", "id"],
    options: {
      bucket: "1",
      "partition.expiration-strategy": "update-time",
      "partition.expiration-time": "20 h",
      "lithify.compaction": "tiered",
    },
    rowsAt: onDay,
    model: latest,
    keptDays: 1,
  },
  "logs.branched": { ...KEYED, options: { bucket: "1" }, rowsAt: updates, model: latest, branch: "audit" },
};
