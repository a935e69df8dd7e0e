// Finds Rust, clang and wasm-bindgen: the installed ones where they serve, else copies in the cache folder.

import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { CACHE, fail, probe, ROOT, run, say } from "./run.js";
import { whenStale } from "./stamps.js";

export const WASM_TARGET = "wasm32-unknown-unknown";
const CONDA_RUST = "1.96.0";

const manifest = readFileSync(join(ROOT, "Cargo.toml"), "utf8");
const LEAST_RUST = /rust-version = "(.*)"/.exec(manifest)?.[1] ?? "";
const bindings = readFileSync(join(ROOT, "crates/wasm/Cargo.toml"), "utf8");
const BINDGEN_VERSION = /wasm-bindgen = "=(.*)"/.exec(bindings)?.[1] ?? "";

/**
 * An environment in which `cargo` builds for this machine and for wasm.
 * @returns {NodeJS.ProcessEnv}
 */
export function toolchain() {
  const env = { ...process.env };
  const rustFolder = `rust-${CONDA_RUST}`;
  // With a copy in the cache, rustup has failed before, and may take minutes to fail again.
  if (!hasRust() || !(hasWasmTarget() || (!isCached(rustFolder) && addWasmTarget()))) {
    const packages = [`rust=${CONDA_RUST}`, `rust-std-${WASM_TARGET}=${CONDA_RUST}`];
    const remedy = `Install Rust ${LEAST_RUST} or later (https://rustup.rs) and run: rustup target add ${WASM_TARGET}`;
    env.PATH = fromConda(rustFolder, packages, `Rust for ${WASM_TARGET}`, remedy) + delimiter + env.PATH;
  }
  const [compiler, archiver] = cTools(env);
  return { ...env, CC_wasm32_unknown_unknown: compiler, AR_wasm32_unknown_unknown: archiver };
}

/**
 * The command that turns the compiled module into `pkg/`.
 * @param {NodeJS.ProcessEnv} env
 * @param {string} input
 * @returns {string[]}
 */
export function bindgenCommand(env, input) {
  if (probe(["wasm-bindgen", "--version"], env)?.split(" ")[1] === BINDGEN_VERSION) {
    const flags = ["--target=web", "--omit-default-module-path", "--remove-producers-section"];
    return ["wasm-bindgen", ...flags, "--out-dir=pkg", input];
  }
  const folder = join(CACHE, `bindgen-${BINDGEN_VERSION}`);
  const program = join(folder, "release", process.platform === "win32" ? "lithify-bindgen.exe" : "lithify-bindgen");
  const sources = ["scripts/bindgen/src", "scripts/bindgen/Cargo.lock"];
  whenStale({ path: program, stamp: join(folder, "stamp"), sources }, () => {
    say(`building wasm-bindgen ${BINDGEN_VERSION} in ${folder} (once)`);
    const source = "--manifest-path=scripts/bindgen/Cargo.toml";
    run(["cargo", "build", "--release", "--locked", source, `--target-dir=${folder}`], { env, aside: true });
  });
  return [program, input, "pkg"];
}

/** @returns {boolean} */
function hasRust() {
  const version = probe(["cargo", "--version"]) && probe(["rustc", "--version"])?.split(" ")[1];
  return !!version && version.localeCompare(LEAST_RUST, "en", { numeric: true }) >= 0;
}

/** @returns {boolean} */
function hasWasmTarget() {
  return existsSync(probe(["rustc", "--print=target-libdir", `--target=${WASM_TARGET}`]) ?? "");
}

/** @returns {boolean} */
function addWasmTarget() {
  return probe(["rustup", "target", "add", WASM_TARGET]) !== undefined && hasWasmTarget();
}

/**
 * zstd is written in C. Apple's clang cannot compile it for wasm.
 * @param {NodeJS.ProcessEnv} env
 * @returns {[compiler: string, archiver: string]}
 */
function cTools(env) {
  const compiler = env.CC_wasm32_unknown_unknown ?? "clang";
  if (probe([compiler, "--print-targets"], env)?.includes("wasm32")) {
    const candidates = [env.AR_wasm32_unknown_unknown, "llvm-ar", probe([compiler, "-print-prog-name=llvm-ar"], env)];
    const archiver = candidates.find((candidate) => candidate && probe([candidate, "--version"], env));
    if (archiver) return [compiler, archiver];
  }
  const remedy = "Install clang and llvm-ar (apt install clang llvm, or brew install llvm) and put them on PATH";
  const folder = fromConda("clang", ["clang", "llvm-tools"], "clang for wasm", remedy);
  return [join(folder, "clang"), join(folder, "llvm-ar")];
}

/**
 * @param {string} name
 * @returns {boolean}
 */
function isCached(name) {
  return existsSync(join(CACHE, name, "complete"));
}

/**
 * Returns the folder of the packages' programs.
 * @param {string} name
 * @param {string[]} packages
 * @param {string} what
 * @param {string} remedy
 * @returns {string}
 */
function fromConda(name, packages, what, remedy) {
  const prefix = join(CACHE, name);
  if (!isCached(name)) {
    if (!probe(["micromamba", "--version"])) {
      fail(`found no ${what}.\n  ${remedy}\n  Or install micromamba, and this script will fetch it.`);
    }
    say(`installing ${what} from conda-forge in ${prefix} (once)`);
    rmSync(prefix, { recursive: true, force: true });
    run(["micromamba", "create", "-qy", "-p", prefix, "--override-channels", "-c", "conda-forge", ...packages], {
      aside: true,
    });
    writeFileSync(join(prefix, "complete"), "");
  }
  return join(prefix, process.platform === "win32" ? "Library/bin" : "bin");
}
