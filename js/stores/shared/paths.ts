// Paths in a table, as the names, keys and URLs of other systems.

import { LithifyError } from "../../errors.js";

/** The names along a path. `.` and `..` are refused, since URLs would resolve them and keys would not. */
export function namesOf(path: string): string[] {
  const names = path === "" ? [] : path.split("/");
  if (names.some((name) => name === "" || name === "." || name === "..")) {
    throw new Error("the path leads outside the table");
  }
  return names;
}

/** The names along the path that a user gave for a table's folder, with or without slashes around it. */
export function rootOf(path: string): string[] {
  if (typeof path !== "string") throw new LithifyError("invalid-input", "the table's path must be a string");
  try {
    return namesOf(path.replace(/^\/|\/$/g, ""));
  } catch {
    throw new LithifyError("invalid-input", `the table's path may not hold "//", "." or ".."`);
  }
}

/** Escapes all but the characters that no server gives a meaning. */
export function escaped(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
}
