// Answers the page's questions in the server's process. A catalog's token and vended keys thus never reach the browser,
// and a warehouse is not read file by file through it.

import type { ServerResponse } from "node:http";
import { type Catalog, restCatalog } from "../catalog.js";
import { LithifyError } from "../errors.js";
import type { Store } from "../store.js";
import { openTable } from "../table.js";
import type { Progress } from "../types.js";
import { status } from "../warehouse.js";
import { answer, failureOf, type Question, type Reply } from "./questions.js";

export type ReadableStore = Pick<Store, "get" | "size" | "list" | "capabilities">;

/** Gives what a question is about, by the name of a table if it names one. */
export type Places = (table: string | null) => Store | Catalog;

/** The query holds a `question` as JSON, and maybe a `table`. Each line of the response is a `Reply`. */
export async function relay(places: Places, query: URLSearchParams, response: ServerResponse): Promise<void> {
  const stop = new AbortController();
  response.on("close", () => stop.abort());
  const send = (reply: Reply): void => void response.write(`${JSON.stringify(reply)}\n`);
  try {
    const question: Question = JSON.parse(query.get("question") ?? "");
    const watching = { signal: stop.signal, onProgress: (progress: Progress) => send({ progress }) };
    send(await answer({ openTable, status }, places(query.get("table")), question, watching));
  } catch (thrown) {
    send({ failure: failureOf(thrown) });
  }
  response.end();
}

export function placesInStore(store: ReadableStore): Places {
  return () => readOnly(store);
}

/** `scope` is `db.table`, a database, or empty for the whole catalog. The page learns of nothing outside it. */
export function placesInCatalog(given: Catalog, scope: string): Places {
  const connection = given.connection();
  const catalog = restCatalog({ ...connection, storeAt: async (access) => readOnly(await connection.storeAt(access)) });
  return (table) => {
    const name = table ?? scope;
    const isWithin = scope === "" || name === scope || (!scope.includes(".") && name.startsWith(`${scope}.`));
    if (!isWithin) throw new LithifyError("invalid-input", `this preview shows only ${scope}`);
    return name === "" ? catalog : catalog.at(name);
  };
}

/** Even a read would otherwise leave the catalog's mark in the table. */
function readOnly(store: ReadableStore): Store {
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
