// Plans, messages and rows that never end, or that are in another encoding.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { createTable, openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { CLI, collect, copyOf, filesOf, lithify, output, scratch } from "../support/tables.js";

const MIB = 1 << 20;
const folder = join(scratch(), "table");
const table = await createTable(fsStore(folder), { schema: "id INT, v STRING", primaryKeys: ["id"] });
for (const id of [1, 1]) await table.commit(await table.write([{ id }]));

function saved(content, bytes) {
  const path = join(scratch(), "input");
  writeFileSync(path, content);
  if (bytes) truncateSync(path, bytes);
  return path;
}

function assertRefused({ status, stderr }, expected, message) {
  assert.equal(status, expected, stderr);
  assert.match(stderr, message);
}

const DOCUMENT_LIMIT = /past the limit of 134217728 bytes/;

test("oversized plans and messages are refused by their size, before a byte is decoded", () => {
  const [vast, half] = [129, 65].map((size) => saved(Buffer.of(0x80), size * MIB));
  assertRefused(lithify("commit", folder, vast), 3, DOCUMENT_LIMIT);
  assertRefused(lithify("commit", folder, half, half), 3, DOCUMENT_LIMIT);
  assertRefused(lithify("execute", folder, vast), 3, DOCUMENT_LIMIT);
  assertRefused(lithify("compact", folder, "--plan", vast), 3, DOCUMENT_LIMIT);
});

test("an endless pipe of messages is refused at the limit", () => {
  const words = ["-c", 'yes | "$@"', "sh", process.execPath, CLI, "commit", folder, "/dev/stdin"];
  assertRefused(spawnSync("sh", words, { encoding: "utf8" }), 3, DOCUMENT_LIMIT);
});

test("the API refuses messages and plans that no string could hold", async () => {
  const notes = Array(5000).fill("n".repeat(MIB));
  const refusal = { code: "unsupported", message: DOCUMENT_LIMIT };
  await assert.rejects(table.commit([{ version: 1, notes }]), refusal);
  await assert.rejects(table.execute({ plan: { ...(await table.plan()), notes } }), refusal);
  await assert.rejects(table.commit([{ version: 1n }]), { code: "invalid-input", message: /plain JSON/ });
});

for (const [what, start, filler] of [
  ["a CSV quote that is never closed", 'id,v\n1,a\n2,"b\n', "3,c\n"],
  ["a JSON string that never ends", '{"id":1}\n\n{"id":2,"v":"', "text"],
]) {
  test(`${what} is refused at the limit, although the input goes on for ever`, async () => {
    const before = filesOf(folder);
    const child = spawn(process.execPath, [CLI, "write", folder, "-"]);
    const piece = Buffer.alloc(MIB, filler);
    function* endless() {
      yield start;
      for (;;) yield piece;
    }
    Readable.from(endless()).pipe(child.stdin.on("error", () => {}));
    const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, "exit")]);
    assertRefused({ status, stderr }, 2, /stdin: line 3: the row is past the limit of 67108864 bytes/);
    assert.deepEqual(filesOf(folder), before);
  });
}

test("below the limit, a JSON string may hold millions of escapes", async () => {
  const rows = [
    { id: 1, v: 'a\n"NaN\\'.repeat(3_000_000) },
    { id: 2, v: "\\" },
  ];
  const copy = copyOf(folder);
  output("write", copy, saved(JSON.stringify(rows)));
  const read = await collect((await openTable(fsStore(copy))).rows());
  assert.ok(isDeepStrictEqual(read, rows));
});

test("plans and messages are decoded as rows are", async () => {
  const plan = JSON.stringify({ ...(await table.plan()), notes: ["café"] });
  const littleEndian = (json) => Buffer.from(`\ufeff${json}`, "utf16le");
  for (const encode of [(json) => `\ufeff${json}`, littleEndian, (json) => littleEndian(json).swap16()]) {
    const copy = copyOf(folder);
    const messages = output("execute", copy, saved(encode(plan)));
    assert.match(output("commit", copy, saved(encode(messages))), /snapshot 3/);
  }
  const latin = saved(Buffer.from(plan, "latin1"));
  assertRefused(lithify("compact", folder, "--plan", latin), 2, /not valid UTF-8\n.*--encoding/);
  assert.match(output("compact", folder, "--dry-run", "--plan", latin, "--encoding", "windows-1252"), /café/);
});
