// The Python peers of the interop suite.

import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { ROOT, scratch } from "./tables.js";

/** Runs a script of tests/interop, which prints one JSON document. */
export async function python(script, ...words) {
  const command = [join(ROOT, "tests/interop", script), ...words.map(String)];
  const { stdout } = await promisify(execFile)(process.env.LITHIFY_PYTHON, command, { maxBuffer: 1 << 30 });
  return JSON.parse(stdout);
}

export function jsonFile(value) {
  const path = join(scratch(), "value.json");
  writeFileSync(path, JSON.stringify(value));
  return path;
}
