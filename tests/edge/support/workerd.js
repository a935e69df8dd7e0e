// The example Worker's project, installed from the packed package, bundled by Wrangler and run in workerd.

import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";
import { Miniflare } from "miniflare";
import { SHELL } from "../../package/project.js";
import { ROOT, scratch } from "../../support/tables.js";

const require = createRequire(import.meta.url);
const project = scratch();

cpSync(join(ROOT, "examples/worker"), project, {
  recursive: true,
  filter: (path) => !["node_modules", "package-lock.json"].includes(basename(path)),
});
const npm = (cwd, ...words) => `${execFileSync("npm", [...words, "--ignore-scripts"], { cwd, env: SHELL })}`.trim();
const tarball = npm(ROOT, "pack", "--silent", "--pack-destination", project);
// This suite's own Wrangler stands in for the project's.
npm(project, "pkg", "delete", "devDependencies", "dependencies");
npm(project, "install", "--prefer-offline", `./${tarball}`);

export const config = JSON.parse(readFileSync(join(project, "wrangler.jsonc"), "utf8").replace(/^ *\/\/.*$/gm, ""));

/** The modules that `wrangler deploy` would upload: of the example, or with `code` as its entry. */
export function bundle(code) {
  const [out, entry] = [scratch(), code === undefined ? config.main : "src/other.js"];
  if (code !== undefined) writeFileSync(join(project, entry), code);
  const wrangler = join(dirname(require.resolve("wrangler/package.json")), "wrangler-dist/cli.js");
  // Without its banner, Wrangler does not look for updates.
  const env = { PATH: SHELL.PATH, HOME: scratch(), WRANGLER_SEND_METRICS: "false", WRANGLER_HIDE_BANNER: "true" };
  const words = [wrangler, "deploy", "--dry-run", "--outdir", out, ...(code === undefined ? [] : [entry])];
  execFileSync(process.execPath, words, { cwd: project, env });
  const wasm = readdirSync(out).filter((name) => name.endsWith(".wasm"));
  const modules = [
    { type: "ESModule", path: join(out, basename(entry)) },
    ...wasm.map((name) => ({ type: "CompiledWasm", path: join(out, name) })),
  ];
  return { modules, modulesRoot: out };
}

/** Moves files in and out of the bucket without lithify. */
const BUCKET_ACCESS = `export default {
  async fetch(request, { BUCKET }) {
    const { files, prefix } = await request.json();
    for (const [key, text] of files ?? []) await BUCKET.put(key, Uint8Array.fromBase64(text));
    const found = [];
    for (let page = { truncated: !files }; page.truncated; ) {
      page = await BUCKET.list({ prefix, cursor: page.cursor });
      for (const { key } of page.objects) found.push([key, (await (await BUCKET.get(key)).bytes()).toBase64()]);
    }
    return Response.json(found);
  },
};`;

export async function startWorker(t, bundled, options = {}) {
  const shared = {
    compatibilityDate: config.compatibility_date,
    r2Buckets: Object.fromEntries(config.r2_buckets.map(({ binding, bucket_name }) => [binding, bucket_name])),
  };
  const output = [];
  const miniflare = new Miniflare({
    cf: false,
    host: "127.0.0.1",
    handleRuntimeStdio: (...streams) => streams.map((stream) => stream.on("data", (text) => output.push(text))),
    workers: [
      { name: "main", ...shared, ...bundled, ...options },
      { name: "bucket", ...shared, modules: true, script: BUCKET_ACCESS },
    ],
  });
  t.after(() => miniflare.dispose());
  const [worker, bucket] = [await miniflare.getWorker("main"), await miniflare.getWorker("bucket")];
  const ask = async (body) =>
    (await bucket.fetch("http://bucket/", { method: "POST", body: JSON.stringify(body) })).json();
  return {
    worker,
    log: () => output.join(""),
    upload: (root, files) =>
      ask({ files: [...files].map(([path, bytes]) => [`${root}/${path}`, Buffer.from(bytes).toString("base64")]) }),
    async download(root) {
      const found = await ask({ prefix: `${root}/` });
      return new Map(found.map(([key, text]) => [key.slice(root.length + 1), Buffer.from(text, "base64")]));
    },
  };
}
