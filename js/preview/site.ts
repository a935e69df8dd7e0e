// The static files of the preview page.

import { readdir, readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import type { Store } from "../store.js";
import { fsStore } from "../stores/fs.js";
import type { SiteIndex } from "./site-index.js";

const PACKAGE = new URL("../../", import.meta.url);

/** By path within the site. */
export async function siteFiles(
  served?: SiteIndex["served"],
  setting?: SiteIndex["setting"],
): Promise<Map<string, Uint8Array>> {
  const demo = await pathsIn(fsStore(new URL("demo/orders", PACKAGE)), "");
  const bundled = await readdir(new URL("dist/preview/page", PACKAGE));
  const sources = [
    ...bundled.map((name) => [name, `dist/preview/page/${name}`] as const),
    ...["plan_bg.wasm", "lithify_bg.wasm"].map((name) => [name, `pkg/${name}`] as const),
    ...demo.map((path) => [`demo/${path}`, `demo/orders/${path}`] as const),
  ];
  const index: SiteIndex = { demo, served, setting };
  const files = new Map<string, Uint8Array>([["site.json", new TextEncoder().encode(JSON.stringify(index))]]);
  for (const [path, source] of sources) files.set(path, await readFile(fileURLToPath(PACKAGE) + source));
  return files;
}

async function pathsIn(store: Store, folder: string): Promise<string[]> {
  const found = (await store.list(folder)).map(({ name, isDirectory }) => {
    const path = folder ? `${folder}/${name}` : name;
    return isDirectory ? pathsIn(store, path) : [path];
  });
  return (await Promise.all(found)).flat();
}
