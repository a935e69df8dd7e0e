// Checks options at run time, where a misspelt `verify` would otherwise pass in silence.

import { LithifyError } from "../errors.js";

type Rule = readonly [expected: string, accepts: (value: unknown) => boolean];
type Rules = Readonly<Record<string, Rule>>;

const COUNT: Rule = ["a whole number", (value) => Number.isSafeInteger(value) && (value as number) >= 0];
const TEXT: Rule = ["a string", (value) => typeof value === "string"];
const OBJECT: Rule = ["an object", (value) => typeof value === "object" && value !== null];
const NAMES: Rule = ["an array of column names", (value) => Array.isArray(value) && value.every(TEXT[1])];
const STRATEGIES = ["full", "tiered", "binpack"];

export const OPERATION: Rules = {
  signal: ["an AbortSignal", (value) => typeof (value as AbortSignal | null)?.aborted === "boolean"],
  onProgress: ["a function", (value) => typeof value === "function"],
};
export const PLAN: Rules = { ...OPERATION, strategy: TEXT };
export const COMPACT: Rules = {
  ...PLAN,
  plan: OBJECT,
  verify: ["true or false", (value) => typeof value === "boolean"],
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
export const READ: Rules = { ...OPERATION, snapshot: COUNT, tag: TEXT, memoryBytes: COUNT };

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
    if (name === "strategy" && !STRATEGIES.includes(value)) {
      const hint = `The strategies are: ${STRATEGIES.join(", ")}.`;
      throw new LithifyError("unsupported", `the strategy ${JSON.stringify(value)} is not supported`, { hint });
    }
  }
  return options;
}
