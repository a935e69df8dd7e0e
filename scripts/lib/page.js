// Bundles the preview page. Web Workers take no import map, so they could not resolve the package's imports.

import { createRequire } from "node:module";
import { ROOT } from "./run.js";

export function bundlePage() {
  // Not imported above: it may only just have been installed.
  /** @type {typeof import("esbuild")} */
  const esbuild = createRequire(import.meta.url)("esbuild");
  const entries = ["main.tsx", "inspector.ts", "compactor.ts", "style.css", "index.html", "icon.svg"];
  esbuild.buildSync({
    absWorkingDir: ROOT,
    entryPoints: entries.map((name) => `js/preview/page/${name}`),
    outdir: "dist/preview/page",
    bundle: true,
    minify: true,
    format: "esm",
    target: ["es2022", "chrome111", "firefox114", "safari16.4"],
    loader: { ".html": "copy", ".svg": "copy" },
    logLevel: "warning",
  });
}
