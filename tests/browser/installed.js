// Finds a browser on this machine.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

export function installed(variable, names) {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));
  const path = process.env[variable] ?? onPath.find(existsSync);
  if (!path) throw new Error(`install ${names[0]}, or set ${variable} to its path`);
  return path;
}
