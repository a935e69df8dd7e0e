export { type ErrorCode, LithifyError } from "./errors.js";
export type { Store, StoreEntry, StoreUpload } from "./store.js";
export { openTable, type Table } from "./table.js";
export type {
  BucketInfo,
  CompactionPlan,
  CompactionResult,
  CompactionTask,
  CompactOptions,
  FileTotals,
  LevelInfo,
  OperationOptions,
  PlannedFile,
  PlanOptions,
  Progress,
  ReadOptions,
  Row,
  TableInfo,
  Value,
} from "./types.js";
