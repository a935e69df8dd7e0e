// The manual's guides run as they are written, and its links lead somewhere.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { createTable, openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { example } from "../support/manual.js";
import { CLI, collect, ROOT, scratch } from "../support/tables.js";

const BLOCKS = /^```(\w*)\n(.*?)^```/gms;

function follow(page, cwd) {
  const blocks = [...readFileSync(join(ROOT, "docs", page), "utf8").matchAll(BLOCKS)].map(([, , code]) => code);
  const script = ['lithify() { "$NODE" "$CLI" "$@"; }', ...blocks].join("\n");
  execFileSync("sh", ["-ec", script], { cwd, env: { ...process.env, NODE: process.execPath, CLI }, stdio: "pipe" });
}

function withOrders() {
  const folder = scratch();
  cpSync(join(ROOT, "demo/orders"), join(folder, "warehouse/shop.db/orders"), { recursive: true });
  return folder;
}

const infoOf = async (folder, name) => (await openTable(fsStore(join(folder, "warehouse/shop.db", name)))).info();

test("undoing a bad batch brings the good rows back", async () => {
  const folder = scratch();
  follow("undo-a-bad-batch.md", folder);
  assert.deepEqual(await collect((await openTable(fsStore(join(folder, "prices")))).rows()), [
    { item: "rye", cents: 420 },
    { item: "tea", cents: 350 },
  ]);
});

test("taking over from Flink compacts the table", async () => {
  const folder = withOrders();
  follow("beside-flink.md", folder);
  assert.equal((await infoOf(folder, "orders")).maxSortedRuns, 1);
});

test("speeding up queries compacts one table and clusters the other", async () => {
  const folder = withOrders();
  const store = fsStore(join(folder, "warehouse/shop.db/events"));
  const events = await createTable(store, { schema: "customer INT, url STRING" });
  for (const customer of [2, 1]) await events.commit(await events.write([{ customer, url: "/" }]));
  follow("speed-up-queries.md", folder);
  assert.equal((await infoOf(folder, "orders")).maxSortedRuns, 1);
  const [{ levels }] = (await infoOf(folder, "events")).buckets;
  assert.ok(levels.length === 1 && levels[0].level > 0);
});

test("the Rust example is one that is compiled", () => {
  assert.ok(readFileSync(join(ROOT, "examples/compact_by_default.rs"), "utf8").endsWith(example("api.md", "fn main")));
});

test("every link in the manual leads to a file, and to a heading in it", () => {
  const prose = (path) => readFileSync(path, "utf8").replace(BLOCKS, "");
  const anchor = ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-");
  const pages = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
  const broken = [];
  for (const page of ["README.md", "CHANGELOG.md", ...pages.map((name) => `docs/${name}`)]) {
    for (const [link, file, heading] of prose(join(ROOT, page)).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g)) {
      const target = file ? join(ROOT, dirname(page), file) : join(ROOT, page);
      const anchors = () => [...prose(target).matchAll(/^#+ (.*)/gm)].map(anchor);
      if (!existsSync(target) || (heading && !anchors().includes(heading))) broken.push(`${page}: ${link}`);
    }
  }
  assert.deepEqual(broken, []);
});
