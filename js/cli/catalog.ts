// The flags that name a REST catalog, and what an operand then means.

import { type Catalog, restCatalog, type StoreAccess } from "../catalog.js";
import { LithifyError } from "../errors.js";
import type { Store } from "../store.js";
import { type Invocation, usageError } from "./command.js";
import { externalStores, isLocal, plainStoreAt, storeAt } from "./location.js";

/** What the first operand names: a store or, with `--catalog`, that catalog or a part of it. */
export async function placeOf(invocation: Invocation): Promise<Store | Catalog> {
  const uri = invocation.text("catalog");
  if (uri === undefined) {
    if (invocation.has("catalog-option")) throw usageError("--catalog-option needs --catalog");
    return storeAt(invocation.table);
  }
  // A variable is not shown in the list of processes.
  const token = process.env.LITHIFY_CATALOG_TOKEN?.trim();
  const given = invocation.pairs("catalog-option", "KEY=VALUE").map(([key, value]) => [key.trim(), value]);
  const catalog = restCatalog({
    uri,
    options: { ...(token ? { token } : {}), ...Object.fromEntries(given) },
    storeAt: storeOfTable,
    external: await externalStores(),
    fetch: await (await import("./remote/stores.js")).remoteFetch(),
  });
  return invocation.table === "" ? catalog : catalog.at(invocation.table);
}

function storeOfTable(access: StoreAccess): Promise<Store> {
  if (!isLocal(access.address)) return plainStoreAt(access.address, access);
  // Hadoop escapes nothing in such an address, so it is no URL.
  const folder = access.address.replace(/^file:(\/\/(?=\/))?/i, "");
  if (/^\/(?!\/)/.test(folder)) return plainStoreAt(folder);
  throw new LithifyError("unsupported", "the catalog gives the table a path that is neither a URL nor absolute");
}
