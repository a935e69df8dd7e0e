// A project outside the checkout, as a user has it.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, scratch } from "../support/tables.js";

/** As in a user's shell, not inside an npm script. */
export const SHELL = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_|INIT_CWD|NODE_TEST)/.test(name)),
);

export function project(env) {
  const cwd = scratch();
  writeFileSync(join(cwd, "package.json"), '{"type":"module","private":true}');
  return { cwd, run: (program, ...words) => execFileSync(program, words, { cwd, env, encoding: "utf8" }) };
}

/** A project that has installed what `npm pack` makes of the current build. */
export function packedProject(env = SHELL) {
  const { cwd, run } = project(env);
  const flags = ["--silent", "--ignore-scripts", "--pack-destination", cwd];
  const tarball = join(cwd, `${execFileSync("npm", ["pack", ...flags], { cwd: ROOT, env: SHELL })}`.trim());
  run("npm", "install", tarball);
  return { cwd, run, tarball };
}
