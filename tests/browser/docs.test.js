// The examples of docs/browser.md.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { extname, join } from "node:path";
import { test } from "node:test";
import * as esbuild from "esbuild";
import { serve } from "../support/servers.js";
import { CLI, filesOf, newest, ROOT, scratch } from "../support/tables.js";
import { button, figures, filesIn, offerFolder, pageAt, preview } from "./preview.js";

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };
const DEMO = join(ROOT, "demo/orders");

const manual = readFileSync(join(ROOT, "docs/browser.md"), "utf8");
const [previewing, exporting, planning, compactor, picker, ...untested] = Array.from(
  manual.matchAll(/^```\w+\n(.*?)^```/gms),
  ([, code]) => code,
);
assert.deepEqual(untested, []);

/** A project that has lithify and the demo table. */
function project() {
  const cwd = scratch();
  cpSync(DEMO, join(cwd, "warehouse/shop.db/orders"), { recursive: true });
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(ROOT, join(cwd, "node_modules/lithify"));
  return cwd;
}

/** As plain as a static server gets: no ranges, and no type for WebAssembly. */
function host(t, folder) {
  const files = filesOf(folder);
  return serve(t, ({ url }, response) => {
    const path = decodeURIComponent(url.split("?")[0].slice(1)).replace(/(^|\/)$/, "$1index.html");
    response.writeHead(files.has(path) ? 200 : 404, { "content-type": TYPES[extname(path)] ?? "text/plain" });
    response.end(files.get(path));
  });
}

async function bundledPage(t, sources, module) {
  const cwd = project();
  for (const [name, code] of Object.entries(sources)) writeFileSync(join(cwd, name), code);
  const outdir = scratch();
  await esbuild.build({ absWorkingDir: cwd, entryPoints: Object.keys(sources), bundle: true, format: "esm", outdir });
  cpSync(join(ROOT, "pkg", module), join(outdir, module));
  cpSync(join(cwd, "warehouse"), join(outdir, "warehouse"), { recursive: true });
  writeFileSync(join(outdir, "index.html"), '<button>Go</button><script type="module" src="main.js"></script>');
  return pageAt(t, await host(t, outdir));
}

test("lithify preview WAREHOUSE", async (t) => {
  const [, warehouse] = /^lithify preview (\S+)/.exec(previewing);
  const page = await pageAt(t, await preview(t, join(project(), warehouse)));
  await button(page, "shop.orders").click();
  assert.equal((await figures(page))["Data files"], "24 → 2");
});

test("the exported page works on a static server, under a path, with ?table and ?demo", async (t) => {
  const cwd = scratch();
  execFileSync(process.execPath, [CLI, ...exporting.trim().split(" ").slice(1)], { cwd });
  cpSync(DEMO, join(cwd, "orders"), { recursive: true });
  const origin = await host(t, cwd);
  const page = await pageAt(t, `${origin}/site/?table=${origin}/orders`);
  assert.equal((await figures(page))["Data files"], "24 → 2");
  await page.goto(`${origin}/site/?demo`);
  await figures(page);
  for (const name of ["Compact…", "Start"]) await button(page, name).click();
  await page.getByText("Committed snapshot 13.").waitFor();
});

test("a plan from lithify/plan", async (t) => {
  const page = await bundledPage(t, { "main.js": planning }, "plan_bg.wasm");
  await page.getByText(/^24 files would become \d$/).waitFor();
});

test("a compaction in a Web Worker", async (t) => {
  const page = await bundledPage(t, { "main.js": picker, "compactor.js": compactor }, "lithify_bg.wasm");
  await offerFolder(page, filesOf(DEMO));
  page.on("dialog", (dialog) => dialog.accept());
  await button(page, "Go").click();
  await page.getByText("The table is at snapshot 13").waitFor();
  assert.equal(newest(await filesIn(page), "snapshot").commitKind, "COMPACT");
});
