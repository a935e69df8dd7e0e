// Puts what a caller asks to read into the form that the core takes.

import { conditionJson, literalJson } from "../condition.js";
import { LithifyError } from "../errors.js";
import { OBJECT } from "../rules.js";
import type { DiffOptions, GetOptions, Key, ReadOptions, Version } from "../types.js";
import { plainOptions } from "./options.js";

export type Query = [name: "read" | "diff", options: object];

export function rowsQuery(options: ReadOptions): Query {
  const { where, ...rest } = plainOptions(options);
  return ["read", { ...rest, where: where === undefined ? undefined : conditionJson(where) }];
}

export function keyQuery(key: Key, options: GetOptions): Query {
  if (!OBJECT[1](key) || Array.isArray(key)) {
    throw new LithifyError("invalid-input", "a key must be an object, such as { id: 7 }");
  }
  const values = Object.entries(key).map(([column, value]) => [column, literalJson(value)]);
  return ["read", { ...plainOptions(options), key: Object.fromEntries(values) }];
}

export function diffQuery(from: Version, to: Version, options: DiffOptions): Query {
  return ["diff", { ...plainOptions(options), from: named(from), to: named(to) }];
}

function named(version: Version): object {
  if (typeof version === "string") return { tag: version };
  if (typeof version === "number") return { snapshot: version };
  throw new LithifyError("invalid-input", "a version is a snapshot's number or a tag's name");
}
