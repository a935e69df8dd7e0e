// Checks options at run time, where a misspelt `verify` would otherwise pass in silence.

import { LithifyError } from "../errors.js";

type Rule = readonly [expected: string, accepts: (value: unknown) => boolean];
type Rules = Readonly<Record<string, Rule>>;

const COUNT: Rule = ["a whole number", (value) => Number.isSafeInteger(value) && (value as number) >= 0];
const TEXT: Rule = ["a string", (value) => typeof value === "string"];
const SWITCH: Rule = ["true or false", (value) => typeof value === "boolean"];
const OBJECT: Rule = ["an object", (value) => typeof value === "object" && value !== null];
const NAMES: Rule = ["an array of column names", (value) => Array.isArray(value) && value.every(TEXT[1])];
const PARTITIONS: Rule = [
  "an array of objects that give partition columns' values",
  (value) => Array.isArray(value) && value.every((one) => OBJECT[1](one) && Object.values(one).every(isPartitionValue)),
];

export const OPERATION: Rules = {
  signal: ["an AbortSignal", (value) => typeof (value as AbortSignal | null)?.aborted === "boolean"],
  onProgress: ["a function", (value) => typeof value === "function"],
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
  postponedByTime: SWITCH,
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

export function checkOptions<T extends object>(options: T, rules: Rules): T {
  if (!OBJECT[1](options)) throw new LithifyError("invalid-input", "options must be an object");
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined) continue;
    const rule = Object.hasOwn(rules, name) ? rules[name] : undefined;
    if (!rule) {
      const hint = `The options are ${Object.keys(rules).join(", ")}.`;
      throw new LithifyError("invalid-input", `there is no option ${JSON.stringify(name)}`, { hint });
    }
    if (!rule[1](value)) throw new LithifyError("invalid-input", `${name} must be ${rule[0]}`);
  }
  return options;
}

function isPartitionValue(value: unknown): boolean {
  return value === null || /^(string|number|bigint|boolean)$/.test(typeof value);
}
