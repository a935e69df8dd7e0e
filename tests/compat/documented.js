// The names and flags that the manual shows. Programs rely on them, so each must stay.

const JVM_FLAGS = "time-zone jdk";
const VERSION_FLAGS = `branch snapshot tag ${JVM_FLAGS}`;
const PLANNING_FLAGS = [
  "strategy sort-by cluster-by max-age target-rows deleted-share partition max-bytes max-tasks max-requests",
  "file-size row-group-size batch-rows memory",
].join(" ");

const EDIT_FLAGS = "dry-run branch json";
const TABLES_FLAGS = `include exclude catalog catalog-option json ${JVM_FLAGS}`;

export const FLAGS = {
  status: `${TABLES_FLAGS} fail-on`,
  maintain: `${TABLES_FLAGS} max-time max-bytes max-requests memory every metrics-port metrics-host dry-run`,
  info: `${VERSION_FLAGS} json`,
  history: "limit branch json",
  read: `${VERSION_FLAGS} format columns where limit memory json`,
  diff: "format branch memory json",
  delete: `where memory ${EDIT_FLAGS}`,
  erase: `where drop-tags drop-branches drop-consumers older-than yes memory ${EDIT_FLAGS}`,
  rollback: `snapshot tag time ${EDIT_FLAGS}`,
  alter: `add drop rename retype set reset ${EDIT_FLAGS}`,
  rescale: `buckets partition memory ${EDIT_FLAGS}`,
  repair: `allow-loss deep memory ${EDIT_FLAGS}`,
  validate: `${VERSION_FLAGS} deep memory json`,
  plan: `${VERSION_FLAGS} ${PLANNING_FLAGS} json`,
  compact: `${PLANNING_FLAGS} plan encoding dry-run verify jobs branch json ${JVM_FLAGS}`,
  execute: "task verify jobs java memory encoding branch json",
  commit: "encoding branch json",
  create: "schema primary-key partition-by option json",
  write: "format date-order decimal earliest-year spaces encoding memory overwrite partition dry-run branch json",
  expire: "retain older-than dry-run branch json",
  clean: "older-than dry-run json",
  tag: "snapshot retain dry-run branch json",
  branch: "snapshot tag empty dry-run json",
  preview: "port export",
  demo: "keep json",
};

export const EXPORTS = {
  lithify:
    "openTable createTable messagesFromJava messagesToJava LithifyError listTables status maintain restCatalog sql",
  "lithify/parquet": "parquet",
  "lithify/plan": "openTable LithifyError listTables status restCatalog",
  "lithify/stores/contract": "checkStore",
  "lithify/stores/folder": "folderStore",
  "lithify/stores/fs": "fsStore",
  "lithify/stores/gcs": "gcsStore",
  "lithify/stores/http": "httpStore",
  "lithify/stores/memory": "memoryStore",
  "lithify/stores/opfs": "opfsStore",
  "lithify/stores/r2": "r2Store",
  "lithify/stores/s3": "s3Store s3OptionsOf",
  "lithify/stores/webhdfs": "webHdfsStore",
};

const version = [{ snapshot: 1 }, { tag: "v1" }];
const memory = { memoryBytes: 1 << 26 };
const planning = {
  strategy: "full",
  partitions: [],
  maxBytes: 1,
  maxTasks: 1,
  maxRequests: 100,
  execution: { targetFileBytes: 1, targetFileRows: 1, rowGroupBytes: 1, batchRows: 1, ...memory },
};
const running = { plan: {}, verify: true, threads: "auto", onNotes() {}, ...memory };

/** For each method of a table, sets of options that it takes. All take `signal` and `onProgress` too. */
export const METHODS = {
  info: [...version, { timeZone: "UTC", jdk: 17 }],
  files: version,
  tags: [{}],
  branches: [{}],
  history: [{ limit: 1 }],
  validate: [...version, { deep: true, ...memory }],
  plan: [...version, planning],
  compact: [planning, running],
  compactDryRun: [planning, running],
  execute: [planning, running],
  write: [
    {
      format: "csv",
      encoding: "utf-8",
      dateOrder: "dmy",
      decimal: "point",
      earliestYear: 1950,
      spaces: "keep",
      ...memory,
    },
  ],
  commit: [{}],
  expire: [{ retain: 1, olderThanMillis: 0, dryRun: true }],
  clean: [{ olderThanMillis: 0, dryRun: true }],
  rows: [...version, memory, { where: "TRUE", limit: 1 }],
  rollback: version,
  repair: [{ allowLoss: true, deep: true, dryRun: true }],
  arrow: [...version, memory],
  parquet: [...version, memory],
  batches: [...version, memory],
};

export const RUST_EXPORTS =
  "Table Store FsStore MemoryStore CompactionPlanner FullPlanner TieredPlanner SortPlanner PlanOptions Warehouse CatalogHost";

export const RUST_METHODS = [
  "create open open_branch with_external_store with_time_zone with_jdk info history validate plan compact compact_with_planner execute",
  "write commit expire clean batches write_files export with_progress",
  "get diff overwrite delete erase rollback alter rescale repair",
  "tags create_tag delete_tag branches create_branch delete_branch",
].join(" ");
