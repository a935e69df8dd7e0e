// Checks options at run time, where a misspelt `verify` would otherwise pass in silence.

import { LithifyError } from "./errors.js";

export type Rule = readonly [expected: string, accepts: (value: unknown) => boolean];
export type Rules = Readonly<Record<string, Rule>>;

export const TEXT: Rule = ["a string", (value) => typeof value === "string"];
export const SWITCH: Rule = ["true or false", (value) => typeof value === "boolean"];
export const FUNCTION: Rule = ["a function", (value) => typeof value === "function"];
export const OBJECT: Rule = ["an object", (value) => typeof value === "object" && value !== null];

export function atLeast(least: number): Rule {
  const expected = least === 0 ? "a whole number" : `a whole number, at least ${least}`;
  return [expected, (value) => Number.isSafeInteger(value) && (value as number) >= least];
}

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
