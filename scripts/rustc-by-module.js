#!/usr/bin/env node
// Cargo calls this in place of rustc for the full wasm build, to compile cold modules for size and the rest for speed.
//
// Stable Rust has one level of optimisation for a whole crate, but LLVM takes attributes for functions by name. So a
// first pass lists the functions, and the second is told which to keep small. A v0 symbol names the modules of its
// type arguments too, so the sorts and maps of a cold module are cold.

import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { attributesFor } from "./lib/heat.js";

const [rustc = "", ...words] = process.argv.slice(2);
if (words.includes("-Csymbol-mangling-version=v0")) {
  const folder = mkdtempSync(join(tmpdir(), "lithify-"));
  process.on("exit", () => rmSync(folder, { recursive: true }));
  const [listing, attributes] = [join(folder, "unoptimised.ll"), join(folder, "attributes.csv")];
  const unlinked = words.filter((word) => !word.startsWith("--emit"));
  call([...unlinked, `--emit=llvm-ir=${listing}`, "-Cno-prepopulate-passes", "-Clto=off", "--cap-lints=allow"]);
  const lines = attributesFor(readFileSync(listing, "latin1")).map((pair) => `${pair.join(",")}\n`);
  writeFileSync(attributes, lines.join(""));
  call([...words, `-Cllvm-args=-forceattrs-csv-path=${attributes}`]);
} else call(words);

/** @param {string[]} args */
function call(args) {
  // Node does not pass on the pipes of Cargo's job server.
  const env = { ...process.env, CARGO_MAKEFLAGS: undefined };
  const { status, stderr } = spawnSync(rustc, args, {
    env,
    stdio: [0, 1, "pipe"],
    encoding: "utf8",
    maxBuffer: 1 << 30,
  });
  // LLVM says this of each function for each module that lacks it.
  writeFileSync(2, (stderr ?? "").replace(/^Function in CSV file .*\n/gm, ""));
  if (status !== 0) process.exit(status ?? 1);
}
