// Makes a linked wasm module smaller under gzip.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { nodeTool, ROOT, run } from "./run.js";

const FEATURES = ["simd", "bulk-memory", "sign-ext", "reference-types", "multivalue", "nontrapping-float-to-int"];
/** Inlining would undo the division into small hot functions and cold ones, and merging would make calls indirect. */
const OPTIMISING = ["-aimfs=0", "-fimfs=0", "-ocimfs=0", "--skip-pass=merge-similar-functions", "-Oz", "-Oz"];
const [IMPORTS, CODE] = [2, 10];

/** The shortest stretch that counts as shared. */
const GRAM_BYTES = 6;
/** Somewhat less than gzip looks back. */
const WINDOW_BYTES = 28_000;
/** A stretch that more functions have is in every window anyway. */
const MOST_HOLDERS = 300;

/** @param {string} path of a module, which is replaced */
export function shrink(path) {
  /** @type {(...passes: string[]) => void} */
  const optimise = (...passes) => {
    const features = FEATURES.map((feature) => `--enable-${feature}`);
    run([...nodeTool("binaryen/bin/wasm-opt"), ...features, ...passes, path, "-o", path], { aside: true });
  };
  if (process.env.LITHIFY_KEEP_NAMES) return optimise(...OPTIMISING, "--debuginfo");
  optimise(...OPTIMISING, "--reorder-functions");
  // Binaryen takes an order only as names, and then drops them.
  const module = readFileSync(join(ROOT, path));
  const { imported, bodies } = functionsOf(module);
  // The most called functions stay first, where their numbers take one byte.
  const order = alikeTogether(bodies, 128 - imported);
  writeFileSync(join(ROOT, path), Buffer.concat([module, namesByRank(imported, order)]));
  optimise("--reorder-functions-by-name", "--generate-stack-ir", "--optimize-stack-ir");
}

/**
 * Takes next whichever function has the greatest share of its bytes in gzip's window.
 * @param {Uint8Array[]} bodies
 * @param {number} staying how many at the start keep their places
 * @returns {number[]} their places, in the new order
 */
function alikeTogether(bodies, staying) {
  /** @type {Map<number, { holders: { score: number }[], inWindow: number }>} */
  const grams = new Map();
  const functions = bodies.map((body, place) => {
    const own = Array.from(gramsOf(body), (hash) => {
      const gram = grams.get(hash) ?? { holders: [], inWindow: 0 };
      grams.set(hash, gram);
      return gram;
    });
    const one = { place, bytes: body.length, grams: own, score: 0 };
    for (const gram of own) gram.holders.push(one);
    return one;
  });
  /** @type {(one: (typeof functions)[number], change: 1 | -1) => number} */
  const slide = (one, change) => {
    for (const gram of one.grams) {
      const wasOut = gram.inWindow === 0;
      gram.inWindow += change;
      if (gram.holders.length > MOST_HOLDERS || !(wasOut || gram.inWindow === 0)) continue;
      for (const holder of gram.holders) holder.score += change / Math.sqrt(gram.holders.length);
    }
    return change * one.bytes;
  };
  /** @type {(one: (typeof functions)[number]) => number} */
  const share = (one) => one.score / (one.grams.length + 20);
  const [order, window] = [/** @type {number[]} */ ([]), functions.slice(0, 0)];
  for (let bytes = 0; functions.length > 0; ) {
    const next = functions.reduce((best, one) => (order.length >= staying && share(one) > share(best) ? one : best));
    functions.splice(functions.indexOf(next), 1);
    order.push(next.place);
    window.push(next);
    bytes += slide(next, 1);
    while (bytes > WINDOW_BYTES && window.length > 1) bytes += slide(window.shift() ?? next, -1);
  }
  return order;
}

/** @type {(body: Uint8Array) => Set<number>} */
function gramsOf(body) {
  const hashes = new Set();
  for (let end = GRAM_BYTES; end <= body.length; end++) {
    let hash = 0;
    for (let at = end - GRAM_BYTES; at < end; at++) hash = Math.imul(hash, 0x01000193) ^ (body[at] ?? 0);
    hashes.add(hash & 0x3fffffff);
  }
  return hashes;
}

/** @type {(module: Buffer) => { imported: number, bodies: Uint8Array[] }} */
function functionsOf(module) {
  let [at, imported] = [8, 0];
  const number = () => {
    for (let [value, shift] = [0, 0]; ; shift += 7) {
      const byte = module.readUint8(at++);
      value |= (byte & 127) << shift;
      if (byte < 128) return value;
    }
  };
  /** @type {(length: number) => Uint8Array} */
  const take = (length) => {
    at += length;
    return module.subarray(at - length, at);
  };
  for (;;) {
    const [section, length] = [number(), number()];
    if (section === CODE) return { imported, bodies: Array.from({ length: number() }, () => take(number())) };
    const end = at + length;
    // The module imports nothing but functions.
    if (section === IMPORTS) imported = number();
    at = end;
  }
}

/** @type {(imported: number, order: number[]) => Buffer} */
function namesByRank(imported, order) {
  /** @type {(value: number) => number[]} */
  const number = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...number(value >> 7)]);
  /** @type {(bytes: Iterable<number>) => number[]} */
  const sized = (bytes) => [...number([...bytes].length), ...bytes];
  const ranked = order.map((place, rank) => ({ place, name: `f${String(rank).padStart(6, "0")}` }));
  const names = ranked
    .sort((a, b) => a.place - b.place)
    .flatMap(({ place, name }) => [...number(imported + place), ...sized(Buffer.from(name))]);
  return Buffer.from([0, ...sized([...sized(Buffer.from("name")), 1, ...sized([...number(order.length), ...names])])]);
}
