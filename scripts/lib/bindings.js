// Turns wasm-bindgen's output into what `js/core/wasm.ts` calls a `Build`.

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fail, ROOT } from "./run.js";

/**
 * How each runtime gets at the module. package.json's `imports` choose among them.
 * @type {Record<string, (wasm: string) => { imports?: string, source: string, threads?: string }>}
 */
const RUNTIMES = {
  node: (wasm) => ({
    imports: 'import { readFile } from "node:fs/promises";',
    source: `readFile(new URL("./${wasm}", import.meta.url))`,
    threads: '() => import("../dist/core/node/threads.js")',
  }),
  // It may not compile bytes.
  workerd: (wasm) => ({ imports: `import compiled from "./${wasm}";`, source: "compiled" }),
  // Bundlers look for exactly this form.
  web: (wasm) => ({ source: `new URL("./${wasm}", import.meta.url)` }),
};

/**
 * @param {string} name of the files in pkg/
 * @param {string} entry what the module exports to begin its work
 */
export function finishBindings(name, entry) {
  const path = (/** @type {string} */ suffix) => join(ROOT, "pkg", name + suffix);
  writeFileSync(path(".js"), asFactory(withStepUninlined(readFileSync(path(".js"), "utf8")), entry));
  for (const suffix of [".d.ts", "_bg.wasm.d.ts"]) rmSync(path(suffix), { force: true });
  for (const [runtime, access] of Object.entries(RUNTIMES)) {
    const { imports = "", source, threads } = access(`${name}_bg.wasm`);
    const lines = [
      imports,
      `import { instantiate } from "./${name}.js";`,
      `export const build = { instantiate, source: async () => ${source}, threads: ${threads} };`,
    ];
    writeFileSync(path(`.${runtime}.js`), `${lines.join("\n").trim()}\n`);
  }
}

/**
 * V8 in Node 20 aborts if it deoptimises a function during an inlined call to wasm that returns an object. It inlines
 * no call through a proxy.
 * @param {string} glue
 * @returns {string}
 */
function withStepUninlined(glue) {
  const step = /(wasm\.\w+_step)\(/;
  if (!step.test(glue)) fail("wasm-bindgen's glue has a new shape");
  return `${glue.replace(step, "(uninlinedStep ??= new Proxy($1, {}))(")}\nlet uninlinedStep;\n`;
}

/**
 * The glue holds one instance for ever. Inside a function it holds one for each call, so that an instance can be
 * replaced after a trap and collected when idle.
 * @param {string} glue
 * @param {string} entry
 * @returns {string}
 */
function asFactory(glue, entry) {
  const body = glue
    .replace(/^\/\* @ts-self-types.*\n/, "")
    .replace(/^export \{ initSync, .*$/m, "")
    .replace(/^export (?=class|function)/gm, "");
  if (/^(export|import) /m.test(body) || !body.includes("function initSync("))
    fail("wasm-bindgen's glue has a new shape");
  return `export function instantiate(module) {\n${body}\ninitSync({ module });\nreturn { ${entry}, onPanic };\n}\n`;
}
