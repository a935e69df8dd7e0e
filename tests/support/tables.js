// Fixtures, scratch folders and the command line, for every suite.

import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import { memoryStore } from "lithify/stores/memory";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = join(ROOT, "dist/cli/main.js");
const FIXTURES = join(ROOT, "tests/fixtures");

const scratchRoot = mkdtempSync(join(tmpdir(), "lithify-test-"));
process.on("exit", () => rmSync(scratchRoot, { recursive: true, force: true }));

export function scratch() {
  return mkdtempSync(join(scratchRoot, "t"));
}

export function fixtureNames(...groups) {
  return groups.flatMap((group) => readdirSync(join(FIXTURES, group)).map((name) => `${group}/${name}`));
}

/** A table that Java wrote, with what Java read from it and made of it. */
export function fixture(name) {
  const folder = join(FIXTURES, name);
  const text = (file) => (existsSync(join(folder, file)) ? readFileSync(join(folder, file), "utf8") : undefined);
  const table = join(folder, "table");
  return {
    table,
    facts: JSON.parse(text("facts.json")),
    scenario: JSON.parse(text("scenario.json")),
    expected: text("expected.jsonl"),
    expectedCompacted: text("expected-compacted.jsonl") ?? text("expected.jsonl"),
    expectedSnapshot: text("expected-snapshot.jsonl") ?? text("expected.jsonl"),
    copy: () => copyOf(table),
    inMemory: () => memoryStore(filesOf(table)),
  };
}

export function copyOf(table) {
  const copy = join(scratch(), "table");
  cpSync(table, copy, { recursive: true });
  return copy;
}

export function filesOf(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map((entry) => join(entry.parentPath ?? entry.path, entry.name)).sort();
  return new Map(paths.map((path) => [relative(folder, path), readFileSync(path)]));
}

/** The newest schema or snapshot among a table's files. */
export function newest(files, kind) {
  const ids = [...files.keys()].flatMap((path) => new RegExp(`^${kind}/${kind}-(\\d+)$`).exec(path)?.[1] ?? []);
  const path = `${kind}/${kind}-${Math.max(...ids)}`;
  return ids.length === 0 ? undefined : { path, ...JSON.parse(Buffer.from(files.get(path))) };
}

/** Adds the schema that ALTER TABLE would. */
export function alter(store, change) {
  const { path: _, ...schema } = newest(store.files, "schema");
  schema.id += 1;
  change(schema);
  store.files.set(`schema/schema-${schema.id}`, Buffer.from(JSON.stringify(schema)));
}

export function setOptions(store, options) {
  alter(store, (schema) => Object.assign(schema.options, options));
}

/** A strategy that makes one task of all the files in each bucket. */
export const wholeBuckets = ({ buckets }) => buckets.map(({ files }) => ({ files }));

export function lithify(...words) {
  return spawnSync(process.execPath, [CLI, ...words.map(String)], { encoding: "utf8", maxBuffer: 1 << 30 });
}

/** The command's stdout; it must succeed. */
export function output(...words) {
  const { status, stdout, stderr } = lithify(...words);
  if (status !== 0) throw new Error(`lithify ${words.join(" ")} exited ${status}: ${stderr}`);
  return stdout;
}

export async function collect(items) {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}
