// The jars that a Java peer's pom.xml names.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "./tables.js";

export function classPathOf(folder) {
  const list = join(scratch(), "classpath");
  const goal = ["dependency:build-classpath", `-Dmdep.outputFile=${list}`];
  execFileSync("mvn", ["-B", "-q", "-f", join(folder, "pom.xml"), ...goal], { encoding: "utf8" });
  return readFileSync(list, "utf8");
}
