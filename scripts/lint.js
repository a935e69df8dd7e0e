// `npm run lint`: formatting, lints, types, and the ban on tokio.

import { readFileSync } from "node:fs";
import { build } from "./lib/build.js";
import { peerPython } from "./lib/peers.js";
import { pythonResults, RESULTS_FILE } from "./lib/python-types.js";
import { fail, nodeTool, probe, run } from "./lib/run.js";
import { toolchain, WASM_TARGET } from "./lib/toolchain.js";

build();
const env = toolchain();
const DENY = ["--", "-D", "warnings"];
for (const folder of [".", "crates/python", "scripts/bindgen"]) {
  const crate = `--manifest-path=${folder}/Cargo.toml`;
  run(["cargo", "fmt", crate, "--all", "--check"], { env });
  run(["cargo", "clippy", crate, "--locked", "--all-targets", ...DENY], { env });
}
for (const build of [["--workspace"], ["--no-default-features"]]) {
  run(["cargo", "clippy", "--locked", "--lib", `--target=${WASM_TARGET}`, ...build, ...DENY], { env });
}
run(["cargo", "doc", "--locked", "--no-deps"], { env: { ...env, RUSTDOCFLAGS: "-D warnings" } });

const tree = probe(["cargo", "tree", "--locked", "--target=all", "--all-features", "--prefix=none"], env);
if (!tree?.includes("parquet v")) fail("cargo tree did not list the dependencies");
if (/^tokio[ -]/m.test(tree)) fail("tokio has entered the dependency tree; `cargo tree -i tokio` shows how");

run([...nodeTool("@biomejs/biome/bin/biome"), "ci", "--error-on-warnings"]);
run([...nodeTool("typescript/bin/tsc"), "--noEmit"]);
for (const project of ["js/preview/page", "scripts"]) run([...nodeTool("typescript/bin/tsc"), "--project", project]);

const python = peerPython("scripts/requirements.txt", "python-lint");
run([python, "-m", "ruff", "check"]);
run([python, "-m", "ruff", "format", "--check"]);
if (readFileSync(RESULTS_FILE, "utf8") !== pythonResults()) fail("results.py is stale: run `npm run types`");
// Ray and the benchmark's peers are not installed here.
run([python, "-m", "mypy", "--ignore-missing-imports", "--strict", "--allow-untyped-decorators", "python"]);
run([python, "-m", "mypy", "--ignore-missing-imports", "bench"]);
