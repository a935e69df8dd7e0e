// The package works when it is installed outside the checkout.

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";

import { ROOT } from "../support/tables.js";
import { packedProject, SHELL } from "./project.js";

test("from npm pack, with no Rust: the demo, the README's example and the types", () => {
  const withoutRust = SHELL.PATH.split(delimiter).filter((folder) => !existsSync(join(folder, "cargo")));
  const { cwd, run } = packedProject({ ...SHELL, PATH: withoutRust.join(delimiter), LITHIFY_CACHE: "/dev/null" });
  assert.match(run("npx", "--no", "lithify", "demo"), /Files +24 +→ +2 /);

  run("npx", "--no", "--", "lithify", "demo", "--keep", "warehouse/shop.db/orders");
  const example = /```js\n(.*?)```/s.exec(readFileSync(join(ROOT, "README.md"), "utf8"))[1];
  writeFileSync(join(cwd, "example.js"), example);
  assert.match(run(process.execPath, "example.js"), /region: 'eu'/);

  const tsc = () => run(process.execPath, join(ROOT, "node_modules/typescript/bin/tsc"), ...TSC_FLAGS, "example.ts");
  writeFileSync(join(cwd, "example.ts"), example);
  tsc();
  writeFileSync(join(cwd, "example.ts"), `${example}\nawait table.compact({ verify: "yes" });`);
  assert.throws(tsc, ({ stdout }) => /not assignable/.test(stdout));
});

test("the tarball carries the manual, and all that it links to", () => {
  const installed = join(packedProject().cwd, "node_modules/lithify");
  const pages = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
  for (const page of ["README.md", "CHANGELOG.md", ...pages.map((name) => join("docs", name))]) {
    const prose = readFileSync(join(installed, page), "utf8").replace(/```.*?```/gs, "");
    for (const [, target] of prose.matchAll(/\]\((?!https?:|#)([^)#]+)/g)) {
      assert.ok(existsSync(join(installed, page, "..", target)), `${page} links to ${target}`);
    }
  }
});

const TSC_FLAGS = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022"];
