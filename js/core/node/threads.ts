// Node's threads. Only the build for Node refers to this file, so bundlers for other runtimes never see it.

import { Worker } from "node:worker_threads";
import type { Threads } from "../wasm.js";

export { availableParallelism } from "node:os";

// A worker would inherit flags such as `--input-type`, with which it cannot load a file.
export const startThread: Threads["startThread"] = (workerData) =>
  new Worker(new URL("./worker.js", import.meta.url), { workerData, execArgv: [] });
