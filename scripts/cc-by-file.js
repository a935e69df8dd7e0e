#!/usr/bin/env node
// The full wasm build calls the C compiler through this, to give some of zstd's files flags of their own.

import { spawnSync } from "node:child_process";

const FAST_FINDERS = [4, 5, 6, 7].flatMap((bytes) =>
  [0, 1].map((form) => `ZSTD_compressBlock_fast_noDict_${bytes}_${form}`),
);

/** @type {[file: RegExp, flags: string[]][]} */
const FLAGS = [
  // Inlining makes hundreds of copies of the slow levels' match finders. Paimon's default, level 1, uses none.
  [/zstd_(lazy|opt|ldm)\.c$/, ["-DZSTD_NO_INLINE", "-Os"]],
  // A run uses one or two. Inlined into one function, V8 would have to compile them all.
  [/zstd_fast\.c$/, FAST_FINDERS.flatMap((name) => ["-mllvm", `-force-attribute=${name}:noinline`])],
  // Its hot loops are unrolled in the source.
  [/huf_decompress\.c$/, ["-fno-unroll-loops"]],
];

const [compiler, words] = [process.env.LITHIFY_CC ?? "clang", process.argv.slice(2)];
const own = FLAGS.flatMap(([file, flags]) => (words.some((word) => file.test(word)) ? flags : []));
process.exit(spawnSync(compiler, [...words, ...own], { stdio: "inherit" }).status ?? 1);
