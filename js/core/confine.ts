// Keeps every request inside the stores that the user passed, whatever a file of the table names.

import { LithifyError } from "../errors.js";
import type { Store } from "../store.js";

const ADDRESS = /^([^/]*:)?\//;

/** The store that serves a request, and the path within it. The core names an external file by its whole address. */
export function confine(table: Store, path: string): [Store, string] {
  if (path.split(/[/\\]/).includes("..") || path.startsWith("\\")) throw new Error("the path leads outside the table");
  if (!ADDRESS.test(path)) return [table, path];
  const names = partsOf(path);
  const [found] = Object.entries(table.external ?? {})
    .filter(([address]) => ADDRESS.test(address))
    .map(([address, store]) => ({ root: partsOf(address), store }))
    .filter(({ root }) => root.every((name, at) => name === names[at]))
    .sort((a, b) => b.root.length - a.root.length);
  if (found) return [found.store, names.slice(found.root.length).join("/")];
  throw new LithifyError(
    "unsupported",
    "it is at an external path, and no store was given for that in `external` or LITHIFY_EXTERNAL_PATHS",
  );
}

/** The same however Java, pypaimon or a user spells the address. */
function partsOf(address: string): string[] {
  return address
    .replace(/^file:/, "")
    .split("/")
    .filter((name) => name !== "");
}
