// The Web Worker that runs one compaction, or one maintenance of a warehouse.

import { maintain, openTable, type Progress } from "../../index.js";
import { failureOf } from "../questions.js";
import type { FromCompactor, JobProgress, Order, ToCompactor } from "./messages.js";
import { storeOf } from "./source.js";

const stop = new AbortController();
const reply = (message: FromCompactor): void => postMessage(message);

self.onmessage = async ({ data }: MessageEvent<ToCompactor>) => {
  if (data === "cancel") return stop.abort();
  try {
    reply({ result: await run(data) });
  } catch (thrown) {
    reply({ failure: failureOf(thrown) });
  }
};

async function run({ job, source, setting, memoryBytes, exclusive }: Order): Promise<unknown> {
  const state: JobProgress = { tablesDone: 0 };
  const report = (news: Partial<JobProgress>): void => reply(Object.assign(state, news));
  const options = { memoryBytes, signal: stop.signal, onProgress: (progress: Progress) => report({ progress }) };
  const store = storeOf(source, exclusive);
  if (job.name === "compact") {
    return (await openTable(store, setting)).compact({ ...options, plan: job.plan, verify: job.verify });
  }
  const onTable = (): void => report({ tablesDone: state.tablesDone + 1 });
  return maintain(store, { ...options, timeZone: setting.timeZone, jdk: setting.jdk, path: source.name, onTable });
}
