// Remembers what each product was made from, so that it is made again only when that changes.

import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { ROOT } from "./run.js";

/**
 * A relative path begins at the project's folder.
 * @typedef {object} Product
 * @property {string} path of something that making it leaves
 * @property {string} stamp where the digest of its sources is kept
 * @property {string[]} sources files and folders
 * @property {string} [variant] tells apart the ways to make it from the same sources
 */

/**
 * @param {Product} product
 * @returns {boolean}
 */
export function isCurrent(product) {
  const stamp = resolve(ROOT, product.stamp);
  return (
    existsSync(resolve(ROOT, product.path)) && existsSync(stamp) && readFileSync(stamp, "utf8") === digestOf(product)
  );
}

/**
 * @param {Product} product
 * @param {() => void} make
 */
export function whenStale(product, make) {
  if (isCurrent(product)) return;
  // The digest comes first, so that a source that is edited meanwhile leaves the product stale.
  const digest = digestOf(product);
  rmSync(resolve(ROOT, product.stamp), { force: true });
  make();
  writeFileSync(resolve(ROOT, product.stamp), digest);
}

/**
 * @param {Product} product
 * @returns {string}
 */
function digestOf({ sources, variant = "" }) {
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
