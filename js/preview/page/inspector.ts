// The Web Worker that reads the metadata of a table or a warehouse.

import * as fullBuild from "../../index.js";
import * as planBuild from "../../plan.js";
import type { Store } from "../../store.js";
import { answer, type Build, failureOf, type Outcome, type Question, type Reply } from "../questions.js";
import { type FromInspector, NO_SERVER, type ToInspector } from "./messages.js";
import { type Source, storeOf } from "./source.js";

/** How the small build refuses the rare codecs that it leaves out. */
const NEEDS_FULL_BUILD = "lithify/plan does not read";

let source: Source;
let tableStore: Store | undefined;
/** A build's module is loaded by its first call. */
let build: Build = planBuild;

self.onmessage = async ({ data }: MessageEvent<ToInspector>) => {
  if ("source" in data) {
    source = data.source;
    return;
  }
  const reply = (message: Reply): void => postMessage({ id: data.id, ...message } satisfies FromInspector);
  try {
    const { question } = data;
    if (source.kind === "catalog") await askServer(source.askUrl, source.table, question, reply);
    else if (source.kind === "url" && source.askUrl && question.name === "status")
      await askServer(source.askUrl, null, question, reply);
    else reply(await askCore(question, reply));
  } catch (thrown) {
    reply({ failure: failureOf(thrown) });
  }
};

async function askCore(question: Question, reply: (message: Reply) => void): Promise<Outcome<unknown>> {
  tableStore ??= remembering(storeOf(source));
  // The metadata of a whole warehouse is too much to keep.
  const store = question.name === "status" ? storeOf(source) : tableStore;
  const asked = build;
  const outcome = await answer(asked, store, question, { onProgress: (progress) => reply({ progress }) });
  const tables = (outcome.value as Partial<planBuild.Status> | undefined)?.tables ?? [];
  const failures = [outcome.failure, ...tables.map(({ error }) => error)];
  if (asked === fullBuild || !failures.some((failure) => failure?.message.includes(NEEDS_FULL_BUILD))) return outcome;
  build = fullBuild;
  return askCore(question, reply);
}

async function askServer(url: string, table: string | null, question: Question, reply: (message: Reply) => void) {
  const query = new URLSearchParams({ question: JSON.stringify(question), ...(table === null ? {} : { table }) });
  const response = await fetch(`${url}?${query}`).catch(() => undefined);
  if (!response?.ok || !response.body) return reply({ failure: NO_SERVER });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const lines = piece.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) reply(JSON.parse(line));
  }
}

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
