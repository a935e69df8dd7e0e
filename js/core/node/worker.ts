// A worker thread that takes one step of a job for each message. `WorkerJob` in `../threads.ts` is the other side.

import { parentPort, workerData } from "node:worker_threads";
import { build } from "#full-build";
import type { FromWorker, ToWorker, WorkerStart } from "../protocol.js";
import { Core } from "../wasm.js";

const { module, launch }: WorkerStart = workerData;
const job = await new Core({ ...build, source: async () => module }).begin(launch);
parentPort?.on("message", async ({ answers, isCancelled }: ToWorker) => {
  if (isCancelled) job.cancel();
  const step: FromWorker = await job.step(answers);
  const requests = "requests" in step ? step.requests : [];
  const buffers = requests.flatMap((request) => ("bytes" in request ? [request.bytes.buffer as ArrayBuffer] : []));
  parentPort?.postMessage(step, buffers);
});
