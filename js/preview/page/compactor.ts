// The Web Worker that runs one compaction. Only it loads the full build.

import { openTable } from "../../index.js";
import { type FromCompactor, failureOf, type ToCompactor } from "./messages.js";
import { storeOf } from "./source.js";

/** What a phone can spare. */
const MEMORY_BYTES = 256 << 20;

const stop = new AbortController();
const reply = (message: FromCompactor): void => postMessage(message);

self.onmessage = async ({ data }: MessageEvent<ToCompactor>) => {
  if (data === "cancel") return stop.abort();
  const { source, exclusive, plan, verify } = data;
  try {
    const table = await openTable(storeOf(source, exclusive));
    const result = await table.compact({
      plan,
      verify,
      memoryBytes: MEMORY_BYTES,
      signal: stop.signal,
      onProgress: (progress) => reply({ progress }),
    });
    reply({ result });
  } catch (thrown) {
    reply({ failure: failureOf(thrown) });
  }
};
