// Rules for the stores' options. A misspelt `endpoint` must not send a table to Amazon.

type Rule = readonly [expected: string, accepts: (value: unknown) => boolean];

export const TEXT: Rule = ["a string", (value) => typeof value === "string"];
export const SWITCH: Rule = ["true or false", (value) => typeof value === "boolean"];
export const FUNCTION: Rule = ["a function", (value) => typeof value === "function"];
export const OBJECT: Rule = ["an object", (value) => typeof value === "object" && value !== null];

export function atLeast(least: number): Rule {
  return [`a whole number, at least ${least}`, (value) => Number.isSafeInteger(value) && (value as number) >= least];
}

export const ATTEMPTS = { concurrency: atLeast(1), retries: atLeast(0) };
export const NETWORK = { ...ATTEMPTS, timeoutMillis: atLeast(1), fetch: FUNCTION };
