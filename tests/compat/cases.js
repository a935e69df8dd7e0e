// What each stored sample holds, and the rows that follow from it by the merge rules.

const rows = (...pairs) => pairs.map(([id, n]) => ({ id, n }));
const remove = (id) => ({ id, n: null, _kind: "-D" });
const keyed = (options) => ({ schema: "id INT, n INT", primaryKeys: ["id"], options });

/** `steps` are committed, the compaction is only planned and executed, and `pending` is only written. */
export const CASES = {
  buckets: {
    definition: keyed({ bucket: 2 }),
    steps: [rows([1, 10], [2, 20], [3, 30]), "compact", [remove(2), ...rows([3, 31])]],
    pending: rows([1, 11], [4, 40]),
    before: rows([1, 10], [3, 31]),
    after: rows([1, 11], [3, 31], [4, 40]),
  },
  append: {
    definition: {
      schema: "id INT, n INT",
      options: { "compaction.min.file-num": 2, "file-index.bitmap.columns": "n" },
    },
    steps: [rows([1, 10]), rows([1, 10]), rows([2, null])],
    pending: rows([3, 30]),
    before: rows([1, 10], [1, 10], [2, null]),
    after: rows([1, 10], [1, 10], [2, null], [3, 30]),
  },
  "deletion-vectors": {
    definition: keyed({ "deletion-vectors.enabled": true, "changelog-producer": "lookup" }),
    steps: [rows([1, 10], [2, 20], [3, 30]), "compact", rows([2, 21]), "tiered"],
    pending: [remove(1)],
    before: rows([1, 10], [2, 21], [3, 30]),
    after: rows([2, 21], [3, 30]),
  },
  "dynamic-buckets": {
    definition: keyed({ bucket: -1, "dynamic-bucket.target-row-num": 2 }),
    steps: [rows([1, 10], [2, 20], [3, 30]), rows([3, 31])],
    pending: rows([1, 11], [5, 50]),
    before: rows([1, 10], [2, 20], [3, 31]),
    after: rows([1, 11], [2, 20], [3, 31], [5, 50]),
  },
};
