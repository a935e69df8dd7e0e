// Compiles the WebAssembly modules into `pkg/`.

import { copyFileSync, existsSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { finishBindings } from "./bindings.js";
import { nodeTool, ROOT, run, say } from "./run.js";
import { isCurrent, whenStale } from "./stamps.js";
import { bindgenCommand, toolchain, WASM_TARGET } from "./toolchain.js";

/**
 * @typedef {object} Module
 * @property {string} title
 * @property {string} crate
 * @property {string[]} features words for Cargo
 * @property {string} entry what it exports to begin its work
 * @property {string} profile Cargo's, unless the build is quick
 * @property {string} zstd the C library's own build settings
 * @property {"-O1" | "-Os" | "-Oz"} binaryen how hard it works: on a large module, more than the least takes a minute more
 * @property {string[]} sources
 */

const SETTINGS = ["Cargo.toml", "Cargo.lock", ".cargo", "scripts/lib/bindings.js", "scripts/lib/modules.js"];
/** A run uses one of zstd's eight match finders. Inlined into one function, V8 would have to optimise them all. */
const MATCH_FINDERS = [4, 5, 6, 7].flatMap((bytes) => [0, 1].map((form) => `noDict_${bytes}_${form}`));
/** These are faster in V8, and smaller. */
const FAST_ZSTD = [
  "-DZSTD_FORCE_DECOMPRESS_SEQUENCES_SHORT -DZSTD_DECODER_INTERNAL_BUFFER=131072 -fno-unroll-loops",
  ...MATCH_FINDERS.map((finder) => `-mllvm -force-attribute=ZSTD_compressBlock_fast_${finder}:noinline`),
].join(" ");
/** These keep one way to decode, in place of several that each suit some input best. */
const SMALL_ZSTD = "-DHUF_FORCE_DECOMPRESS_X1 -DZSTD_FORCE_DECOMPRESS_SEQUENCES_SHORT -DZSTD_NO_INLINE";
/** Inlining and merging make a module shorter, but take away repetitions that gzip would have found. */
const SMALL_GZIPPED = ["--one-caller-inline-max-function-size=0", "--skip-pass=merge-similar-functions"];
/** Functions of one name are mostly alike, and gzip finds that only if they lie close together. */
const ALIKE_TOGETHER = "--reorder-functions-by-name";
/** zstd's stand-ins for the C library are exported by accident, which keeps even the unused ones. */
const WITHOUT_C_EXPORTS = "--remove-exports=rust_zstd_wasm_shim_*";
const WASM_FEATURES = ["simd", "bulk-memory", "sign-ext", "reference-types", "multivalue", "nontrapping-float-to-int"];

/** @satisfies {Record<string, Module>} */
const MODULES = {
  lithify: {
    title: "the core",
    crate: "lithify-wasm",
    features: [],
    entry: "begin",
    profile: "wasm",
    zstd: FAST_ZSTD,
    binaryen: "-Os",
    sources: ["src", "crates/parquet-input", "crates/wasm", ...SETTINGS],
  },
  plan: {
    title: "the metadata build",
    crate: "lithify-wasm",
    features: ["--no-default-features"],
    entry: "begin",
    profile: "plan",
    zstd: SMALL_ZSTD,
    binaryen: "-Oz",
    sources: ["src", "crates/parquet-input", "crates/wasm", ...SETTINGS],
  },
  parquet: {
    title: "the decoder of Parquet input",
    crate: "lithify-parquet-input",
    features: [],
    entry: "ParquetDecoder",
    profile: "wasm",
    zstd: FAST_ZSTD,
    binaryen: "-O1",
    sources: ["crates/parquet-input", ...SETTINGS],
  },
};

/** @typedef {keyof typeof MODULES} ModuleName */

export const MODULE_NAMES = /** @type {ModuleName[]} */ (Object.keys(MODULES));

/**
 * Does nothing if the module is current. An optimised module also serves where a quick one is asked for.
 * @param {ModuleName} name
 * @param {boolean} quick
 */
export function buildModule(name, quick) {
  const { title, sources } = MODULES[name];
  const optimised = { path: `pkg/${name}_bg.wasm`, stamp: `pkg/.${name}-stamp`, sources };
  if (isCurrent(optimised)) return;
  whenStale(quick ? { ...optimised, variant: "quick" } : optimised, () => {
    say(`compiling ${title} to WebAssembly${quick ? ", without optimising" : ""}`);
    compile(name, quick);
  });
}

/**
 * @param {ModuleName} name
 * @param {boolean} quick
 */
function compile(name, quick) {
  const { crate, features, entry, zstd, binaryen } = MODULES[name];
  const profile = quick ? "quick" : MODULES[name].profile;
  /** @type {NodeJS.ProcessEnv} */
  const env = { ...toolchain(), TARGET_CFLAGS: quick ? SMALL_ZSTD : zstd };
  // Cargo skips link-time optimisation for a crate that is also built as an rlib.
  const what = [`--package=${crate}`, "--lib", "--crate-type=cdylib", ...features];
  const how = ["--locked", `--profile=${profile}`, `--target=${WASM_TARGET}`, withoutLocalPaths(env)];
  run(["cargo", "rustc", ...what, ...how], { env, aside: true });

  const folder = resolve(ROOT, env.CARGO_TARGET_DIR ?? "target", WASM_TARGET, profile);
  // wasm-bindgen names its output after its input.
  const input = join(folder, `${name}.wasm`);
  copyFileSync(join(folder, `${crate.replaceAll("-", "_")}.wasm`), input);
  run(bindgenCommand(env, input), { env, aside: true });
  if (!quick) shrink(`pkg/${name}_bg.wasm`, binaryen);
  finishBindings(name, entry);
}

/**
 * @param {string} path of a module, which is replaced
 * @param {Module["binaryen"]} level
 */
function shrink(path, level) {
  const features = WASM_FEATURES.map((feature) => `--enable-${feature}`);
  const names = process.env.LITHIFY_KEEP_NAMES ? ["--debuginfo"] : [];
  run(
    [
      ...nodeTool("binaryen/bin/wasm-opt"),
      ...features,
      WITHOUT_C_EXPORTS,
      ...SMALL_GZIPPED,
      level,
      ALIKE_TOGETHER,
      ...names,
      path,
      "-o",
      path,
    ],
    {
      aside: true,
    },
  );
}

/**
 * Panic messages would otherwise name the folder that the builder keeps the libraries in.
 * @param {NodeJS.ProcessEnv} env
 * @returns {string} a setting for Cargo
 */
function withoutLocalPaths(env) {
  run(["cargo", "fetch", "--locked", `--target=${WASM_TARGET}`], { env, aside: true });
  const sources = join(env.CARGO_HOME ?? join(homedir(), ".cargo"), "registry/src");
  const registries = existsSync(sources) ? readdirSync(sources) : [];
  const flags = registries.map((name) => `--remap-path-prefix=${join(sources, name)}=`);
  return `--config=target.${WASM_TARGET}.rustflags=${JSON.stringify(flags)}`;
}
