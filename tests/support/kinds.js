// Each kind of table and each engine, for the columns `p`, `id`, `name` and `n`.

const keyed = (options, primaryKeys = ["p", "id"]) => ({
  primaryKeys,
  partitionKeys: ["p"],
  options: { bucket: "2", ...options },
});
const appended = (options) => ({ partitionKeys: ["p"], options });
const VECTORS = { "deletion-vectors.enabled": "true" };
const EVOLUTION = { "row-tracking.enabled": "true", "data-evolution.enabled": "true" };

export const KINDS = {
  deduplicate: keyed(),
  "partial update": keyed({ "merge-engine": "partial-update" }),
  aggregation: keyed({ "merge-engine": "aggregation", "fields.n.aggregate-function": "max" }),
  "first row": keyed({ "merge-engine": "first-row" }),
  "deletion vectors": keyed(VECTORS),
  "input changelog": keyed({ "changelog-producer": "input" }),
  "lookup changelog": keyed({ "changelog-producer": "lookup" }),
  "dynamic buckets": keyed({ bucket: "-1", "dynamic-bucket.target-row-num": "3" }),
  "postponed buckets": keyed({ bucket: "-2" }),
  "keys across partitions": keyed({ bucket: "-1" }, ["id"]),
  append: appended({ "file-index.bitmap.columns": "name" }),
  "append in buckets": appended({ bucket: "2", "bucket-key": "id" }),
  "append with vectors": appended(VECTORS),
  "row tracking": appended({ "row-tracking.enabled": "true" }),
  "data evolution": appended(EVOLUTION),
  "data evolution with vectors": appended({ ...EVOLUTION, ...VECTORS }),
};
