// A worker thread that runs its share of a plan's tasks.

import { parentPort, workerData } from "node:worker_threads";
import { run } from "../core/driver.js";
import { compactCall } from "../core/planning.js";
import { withSetting } from "../core/setting.js";
import { LithifyError, messageOf } from "../errors.js";
import type { Progress } from "../types.js";
import type { Report, Share } from "./jobs.js";
import { storeAt } from "./location.js";

const { table, setting, options }: Share = workerData;
const send = (report: Report): void => parentPort?.postMessage(report);
const controller = new AbortController();
parentPort?.on("message", () => controller.abort());
try {
  const hooks = { signal: controller.signal, onProgress: (progress: Progress) => send({ progress }) };
  send({
    messages: await run(
      withSetting(await storeAt(table), setting),
      "execute",
      ...compactCall({ ...options, ...hooks }),
    ),
  });
} catch (thrown) {
  const { code, message, file, hint } =
    thrown instanceof LithifyError ? thrown : new LithifyError("internal", messageOf(thrown));
  send({ error: { code, message, file, hint } });
}
