// Builds `pkg/` and `dist/`, each only if its sources have changed.

import { createHash } from "node:crypto";
import {
  chmodSync,
  copyFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { finishBindings } from "./bindings.js";
import { bundleCommandLine, bundlePage } from "./bundles.js";
import { nodeTool, ROOT, run, say } from "./run.js";
import { shrink } from "./shrink.js";
import { bindgenCommand, toolchain, WASM_TARGET } from "./toolchain.js";

const RUST_SOURCES = [
  "src",
  "crates",
  "Cargo.toml",
  "Cargo.lock",
  ".cargo",
  "scripts/lib/bindings.js",
  "scripts/lib/shrink.js",
];
const PARQUET_SOURCES = ["crates/parquet-input", "Cargo.toml", "Cargo.lock", ".cargo", "scripts/lib/bindings.js"];
/** Faster in V8, and smaller. */
const FAST_ZSTD = {
  TARGET_CFLAGS: "-DZSTD_FORCE_DECOMPRESS_SEQUENCES_SHORT -DZSTD_DECODER_INTERNAL_BUFFER=131072",
};
/** One way to decode, in place of several that each suit some input best. */
const SMALL_ZSTD = {
  TARGET_CFLAGS: "-DHUF_FORCE_DECOMPRESS_X1 -DZSTD_FORCE_DECOMPRESS_SEQUENCES_SHORT -DZSTD_NO_INLINE",
};

/**
 * @param {{ quick?: boolean, plan?: boolean, parquet?: boolean }} [options] `plan` is whether to make the metadata build
 * and the page too, and `parquet` whether to make the decoder of users' Parquet files
 */
export function build({ quick = false, plan = !quick, parquet = !quick } = {}) {
  whenChanged("node_modules/.stamp", "node_modules/typescript", ["package-lock.json"], "", () => {
    // `npm install` runs this script too, and has then just filled node_modules.
    if (process.env.npm_lifecycle_event === "prepare" && existsSync(join(ROOT, "node_modules/typescript"))) return;
    run(["npm", "ci", "--ignore-scripts", "--include=dev"], { aside: true });
  });
  const profile = quick ? "quick" : "wasm";
  whenChanged("pkg/.stamp", "pkg/lithify_bg.wasm", RUST_SOURCES, profile, () => {
    say("compiling the core to WebAssembly");
    if (quick) compile("lithify", profile, []);
    else compile("lithify", profile, [], FAST_ZSTD);
  });
  if (plan) {
    whenChanged("pkg/.plan-stamp", "pkg/plan_bg.wasm", RUST_SOURCES, "", () => {
      say("compiling its metadata build");
      compile("plan", "plan", ["--no-default-features"], SMALL_ZSTD);
    });
  }
  if (parquet) {
    whenChanged("pkg/.parquet-stamp", "pkg/parquet_bg.wasm", PARQUET_SOURCES, profile, () => {
      say("compiling the decoder of Parquet input");
      compileParquet(quick);
    });
  }
  whenChanged("dist/.stamp", "dist/cli/main.js", ["js", "tsconfig.json", "scripts/lib/bundles.js"], `${plan}`, () => {
    rmSync(join(ROOT, "dist"), { recursive: true, force: true });
    run(nodeTool("typescript/bin/tsc"), { aside: true });
    bundleCommandLine();
    if (plan) bundlePage();
    chmodSync(join(ROOT, "dist/cli/main.js"), 0o755);
  });
}

/**
 * @param {string} name of the files in pkg/
 * @param {string} profile
 * @param {string[]} words further ones for Cargo
 * @param {NodeJS.ProcessEnv} [variables]
 */
function compile(name, profile, words, variables = {}) {
  /** @type {NodeJS.ProcessEnv} */
  const env = { ...toolchain(), ...variables };
  const flags = [
    "--locked",
    "--package=lithify-wasm",
    `--profile=${profile}`,
    `--target=${WASM_TARGET}`,
    withoutLocalPaths(env),
    ...words,
  ];
  run(["cargo", "build", ...flags], { env, aside: true });
  const folder = resolve(ROOT, env.CARGO_TARGET_DIR ?? "target", WASM_TARGET, profile);
  // wasm-bindgen names its output after its input.
  copyFileSync(join(folder, "lithify_wasm.wasm"), join(folder, `${name}.wasm`));
  run(bindgenCommand(env, join(folder, `${name}.wasm`)), { env, aside: true });
  if (profile !== "quick") shrink(`pkg/${name}_bg.wasm`);
  finishBindings(name);
}

/** @param {boolean} quick */
function compileParquet(quick) {
  const profile = quick ? "quick" : "wasm";
  const env = { ...toolchain(), ...(quick ? {} : FAST_ZSTD) };
  const flags = ["--locked", "--lib", `--profile=${profile}`, `--target=${WASM_TARGET}`, withoutLocalPaths(env)];
  run(["cargo", "rustc", "--package=lithify-parquet-input", "--crate-type=cdylib", ...flags], { env, aside: true });
  const folder = resolve(ROOT, env.CARGO_TARGET_DIR ?? "target", WASM_TARGET, profile);
  copyFileSync(join(folder, "lithify_parquet_input.wasm"), join(folder, "parquet.wasm"));
  run(bindgenCommand(env, join(folder, "parquet.wasm")), { env, aside: true });
  if (!quick) shrink("pkg/parquet_bg.wasm");
  finishBindings("parquet", "ParquetDecoder");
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

/**
 * @param {string} stampPath where the sources' digest is kept
 * @param {string} product something that `make` leaves
 * @param {string[]} sources
 * @param {string} variant
 * @param {() => void} make
 */
function whenChanged(stampPath, product, sources, variant, make) {
  const [digest, stamp] = [digestOf(sources, variant), join(ROOT, stampPath)];
  if (existsSync(join(ROOT, product)) && existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  rmSync(stamp, { force: true });
  make();
  writeFileSync(stamp, digest);
}

/**
 * @param {string[]} sources
 * @param {string} variant
 */
function digestOf(sources, variant) {
  const hash = createHash("sha256").update(variant);
  for (const file of sources.flatMap(filesUnder)) hash.update(file).update(readFileSync(join(ROOT, file)));
  return hash.digest("hex");
}

/**
 * @param {string} path
 * @returns {string[]}
 */
function filesUnder(path) {
  if (!existsSync(join(ROOT, path))) return [];
  if (!statSync(join(ROOT, path)).isDirectory()) return [path];
  return readdirSync(join(ROOT, path))
    .sort()
    .flatMap((name) => filesUnder(join(path, name)));
}
