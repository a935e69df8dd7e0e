// Builds `pkg/` and `dist/`, each only if its sources have changed.

import { createHash } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { finishBindings } from "./bindings.js";
import { nodeTool, ROOT, run, say } from "./run.js";
import { bindgenCommand, toolchain, WASM_TARGET } from "./toolchain.js";

/** @param {"release" | "quick"} profile */
export function build(profile = "release") {
  whenChanged("node_modules", "typescript", ["package-lock.json"], "", () => {
    // `npm install` runs this script too, and has then just filled node_modules.
    if (process.env.npm_lifecycle_event === "prepare" && existsSync(join(ROOT, "node_modules/typescript"))) return;
    run(["npm", "ci", "--ignore-scripts", "--include=dev"], { aside: true });
  });
  whenChanged(
    "pkg",
    "lithify_bg.wasm",
    ["src", "Cargo.toml", "Cargo.lock", ".cargo", "scripts/lib/bindings.js"],
    profile,
    () => {
      say("compiling the core to WebAssembly");
      const env = toolchain();
      const flags = ["--locked", "--lib", `--profile=${profile}`, `--target=${WASM_TARGET}`];
      run(["cargo", "build", ...flags], { env, aside: true });
      const compiled = resolve(ROOT, env.CARGO_TARGET_DIR ?? "target", WASM_TARGET, profile, "lithify.wasm");
      run(bindgenCommand(env, compiled), { env, aside: true });
      finishBindings("lithify");
    },
  );
  whenChanged("dist", "cli/main.js", ["js", "tsconfig.json"], "", () => {
    rmSync(join(ROOT, "dist"), { recursive: true, force: true });
    run(nodeTool("typescript/bin/tsc"), { aside: true });
    chmodSync(join(ROOT, "dist/cli/main.js"), 0o755);
  });
}

/**
 * @param {string} folder what `make` fills
 * @param {string} product something within it that must exist
 * @param {string[]} sources
 * @param {string} variant
 * @param {() => void} make
 */
function whenChanged(folder, product, sources, variant, make) {
  const hash = createHash("sha256").update(variant);
  for (const file of sources.flatMap(filesUnder)) hash.update(file).update(readFileSync(join(ROOT, file)));
  const [digest, stamp] = [hash.digest("hex"), join(ROOT, folder, ".stamp")];
  if (existsSync(join(ROOT, folder, product)) && existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  rmSync(stamp, { force: true });
  make();
  writeFileSync(stamp, digest);
}

/**
 * @param {string} path
 * @returns {string[]}
 */
function filesUnder(path) {
  if (!statSync(join(ROOT, path)).isDirectory()) return [path];
  return readdirSync(join(ROOT, path))
    .sort()
    .flatMap((name) => filesUnder(join(path, name)));
}
