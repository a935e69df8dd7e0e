// The real command line, killed and out of space: the table is as it was or as it should be, and a second run works.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { createTable, openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { CLI, collect, copyOf, filesOf, ROOT, scratch } from "../support/tables.js";

const KILLER = pathToFileURL(join(ROOT, "tests/support/kill-at.js")).href;
const ROWS = [1, 2, 3].map((id) => ({ id, n: id }));
const sums = (writes) => ROWS.map(({ id, n }) => ({ id, n: n * writes }));

/** A sum table, so that rows that are lost or committed twice both show. It holds two writes. */
const original = join(scratch(), "table");
const options = { "merge-engine": "aggregation", "fields.n.aggregate-function": "sum" };
const created = await createTable(fsStore(original), { schema: "id INT, n INT", primaryKeys: ["id"], options });
for (const _ of [1, 2]) await created.commit(await created.write(ROWS));
const compacted = copyOf(original);
await (await openTable(fsStore(compacted))).compact();
const input = join(scratch(), "rows.json");
writeFileSync(input, JSON.stringify(ROWS));

const COMMANDS = {
  write: { from: original, flags: [input], again: async (table) => table.commit(await table.write(ROWS)) },
  compact: { from: original, flags: [], again: (table) => table.compact() },
  expire: { from: compacted, flags: ["--retain", "1"], again: (table) => table.expire({ retain: 1 }) },
};

/** Returns whether the command had taken effect. */
async function assertRecovers(command, folder) {
  const table = await openTable(fsStore(folder));
  const assertWhole = async (writes) => {
    const { ok, findings } = await table.validate({ deep: true });
    assert.ok(ok, JSON.stringify(findings));
    assert.deepEqual(await collect(table.rows()), sums(writes));
  };
  const isDone = existsSync(join(folder, "snapshot/snapshot-3")) && command !== "expire";
  const hasExpired = !existsSync(join(folder, "snapshot/snapshot-1"));
  const writes = 2 + Number(command === "write" && isDone);
  await assertWhole(writes);
  await COMMANDS[command].again(table);
  await assertWhole(writes + Number(command === "write"));
  if (command === "expire") assert.equal(filesOf(join(folder, "bucket-0")).size, 1);
  return isDone || hasExpired;
}

for (const [command, { from, flags }] of Object.entries(COMMANDS)) {
  test(`kill -9 before each change that ${command} makes`, async () => {
    const outcomes = new Set();
    for (let change = 0; ; change++) {
      const folder = copyOf(from);
      const env = { ...process.env, KILL_AT: change };
      const run = spawnSync(process.execPath, ["--import", KILLER, CLI, command, folder, ...flags], { env });
      if (run.status === 0) break;
      assert.equal(run.signal, "SIGKILL", String(run.stderr));
      outcomes.add(await assertRecovers(command, folder));
    }
    assert.equal(outcomes.size, 2, "the kills fell both before and after the moment that counts");
  });
}

/** Copies the table to a small file system in a private mount namespace, fills all but some pages, and copies it back. */
const ON_SMALL_DISK = `
  disk=$1 from=$2 to=$3 free=$4 node=$5 cli=$6 command=$7; shift 7
  mount -t tmpfs -o size=8m tmpfs "$disk" && cp -R "$from" "$disk/table" || exit 99
  head -c $((free * $(getconf PAGESIZE))) /dev/zero >"$disk/spare"
  cat /dev/zero >"$disk/filler" 2>/dev/null
  rm "$disk/spare"
  "$node" "$cli" "$command" "$disk/table" "$@"; status=$?
  cp -R "$disk/table" "$to" && exit $status`;

const canMount = spawnSync("unshare", ["-rm", "mount", "-t", "tmpfs", "tmpfs", scratch()]).status === 0;
const skip = !canMount && "this system does not let a process mount a file system of its own";

for (const [command, { from, flags }] of Object.entries(COMMANDS)) {
  test(`a disk that fills up at each file that ${command} writes`, { skip }, async () => {
    for (let free = 0; ; free++) {
      const folder = join(scratch(), "table");
      const words = [scratch(), from, folder, free, process.execPath, CLI, command, ...flags];
      const run = spawnSync("unshare", ["-rm", "sh", "-c", ON_SMALL_DISK, "sh", ...words], { encoding: "utf8" });
      const leftOver = [...filesOf(folder).keys()].filter((path) => path.endsWith(".tmp"));
      assert.deepEqual(leftOver, []);
      assert.equal(await assertRecovers(command, folder), run.status === 0, run.stderr);
      if (run.status === 0) return assert.ok(free > 0 || command === "expire");
      assert.equal(run.status, 5, run.stderr);
      assert.match(run.stderr, /ENOSPC/);
    }
  });
}
