// Bundles the preview page and the command line.

import { rmSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { ROOT } from "./run.js";

/** Node takes about a millisecond to load each module, which is a fifth of a short run. */
export function bundleCommandLine() {
  rmSync(join(ROOT, "dist/cli"), { recursive: true });
  bundle({
    entryPoints: ["js/cli/main.ts"],
    outdir: "dist/cli",
    splitting: true,
    platform: "node",
    target: "node20",
    packages: "external",
    external: ["#full-build", "#parquet-loader"],
  });
}

/** Web Workers take no import map, so they could not resolve the package's imports. */
export function bundlePage() {
  const entries = ["main.tsx", "inspector.ts", "compactor.ts", "style.css", "index.html", "icon.svg"];
  bundle({
    entryPoints: entries.map((name) => `js/preview/page/${name}`),
    outdir: "dist/preview/page",
    minify: true,
    conditions: ["no-parquet"],
    target: ["es2022", "chrome111", "firefox114", "safari16.4"],
    loader: { ".html": "copy", ".svg": "copy" },
  });
}

/** @param {import("esbuild").BuildOptions} options */
function bundle(options) {
  // Not imported above: it may only just have been installed.
  /** @type {typeof import("esbuild")} */
  const esbuild = createRequire(import.meta.url)("esbuild");
  esbuild.buildSync({ absWorkingDir: ROOT, bundle: true, format: "esm", logLevel: "warning", ...options });
}
