export { type ErrorCode, LithifyError } from "./errors.js";
export type { Store, StoreEntry, StoreUpload } from "./store.js";
export { createTable, openTable, type Table } from "./table.js";
export type {
  BucketInfo,
  CommitMessage,
  CommitResult,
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
  TableDefinition,
  TableInfo,
  Value,
  WriteInput,
  WriteOptions,
} from "./types.js";
