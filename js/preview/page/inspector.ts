// The Web Worker that reads one table's metadata, with the small build.

import { openTable } from "../../plan.js";
import type { Store } from "../../store.js";
import { type FromInspector, failureOf, type ToInspector } from "./messages.js";
import { storeOf } from "./source.js";

let table: ReturnType<typeof openTable>;

self.onmessage = async ({ data }: MessageEvent<ToInspector>) => {
  if ("source" in data) {
    table = (async () => openTable(remembering(storeOf(data.source))))();
    return void table.catch(() => {});
  }
  const reply = (message: FromInspector): void => postMessage(message);
  try {
    reply({ id: data.id, value: await (await table)[data.question](data.options) });
  } catch (thrown) {
    reply({ id: data.id, failure: failureOf(thrown) });
  }
};

/** Asks for nothing twice, so another strategy costs no request and the table holds still until it is reloaded. */
function remembering(store: Store): Store {
  const answers = new Map<string, Promise<unknown>>();
  const once = <T>(key: unknown[], ask: () => Promise<T>): Promise<T> => {
    const text = JSON.stringify(key);
    const answer = (answers.get(text) as Promise<T> | undefined) ?? ask();
    answers.set(text, answer);
    answer.catch(() => answers.delete(text));
    return answer;
  };
  return {
    ...store,
    get: (path, range) => once(["get", path, range], () => store.get(path, range)),
    size: (path) => once(["size", path], () => store.size(path)),
    list: (path) => once(["list", path], () => store.list(path)),
  };
}
