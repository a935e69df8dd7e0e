// Builds `pkg/` and `dist/`, each part only if its sources have changed.

import { chmodSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { bundleCommandLine, bundlePage } from "./bundles.js";
import { buildModule, MODULE_NAMES } from "./modules.js";
import { nodeTool, ROOT, run } from "./run.js";
import { isCurrent, whenStale } from "./stamps.js";

/** @param {{ quick?: boolean, modules?: import("./modules.js").ModuleName[] }} [options] `quick` does not optimise */
export function build({ quick = false, modules = MODULE_NAMES } = {}) {
  installTools();
  for (const name of modules) buildModule(name, quick);
  buildScripts(modules.includes("plan"));
}

function installTools() {
  const tools = { path: "node_modules/typescript", stamp: "node_modules/.stamp", sources: ["package-lock.json"] };
  whenStale(tools, () => {
    // `npm install` runs this script too, and has then just filled node_modules.
    if (process.env.npm_lifecycle_event === "prepare" && existsSync(join(ROOT, tools.path))) return;
    run(["npm", "ci", "--ignore-scripts", "--include=dev"], { aside: true });
  });
}

/** @param {boolean} withPage the preview page bundles the glue of the core and of the metadata build */
function buildScripts(withPage) {
  const sources = ["js", "tsconfig.json", "scripts/lib/bundles.js", "pkg/lithify.js", "pkg/plan.js"];
  const whole = { path: "dist/cli/main.js", stamp: "dist/.stamp", sources };
  if (isCurrent(whole)) return;
  whenStale(withPage ? whole : { ...whole, variant: "no page" }, () => {
    rmSync(join(ROOT, "dist"), { recursive: true, force: true });
    run(nodeTool("typescript/bin/tsc"), { aside: true });
    bundleCommandLine();
    if (withPage) bundlePage();
    chmodSync(join(ROOT, whole.path), 0o755);
  });
}
