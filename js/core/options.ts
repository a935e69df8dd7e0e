// Splits a call's options into those that the driver acts on and those that the core reads and checks.

import { LithifyError, messageOf } from "../errors.js";
import { checkOptions, FUNCTION, OBJECT, type Rules } from "../rules.js";
import type { OperationOptions } from "../types.js";

const DRIVER_RULES: Rules = {
  signal: ["an AbortSignal", (value) => typeof (value as AbortSignal | null)?.aborted === "boolean"],
  onProgress: FUNCTION,
};

/** The options as a plain object. Inherited ones count, since a `dryRun` that went unseen would delete files. */
export function plainOptions<T extends object>(options: T): T {
  if (!OBJECT[1](options)) throw new LithifyError("invalid-input", "options must be an object");
  const entries: [string, unknown][] = Object.entries(options);
  const isRoot = (holder: object | null): boolean => holder === null || Object.getPrototypeOf(holder) === null;
  for (let holder = Object.getPrototypeOf(options); !isRoot(holder); holder = Object.getPrototypeOf(holder)) {
    for (const name of Object.getOwnPropertyNames(holder)) {
      const value: unknown = Reflect.get(options, name);
      if (typeof value !== "function" || name === "onProgress") entries.push([name, value]);
    }
  }
  return Object.fromEntries(entries) as T;
}

/** The second part is JSON text. */
export function splitOptions(options: OperationOptions): [forDriver: OperationOptions, forCore: string] {
  const { signal, onProgress, timeZone, jdk, ...rest } = plainOptions(options);
  return [{ ...checkOptions({ signal, onProgress }, DRIVER_RULES), timeZone, jdk }, optionsJson(rest)];
}

/** Refuses what JSON would drop, round or turn into null, any of which the core would take for a valid option. */
export function optionsJson(options: object): string {
  function check(this: unknown, name: string, value: unknown): unknown {
    const isExact = typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER;
    const isFaithful =
      value === null ? this !== options : isExact || /^(string|boolean|object|undefined)$/.test(typeof value);
    if (isFaithful) return value;
    const found = typeof value === "number" || value === null ? value : `a ${typeof value}`;
    throw new LithifyError("invalid-input", `the option ${name} cannot be ${found}`);
  }
  try {
    return JSON.stringify(options, check);
  } catch (cause) {
    if (cause instanceof LithifyError) throw cause;
    throw new LithifyError("invalid-input", `options must be plain JSON: ${messageOf(cause)}`, { cause });
  }
}

/** The core takes table options and partition values as text. Other values are left for it to refuse. */
export function valuesAsText(values: object): object {
  if (!OBJECT[1](values) || Array.isArray(values)) return values;
  const asText = ([name, value]: [string, unknown]): [string, unknown] => {
    if (value === undefined) throw new LithifyError("invalid-input", `${JSON.stringify(name)} has no value`);
    return [name, /^(number|bigint|boolean)$/.test(typeof value) ? String(value) : value];
  };
  return Object.fromEntries(Object.entries(values).map(asText));
}

export function partitionsAsText(partitions: unknown): unknown {
  return Array.isArray(partitions) ? partitions.map(valuesAsText) : partitions;
}
