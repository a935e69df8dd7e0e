// Installs and finds the servers and the browser that this suite runs.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { CACHE } from "../../../scripts/lib/run.js";

const SEAWEEDFS = "4.18";

/** As in a user's shell, not inside an npm script. */
export const SHELL = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm_|INIT_CWD|NODE_TEST)/.test(name)),
);

export function weed() {
  const folder = installed(`seaweedfs-${SEAWEEDFS}`, (draft) => {
    const words = ["-qy", "-p", join(draft, "env"), "--override-channels", "-c", "conda-forge"];
    execFileSync("micromamba", ["create", ...words, `seaweedfs=${SEAWEEDFS}`]);
  });
  return join(folder, "env/bin/weed");
}

export function chromiumPath() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const paths = process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  const path = process.env.LITHIFY_CHROMIUM ?? paths.find(existsSync);
  if (!path) throw new Error("found no Chromium: install it, or set LITHIFY_CHROMIUM");
  return path;
}

/** Test files may run side by side, so a folder gets its name only when it is whole. */
function installed(name, install) {
  const folder = join(CACHE, name);
  if (existsSync(folder)) return folder;
  mkdirSync(dirname(folder), { recursive: true });
  const draft = mkdtempSync(`${folder}.`);
  try {
    install(draft);
    if (!existsSync(folder)) renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return folder;
}
