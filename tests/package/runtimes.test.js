// The packed package loads with a plain import in every runtime.

import assert from "node:assert/strict";
import { cpSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import * as esbuild from "esbuild";
import { Miniflare } from "miniflare";
import { chromium } from "playwright-core";
import * as vite from "vite";
import { launch } from "../browser/chromium.js";
import { ROOT, scratch } from "../support/tables.js";
import { packedProject, SHELL } from "./project.js";

const EXPECTED = '{"files":[3,1],"rows":[{"id":1,"name":"new"},{"id":3,"name":"größe"}]}';

const QUIET = { NO_COLOR: "1", DENO_NO_UPDATE_CHECK: "1", DENO_DIR: scratch(), DO_NOT_TRACK: "1" };
const { cwd, run, tarball } = packedProject({ ...SHELL, ...QUIET });
cpSync(join(ROOT, "tests/package/app"), cwd, { recursive: true });
const tool = (name) => join(ROOT, "tests/package/node_modules/.bin", name);

for (const [name, command] of Object.entries({
  Node: [process.execPath],
  Deno: [tool("deno"), "run", "--allow-read", "--allow-write", "--allow-env"],
  Bun: [tool("bun"), "run"],
})) {
  test(`${name} runs both builds, and the command line on a disk`, () => {
    assert.equal(run(...command, "print.js").trim(), EXPECTED);
    assert.match(run(...command, "node_modules/lithify/dist/cli/main.js", "demo"), /Files +24 +→ +2 /);
  });
}

// The older date has no WeakRef; with Node's modules there is setImmediate.
for (const [compatibilityDate, ...compatibilityFlags] of [["2024-09-23"], ["2026-04-01", "nodejs_compat"]]) {
  test(`workerd of ${compatibilityDate} runs both builds, in requests side by side`, async (t) => {
    // As Wrangler bundles.
    const outdir = scratch();
    await esbuild.build({
      entryPoints: [join(cwd, "worker.js")],
      bundle: true,
      format: "esm",
      conditions: ["workerd", "worker", "browser"],
      loader: { ".wasm": "copy" },
      outdir,
    });
    const worker = new Miniflare({
      scriptPath: join(outdir, "worker.js"),
      modules: true,
      modulesRoot: outdir,
      modulesRules: [{ type: "CompiledWasm", include: ["**/*.wasm"] }],
      compatibilityDate,
      compatibilityFlags,
      cf: false,
    });
    t.after(() => worker.dispose());
    const ask = async () => (await worker.dispatchFetch(await worker.ready)).text();
    assert.deepEqual(await Promise.all([ask(), ask(), ask()]), [EXPECTED, EXPECTED, EXPECTED]);
    assert.equal(await ask(), EXPECTED);
  });
}

test("a production Vite build, with no plugin, runs both builds in a page and in a Web Worker", async (t) => {
  const config = { root: cwd, base: "/under/a/path/", configFile: false, logLevel: "error" };
  await vite.build(config);
  const server = await vite.preview({ ...config, preview: { host: "127.0.0.1", port: 0 } });
  const browser = await launch(chromium);
  t.after(() => browser.close().then(() => server.close()));
  const page = await browser.newPage();
  await page.goto(server.resolvedUrls.local[0]);
  assert.deepEqual(await page.evaluate(() => globalThis.results), [EXPECTED, EXPECTED]);
});

test("a Vite build that imports only lithify/plan leaves the full module out", async () => {
  const build = { outDir: scratch(), rollupOptions: { input: join(cwd, "plan-only.html") } };
  await vite.build({ root: cwd, configFile: false, logLevel: "error", build });
  const modules = readdirSync(join(build.outDir, "assets")).filter((name) => name.endsWith(".wasm"));
  assert.match(modules.join(), /^plan_bg-[\w-]+\.wasm$/);
});

test("the preview page is whole in the package", () => {
  run("npx", "--no", "--", "lithify", "preview", "--export", "site");
  const names = readdirSync(join(cwd, "site"), { recursive: true }).map((path) => basename(path));
  for (const name of ["index.html", "plan_bg.wasm", "lithify_bg.wasm", "schema-0"])
    assert.ok(names.includes(name), name);
});

test("publint and are-the-types-wrong find nothing", () => {
  assert.match(run(tool("publint"), "run", tarball, "--strict"), /All good/);
  assert.match(run(tool("attw"), tarball, "--profile", "esm-only", "--no-definitely-typed"), /lithify\/plan/);
});
