// The command line on a limited file system, with an output that fails, and under signals.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, openSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { createTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { CLI, copyOf, filesOf, ROOT, scratch } from "../support/tables.js";

const FAULTY = pathToFileURL(join(ROOT, "tests/support/faulty-fs.js")).href;

const original = join(scratch(), "table");
const table = await createTable(fsStore(original), { schema: "id INT", primaryKeys: ["id"] });
for (const _ of [1, 2]) await table.commit(await table.write([{ id: 1 }]));

function saved(document) {
  const path = join(scratch(), "file.json");
  writeFileSync(path, JSON.stringify(document));
  return path;
}

function withOrphan() {
  const folder = copyOf(original);
  writeFileSync(join(folder, "bucket-0/data-orphan-0.parquet"), "");
  utimesSync(join(folder, "bucket-0/data-orphan-0.parquet"), 1, 1);
  return folder;
}

const plan = saved(await table.plan());
const copy = () => copyOf(original);
/** Each command makes or removes one telling file. */
const COMMANDS = {
  create: { folder: scratch, words: ["--schema", "id INT"], makes: "schema/schema-0" },
  write: { folder: copy, words: [saved([{ id: 2 }])], makes: "snapshot/snapshot-3" },
  commit: { folder: copy, words: [saved(await table.write([{ id: 3 }]))], makes: "snapshot/snapshot-3" },
  compact: { folder: copy, words: [], makes: "snapshot/snapshot-3" },
  expire: { folder: copy, words: ["--retain", "1"], removes: "snapshot/snapshot-1" },
  clean: { folder: withOrphan, words: [], removes: "bucket-0/data-orphan-0.parquet" },
};

function run(words, fault, stdout = "pipe") {
  const preload = fault ? ["--import", FAULTY] : [];
  const options = { env: { ...process.env, ...fault }, stdio: ["ignore", stdout, "pipe"], encoding: "utf8" };
  return spawnSync(process.execPath, [...preload, CLI, ...words], options);
}

for (const [command, { folder, words, makes, removes }] of Object.entries(COMMANDS)) {
  const hasTakenEffect = (at) => (makes ? existsSync(join(at, makes)) : !existsSync(join(at, removes)));
  const assertSucceeds = (fault, stdout) => {
    const at = folder();
    const result = run([command, at, ...words], fault, stdout);
    assert.deepEqual([result.status, hasTakenEffect(at)], [0, true], result.stderr);
    return result;
  };

  describe(command, () => {
    test("exits with 0 when its output is full", { skip: !existsSync("/dev/full") && "there is no /dev/full" }, () => {
      assert.match(assertSucceeds(undefined, openSync("/dev/full", "w")).stderr, /but its report failed.*ENOSPC/);
    });

    test("exits with 0 when its output is closed", async () => {
      const at = folder();
      const child = spawn(process.execPath, [CLI, command, at, ...words, "--json"]);
      child.stdout.destroy();
      child.stderr.destroy();
      assert.deepEqual([...(await once(child, "exit")), hasTakenEffect(at)], [0, null, true]);
    });

    test("exits with 0 when signals come as it reports", () => {
      assert.notEqual(assertSucceeds({ FAULT: "signals at the report", SIGNAL: "SIGTERM" }).stdout, "");
    });

    test("works where a folder cannot be synced", () => assertSucceeds({ FAULT: "no folder sync", CODE: "EINVAL" }));

    if (removes) {
      test("works without hard links", () => assertSucceeds({ FAULT: "no links", CODE: "ENOTSUP" }));
      return;
    }

    test("exits with 0 when signals come right after its commit", () => {
      assertSucceeds({ FAULT: "signals after a change", SIGNAL: "SIGINT", PATTERN: `${makes}$` });
    });

    test("is refused without hard links, and leaves nothing", () => {
      const at = folder();
      const before = filesOf(at);
      const { status, stderr } = run([command, at, ...words], { FAULT: "no links", CODE: "EPERM" });
      assert.equal(status, 3, stderr);
      assert.match(stderr, /makes no hard links \(EPERM\)/);
      assert.deepEqual(filesOf(at), before);
    });
  });
}

test("without hard links, a dry run is refused as the real one is, and execute works", () => {
  const fault = { FAULT: "no links", CODE: "ENOTSUP" };
  assert.equal(run(["compact", copy(), "--dry-run"], fault).status, 3);
  assert.equal(JSON.parse(run(["execute", copy(), plan], fault).stdout).length, 1);
});

test("a folder whose sync really fails is an error", () => {
  const { status, stderr } = run(["compact", copy()], { FAULT: "no folder sync", CODE: "EIO" });
  assert.equal(status, 5, stderr);
});

test("create exits with 0 when the new table cannot be read back for its summary", () => {
  const fault = { FAULT: "no snapshots after a link", CODE: "EIO", PATTERN: "schema-0$" };
  const { status, stderr } = run(["create", scratch(), "--schema", "id INT"], fault);
  assert.equal(status, 0, stderr);
  assert.match(stderr, /the table is created, but its report failed/);
});
