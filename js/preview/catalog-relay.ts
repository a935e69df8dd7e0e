// Answers the page's questions about the tables of a catalog, so that no token or vended key reaches the browser.

import type { ServerResponse } from "node:http";
import { type Catalog, restCatalog } from "../catalog.js";
import { LithifyError } from "../errors.js";
import type { Store } from "../store.js";
import { openTable } from "../table.js";
import type { OperationOptions } from "../types.js";
import { status } from "../warehouse.js";
import { answer, failureOf, type Question, type Reply } from "./questions.js";

export class CatalogRelay {
  readonly #catalog: Catalog;
  readonly #scope: string;

  /** `scope` is `db.table`, a database, or empty for the whole catalog. The page learns of nothing outside it. */
  constructor(catalog: Catalog, scope: string) {
    const connection = catalog.connection();
    this.#catalog = restCatalog({
      ...connection,
      storeAt: async (access) => readOnly(await connection.storeAt(access)),
    });
    this.#scope = scope;
  }

  /** The query holds a `question` as JSON, and the `table` that it is about. Each line of the response is a `Reply`. */
  async relay(query: URLSearchParams, response: ServerResponse): Promise<void> {
    const stop = new AbortController();
    response.on("close", () => stop.abort());
    const send = (reply: Reply): void => void response.write(`${JSON.stringify(reply)}\n`);
    try {
      const question: Question = JSON.parse(query.get("question") ?? "");
      const where = this.#placeOf(query.get("table") ?? this.#scope);
      const onProgress: OperationOptions["onProgress"] = (progress) => send({ progress });
      send(await answer({ openTable, status }, where, question, { signal: stop.signal, onProgress }));
    } catch (thrown) {
      send({ failure: failureOf(thrown) });
    }
    response.end();
  }

  #placeOf(name: string): Catalog {
    const scope = this.#scope;
    const isWithin = scope === "" || name === scope || (!scope.includes(".") && name.startsWith(`${scope}.`));
    if (!isWithin) throw new LithifyError("invalid-input", `this preview shows only ${scope}`);
    return name === "" ? this.#catalog : this.#catalog.at(name);
  }
}

/** Even a read would otherwise leave the catalog's mark in the table. */
function readOnly(store: Store): Store {
  const refuse = (): Promise<never> => Promise.reject(new LithifyError("unsupported", "the preview only reads"));
  return {
    capabilities: { ...store.capabilities, write: false },
    get: (...request) => store.get(...request),
    size: (path) => store.size(path),
    list: (path) => store.list(path),
    put: refuse,
    createIfAbsent: refuse,
    delete: refuse,
  };
}
