// Iceberg's Java library, in one JVM.

import { startJvm } from "../support/jvm.js";

export function startIceberg() {
  const { child, nextLine } = startJvm("tests/iceberg/Read.java", { flags: ["-Xmx512m"] });
  return {
    /** `folder` holds `metadata/`. Each row is a line of Iceberg's JSON, by field id. */
    async read(folder, { ref, filter } = {}) {
      child.stdin.write(`${JSON.stringify({ folder, ref, filter })}\n`);
      const { error, ...answer } = JSON.parse(await nextLine());
      if (error) throw new Error(`Iceberg could not read ${folder}: ${error}`);
      return { ...answer, rows: answer.rows.sort() };
    },
    stop: () => child.stdin.end(),
  };
}
