// The options that each operation takes.

import { atLeast, FUNCTION, OBJECT, type Rule, type Rules, SWITCH, TEXT } from "../rules.js";

const COUNT = atLeast(0);
const NAMES: Rule = ["an array of column names", (value) => Array.isArray(value) && value.every(TEXT[1])];
const PARTITIONS: Rule = [
  "an array of objects that give partition columns' values",
  (value) => Array.isArray(value) && value.every((one) => OBJECT[1](one) && Object.values(one).every(isPartitionValue)),
];

export const OPERATION: Rules = {
  signal: ["an AbortSignal", (value) => typeof (value as AbortSignal | null)?.aborted === "boolean"],
  onProgress: FUNCTION,
  timeZone: TEXT,
  jdk: atLeast(8),
};
export const OPEN: Rules = { ...OPERATION, branch: TEXT };
export const INFO: Rules = { ...OPERATION, snapshot: COUNT, tag: TEXT };
export const VALIDATE: Rules = { ...INFO, deep: SWITCH, memoryBytes: COUNT };
export const CLEAN: Rules = { ...OPERATION, olderThanMillis: COUNT, dryRun: SWITCH };
export const EXPIRE: Rules = { ...CLEAN, retain: COUNT };
export const EXECUTION: Rules = {
  targetFileBytes: COUNT,
  targetFileRows: COUNT,
  rowGroupBytes: COUNT,
  batchRows: COUNT,
  memoryBytes: COUNT,
};
const PLANNING: Rules = {
  strategy: [
    "a name, an object with a name, or a function",
    (value) => TEXT[1](value) || typeof value === "function" || TEXT[1]((value as { name?: unknown } | null)?.name),
  ],
  partitions: PARTITIONS,
  maxBytes: COUNT,
  maxTasks: COUNT,
  maxRequests: COUNT,
  execution: OBJECT,
};
export const PLAN: Rules = { ...INFO, ...PLANNING };
export const TO_JAVA: Rules = { version: COUNT };
export const SELECTION: Rules = {
  files: [
    "an array of the list's files",
    (value) => Array.isArray(value) && value.every((file) => TEXT[1](file?.path)),
  ],
  reason: TEXT,
  outputLevel: COUNT,
};
export const COMPACT: Rules = {
  ...OPERATION,
  ...PLANNING,
  plan: OBJECT,
  verify: SWITCH,
  memoryBytes: COUNT,
};
export const WRITE: Rules = { ...OPERATION, memoryBytes: COUNT };
export const DEFINITION: Rules = {
  schema: TEXT,
  primaryKeys: NAMES,
  partitionKeys: NAMES,
  options: [
    "an object of strings, numbers and booleans",
    (value) =>
      OBJECT[1](value) && Object.values(value as object).every((part) => /^(string|number|boolean)$/.test(typeof part)),
  ],
};
export const READ: Rules = { ...INFO, memoryBytes: COUNT };

function isPartitionValue(value: unknown): boolean {
  return value === null || /^(string|number|bigint|boolean)$/.test(typeof value);
}
