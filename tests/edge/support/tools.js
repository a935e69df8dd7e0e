// Installs the S3 server that this suite runs.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { CACHE } from "../../../scripts/lib/run.js";

const SEAWEEDFS = "4.18";

export function weed() {
  const folder = installed(`seaweedfs-${SEAWEEDFS}`, (draft) => {
    const words = ["-qy", "-p", join(draft, "env"), "--override-channels", "-c", "conda-forge"];
    execFileSync("micromamba", ["create", ...words, `seaweedfs=${SEAWEEDFS}`]);
  });
  return join(folder, "env/bin/weed");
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
