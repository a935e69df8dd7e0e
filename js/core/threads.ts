// Runs shares of a plan on worker threads. A worker only computes: its requests are served here, so any store will do.

import { build } from "#full-build";
import { LithifyError, messageOf } from "../errors.js";
import { documentJson } from "../limit.js";
import type { OperationOptions, Progress } from "../types.js";
import { core } from "./driver.js";
import type { Answer, FromWorker, Launch, Report, Share, Step, ToWorker } from "./protocol.js";
import { driverOf, type OpenedStore } from "./stepping.js";
import type { Job, Thread } from "./wasm.js";

/** `undefined` where the runtime has no worker threads. */
export async function countCores(): Promise<number | undefined> {
  return (await build.threads?.())?.availableParallelism();
}

export class ThreadPool {
  /** What the first thread to fail threw. */
  failure: unknown;
  readonly #opened: OpenedStore;
  readonly #options: OperationOptions;
  readonly #stopper = new AbortController();
  readonly #reports: Report[] = [];
  #running: Promise<void>[] = [];
  #wake: (() => void) | undefined;

  constructor(opened: OpenedStore, options: OperationOptions) {
    this.#opened = opened;
    this.#options = options;
  }

  start(shares: Share[]): void {
    if (this.#options.signal?.aborted) this.stop();
    this.#options.signal?.addEventListener("abort", this.stop);
    this.#running = shares.map((share, index) => this.#execute(share, index));
  }

  async nextReport(): Promise<Report | undefined> {
    if (this.#reports.length === 0) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
    return this.#reports.shift();
  }

  /** Each thread removes its files, and then reports its end. */
  readonly stop = (): void => this.#stopper.abort();

  async close(): Promise<void> {
    if (this.#running.length === 0) return;
    this.stop();
    this.#options.signal?.removeEventListener("abort", this.stop);
    await Promise.all(this.#running);
  }

  async #execute({ plan, ...settings }: Share, share: number): Promise<void> {
    const { timeZone, jdk } = this.#options;
    const onProgress = (progress: Progress): void => this.#report({ share, progress: JSON.stringify(progress) });
    const options = { ...settings, timeZone, jdk, signal: this.#stopper.signal, onProgress };
    try {
      const messages = await runOnWorker(this.#opened, "execute", options, { operand: documentJson(plan) });
      this.#report({ share, messages: JSON.stringify(messages) });
    } catch (thrown) {
      this.failure ??= thrown;
      this.#report({ share });
    }
  }

  #report(report: Report): void {
    this.#reports.push(report);
    this.#wake?.();
  }
}

const { run: runOnWorker } = driverOf({
  async begin(launch: Launch): Promise<Job> {
    try {
      const threads = await build.threads?.();
      if (!threads) throw new Error("the runtime has none");
      return new WorkerJob(threads.startThread({ module: await core.module(), launch }));
    } catch (cause) {
      throw new LithifyError("internal", `cannot start a thread: ${messageOf(cause)}`, { cause });
    }
  },
});

/** A job on a worker thread. `node/worker.ts` is the other side. */
class WorkerJob implements Job {
  readonly #thread: Thread;
  #isCancelled = false;
  #crash: LithifyError | undefined;
  #waiting: { resolve(step: Step<unknown, unknown>): void; reject(error: unknown): void } | undefined;

  constructor(thread: Thread) {
    this.#thread = thread;
    thread.on("message", (step: FromWorker) => this.#waiting?.resolve(step));
    thread.on("error", (cause) => this.#fail(`a thread failed: ${messageOf(cause)}`, cause));
    thread.on("exit", () => this.#fail("a thread ended without a result"));
  }

  step<Result, Item>(answers: Answer[]): Promise<Step<Result, Item>> {
    return new Promise((resolve, reject) => {
      if (this.#crash) throw this.#crash;
      this.#waiting = { resolve: (step) => resolve(step as Step<Result, Item>), reject };
      // The store may keep its bytes, or they may be a view of a much larger buffer, so the worker gets copies.
      const copies = answers.map(([id, got]): Answer => [id, got instanceof Uint8Array ? new Uint8Array(got) : got]);
      const buffers = copies.flatMap(([, got]) => (got instanceof Uint8Array ? [got.buffer as ArrayBuffer] : []));
      this.#thread.postMessage({ answers: copies, isCancelled: this.#isCancelled } satisfies ToWorker, buffers);
    });
  }

  feed(): void {
    // A share runs on one thread with a ready plan, so no question that it asks has an answer.
  }

  cancel(): void {
    this.#isCancelled = true;
  }

  free(): void {
    void this.#thread.terminate();
  }

  #fail(message: string, cause?: unknown): void {
    this.#crash ??= new LithifyError("internal", message, { cause });
    this.#waiting?.reject(this.#crash);
  }
}
