// Shares a plan's tasks among this thread and worker threads.

import { availableParallelism } from "node:os";
import { run } from "../core/driver.js";
import { compactCall } from "../core/planning.js";
import { type Setting, settingOf } from "../core/setting.js";
import { type ErrorCode, LithifyError, messageOf } from "../errors.js";
import type { CompactionPlan, CompactionResult, CompactionTask, CompactOptions } from "../plan-types.js";
import type { Store } from "../store.js";
import type { CommitMessage, OperationOptions, Progress } from "../types.js";
import { type Flag, type Invocation, usageError } from "./command.js";

export const JOBS_FLAG: Flag = {
  value: "N",
  help: "how many threads share the tasks and the memory (default: the cores)",
};

/** Unless threads are asked for, less work than this is done before one has started. */
const LEAST_SHARED_BYTES = 8 << 20;
const LEAST_DEFAULT_MEMORY = 128 << 20;
const LEAST_MEMORY = 1 << 20;

/** What a worker thread is given. `job-thread.ts` is the other side. */
export interface Share {
  table: string;
  setting: Setting;
  options: CompactOptions;
}

export type Report =
  | { progress: Progress }
  | { messages: CommitMessage[] }
  | { error: { code: ErrorCode; message: string; file: string | undefined; hint: string | undefined } };

interface Results {
  compact: CompactionResult;
  execute: CommitMessage[];
}

export function jobsAsked(invocation: Invocation): number | undefined {
  const asked = invocation.integer("jobs");
  if (asked === 0) throw usageError("--jobs takes a number above 0");
  return asked;
}

/** As the table's method of that name: after a failure in any thread, no new file is left. */
export async function inJobs<Operation extends keyof Results>(
  operation: Operation,
  invocation: Invocation,
  store: Store,
  options: CompactOptions,
  onNotes?: (notes: string[]) => void,
): Promise<Results[Operation]> {
  const asked = jobsAsked(invocation);
  const memory = options.execution?.memoryBytes ?? options.plan?.execution?.memoryBytes;
  const affordable = Math.floor((memory ?? Infinity) / (asked ? LEAST_MEMORY : LEAST_DEFAULT_MEMORY));
  // Threads could not keep to one count of requests.
  const most = options.maxRequests === undefined ? Math.min(asked ?? availableParallelism(), affordable) : 1;
  const [args, hooks] = compactCall(options);
  const shareFromBytes = most > 1 ? (asked ? 0 : LEAST_SHARED_BYTES) : undefined;
  const first = await run<Results[Operation] | { plan: CompactionPlan }>(
    store,
    operation,
    { ...args, shareFromBytes, announces: onNotes !== undefined },
    { ...hooks, pull: async (notes) => onNotes?.(notes as string[]) },
  );
  if (!("plan" in first)) return first;

  const { plan } = first;
  const shares = shareOut(plan.tasks, most).map((tasks, _, all): Share => {
    const memoryBytes = memory && Math.floor(memory / all.length);
    const { verify, execution } = options;
    return {
      table: invocation.table,
      setting: settingOf(store),
      options: { plan: { ...plan, tasks }, verify, execution, memoryBytes },
    };
  });
  const { messages, failure } = await runShares(store, shares, options);
  const done = { plan: JSON.stringify(plan), messages: JSON.stringify(messages), verify: options.verify ?? false };
  if (!failure && operation === "execute") return messages as Results[Operation];
  if (!failure) return run(store, "commitPlan", done, { onProgress: options.onProgress });
  // What cannot be removed is only an orphan, and the failure matters more.
  await run(store, "discard", done, {}).catch(() => {});
  throw failure;
}

/** The biggest task first, each to the thread that has least so far. */
function shareOut(tasks: CompactionTask[], threads: number): CompactionTask[][] {
  const bytesOf = (task: CompactionTask): number => task.rewrites.flat().reduce((sum, file) => sum + file.bytes, 1);
  const shares = tasks.slice(0, threads).map(() => ({ bytes: 0, tasks: [] as CompactionTask[] }));
  for (const task of tasks.toSorted((a, b) => bytesOf(b) - bytesOf(a))) {
    const least = shares.reduce((a, b) => (b.bytes < a.bytes ? b : a));
    least.bytes += bytesOf(task);
    least.tasks.push(task);
  }
  return shares.map((share) => share.tasks);
}

async function runShares(
  store: Store,
  shares: Share[],
  { signal, onProgress }: OperationOptions,
): Promise<{ messages: CommitMessage[]; failure: unknown }> {
  const controller = new AbortController();
  const stop = signal ? AbortSignal.any([signal, controller.signal]) : controller.signal;
  const latest: Progress[] = [];
  let failure: unknown;
  const results = shares.map(async (share, index) => {
    const report = (progress: Progress): void => {
      latest[index] = progress;
      onProgress?.(together(latest));
    };
    const hooks = { signal: stop, onProgress: report };
    try {
      if (index < shares.length - 1) return await inThread(share, stop, report);
      return await run<CommitMessage[]>(store, "execute", ...compactCall({ ...share.options, ...hooks }));
    } catch (thrown) {
      failure ??= thrown;
      controller.abort();
      return [];
    }
  });
  const messages = (await Promise.all(results)).flat();
  if (signal?.aborted) failure ??= new LithifyError("aborted", "the operation was stopped");
  return { messages, failure };
}

/** Rewriting lasts until the last thread has finished it. */
function together(all: Progress[]): Progress {
  const phase = all.some((one) => one.phase === "rewrite") ? "rewrite" : "verify";
  const same = all.filter((one) => one.phase === phase);
  const sum = (key: "done" | "total"): number => same.reduce((total, one) => total + one[key], 0);
  return { phase, done: sum("done"), total: sum("total") };
}

async function inThread(
  share: Share,
  signal: AbortSignal,
  onProgress: (progress: Progress) => void,
): Promise<CommitMessage[]> {
  // Most runs start no thread.
  const { Worker } = await import("node:worker_threads");
  const worker = new Worker(new URL("./job-thread.js", import.meta.url), { workerData: share });
  const stop = (): void => worker.postMessage("abort");
  if (signal.aborted) stop();
  signal.addEventListener("abort", stop);
  return new Promise<CommitMessage[]>((resolve, reject) => {
    worker.on("message", (report: Report) => {
      if ("progress" in report) onProgress(report.progress);
      else if ("messages" in report) resolve(report.messages);
      else reject(new LithifyError(report.error.code, report.error.message, report.error));
    });
    worker.on("error", (cause) =>
      reject(new LithifyError("internal", `a thread failed: ${messageOf(cause)}`, { cause })),
    );
    worker.on("exit", () => reject(new LithifyError("internal", "a thread ended without a result")));
  }).finally(() => worker.terminate());
}
