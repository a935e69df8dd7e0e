export { type Catalog, type CatalogOptions, restCatalog, type StoreAccess } from "./catalog.js";
export { type Condition, type Literal, sql } from "./condition.js";
export type * from "./edit-types.js";
export { type ErrorCode, LithifyError } from "./errors.js";
export type * from "./history-types.js";
export { messagesFromJava, messagesToJava } from "./java-messages.js";
export type * from "./maintenance-types.js";
export type * from "./named-types.js";
export type * from "./plan-types.js";
export type { Store, StoreCapabilities, StoreEntry, StoreUpload } from "./store.js";
export { createTable, openTable, type Table } from "./table.js";
export type {
  BucketInfo,
  ColumnInfo,
  CommitMessage,
  CommitResult,
  DiffOptions,
  FileTotals,
  GetOptions,
  InfoOptions,
  JvmOptions,
  Key,
  LevelInfo,
  Note,
  NoteCode,
  OpenOptions,
  OperationOptions,
  Progress,
  ReadOptions,
  Row,
  TableDefinition,
  TableInfo,
  Value,
  Version,
  WriteInput,
  WriteOptions,
} from "./types.js";
export type * from "./validate-types.js";
export { listTables, maintain, status } from "./warehouse.js";
export type * from "./warehouse-types.js";
