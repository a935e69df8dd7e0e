// Both packages install from a git URL, which builds the last commit. That takes too long for CI.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { project, SHELL } from "../package/project.js";
import { ROOT } from "../support/tables.js";

const SOURCE = `git+${pathToFileURL(ROOT)}`;

test("with npm", () => {
  // The dependencies are the same, so they need not be compiled again.
  const { run } = project({ CARGO_TARGET_DIR: join(ROOT, "target"), ...SHELL });
  run("npm", "install", SOURCE);
  assert.match(run("npx", "--no", "lithify", "demo"), /Files +24 +→ +2 /);
});

test("with pip", () => {
  const { cwd, run } = project({ CARGO_TARGET_DIR: join(ROOT, "crates/python/target"), ...SHELL });
  cpSync(join(ROOT, "demo/orders"), join(cwd, "orders"), { recursive: true });
  run("python3", "-m", "venv", "venv");
  run("venv/bin/pip", "install", SOURCE);
  const code = "import lithify; print(lithify.open_table('orders').compact().after.files)";
  assert.equal(run("venv/bin/python", "-c", code).trim(), "2");
});
