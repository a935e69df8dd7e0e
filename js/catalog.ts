// A REST catalog. The core speaks its protocol; this only names the server, and says how to reach it and its stores.

import { plainOptions, valuesAsText } from "./core/options.js";
import { LithifyError } from "./errors.js";
import type * as core from "./generated.js";
import { atLeast, checkOptions, FUNCTION, OBJECT, type Rules, TEXT } from "./rules.js";
import type { Store } from "./store.js";

/** Where a catalog keeps a table's files, and what it lends to reach them. */
export interface StoreAccess extends core.StoreAccess {
  /** Asks the catalog again, for credentials that end later. */
  renew(): Promise<core.StoreAccess>;
}

export interface CatalogOptions {
  /** The server's address, such as `https://catalog.example.com`. */
  uri: string;
  /** Paimon's catalog options, such as `warehouse` and `token`. */
  options?: Readonly<Record<string, string | number | boolean>> | undefined;
  /** The store whose root is a table's folder. On S3 that is `s3Store(access.address, s3OptionsOf(access))`. */
  storeAt(access: StoreAccess): Store | Promise<Store>;
  /** For files at external paths, as a store's `external`. */
  external?: Store["external"];
  /** Used in place of the global `fetch`. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
  /** How long one request may take, with its reply. The default is a minute. */
  timeoutMillis?: number | undefined;
}

const RULES: Rules = {
  uri: TEXT,
  options: OBJECT,
  storeAt: FUNCTION,
  external: OBJECT,
  fetch: FUNCTION,
  timeoutMillis: atLeast(1),
};

/** A catalog, or one of its databases or tables. It stands wherever a store does. */
export class Catalog {
  // Private, so that logging a catalog shows no token.
  readonly #options: CatalogOptions;
  readonly #name: string | undefined;

  /** @internal */
  constructor(options: CatalogOptions, name?: string) {
    this.#options = options;
    this.#name = name;
  }

  /** The table `db.table`, or the database `db`. */
  at(name: string): Catalog {
    if (typeof name !== "string") throw new LithifyError("invalid-input", "a catalog's names are strings");
    return new Catalog(this.#options, name);
  }

  /** @internal */
  connection(): CatalogOptions {
    return this.#options;
  }

  /** @internal */
  setting(): object {
    return { uri: this.#options.uri, options: valuesAsText(this.#options.options ?? {}), name: this.#name };
  }
}

/** Nothing is sent before the first operation. */
export function restCatalog(given: CatalogOptions): Catalog {
  const options = checkOptions(plainOptions(given), RULES);
  if (options.uri === undefined || options.storeAt === undefined) {
    throw new LithifyError("invalid-input", "restCatalog needs a uri and storeAt");
  }
  return new Catalog(options);
}
