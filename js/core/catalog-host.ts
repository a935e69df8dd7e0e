// Carries out the requests that concern a catalog: its HTTP, and opening the stores of its tables.

import type { Catalog, CatalogOptions } from "../catalog.js";
import { LithifyError } from "../errors.js";
import type { StoreAccess } from "../generated.js";
import type { Store } from "../store.js";
import { reasonOf, wholeOf } from "../stores/shared/network.js";
import type { HttpRequest, Response } from "./protocol.js";

/** The same as `JSON_BYTES` in `src/spec/limits.rs`. */
const MOST_REPLY_BYTES = 16 << 20;

export type Renewal = (table: Catalog) => Promise<StoreAccess>;

export class CatalogHost {
  readonly #connection: CatalogOptions;
  readonly #renew: (table: string) => Promise<StoreAccess>;

  constructor(catalog: Catalog, renew: Renewal) {
    this.#connection = catalog.connection();
    this.#renew = (table) => renew(catalog.at(table));
  }

  async open(access: StoreAccess): Promise<Store> {
    const store = await this.#connection.storeAt({ ...access, renew: () => this.#renew(access.table) });
    if (typeof store?.get !== "function") throw new LithifyError("invalid-input", "storeAt must give a store");
    return store;
  }

  /** It is sent once, since only the core knows whether it may be repeated. */
  async send({ method, url, headers, bytes }: HttpRequest): Promise<Response> {
    const { fetch: send = fetch, timeoutMillis = 60_000 } = this.#connection;
    const body = method === "GET" ? undefined : (bytes as BodyInit);
    try {
      // A redirect could take the credentials elsewhere, and a cached reply would hide a new snapshot.
      const init = { method, headers, body, redirect: "manual", cache: "no-store" } as RequestInit;
      const reply = await send(url, { ...init, signal: AbortSignal.timeout(timeoutMillis) });
      const [status, retryAfter] = [reply.status, reply.headers.get("retry-after")];
      return { kind: "http", value: { status, retryAfter, body: await wholeOf(reply, MOST_REPLY_BYTES) } };
    } catch (thrown) {
      return { kind: "failed", value: `${new URL(url).host}: ${reasonOf(thrown)}` };
    }
  }
}
