// examples/ray on a local Ray.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { startOracle } from "../support/oracle.js";
import { assertSameRows } from "../support/rows.js";
import { CLI, filesOf, fixture, newest, ROOT, scratch } from "../support/tables.js";

const java = startOracle();
after(java.stop);

/** The first task to finish has its worker, which is the parent of this script, killed before it can return. */
const KILLING_ONCE = `
notes=$1; shift
"$@" || exit
[ "$3" = execute ] || exit 0
echo >> "$notes/attempts"
if mkdir "$notes/killed" 2>/dev/null; then kill -9 $PPID; fi
`;

/** Keeps Ray on loopback. Without a cluster file in its home, it asks clouds' metadata services where it runs. */
function onLoopback() {
  const HOME = scratch();
  writeFileSync(join(HOME, "ray_bootstrap_config.yaml"), "provider: { type: local }");
  return { HOME, RAY_ADDRESS: "local", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER: "0", RAY_USAGE_STATS_ENABLED: "0" };
}

test("a worker is killed after writing its files, and one snapshot holds Java's rows", async () => {
  const { copy, expected, facts } = fixture("basic/several-buckets");
  const [table, notes] = [copy(), scratch()];
  writeFileSync(join(notes, "lithify"), KILLING_ONCE);
  const LITHIFY = ["sh", join(notes, "lithify"), notes, process.execPath, CLI].map((word) => `'${word}'`).join(" ");
  const { status, stdout, stderr } = spawnSync(
    process.env.LITHIFY_PYTHON,
    [join(ROOT, "examples/ray/compact.py"), table],
    {
      env: { ...process.env, ...onLoopback(), LITHIFY },
      encoding: "utf8",
    },
  );
  assert.equal(status, 0, stderr);
  const { snapshot, files } = JSON.parse(stdout.trim().split("\n").at(-1));
  assert.deepEqual([snapshot, files], [facts.compacted.snapshot, facts.compacted.files.length]);
  assert.ok(existsSync(join(notes, "killed")));
  assert.equal(readFileSync(join(notes, "attempts")).length, files + 1);
  assertSameRows(newest(filesOf(table), "schema"), await java.text("read", table), expected);
});
