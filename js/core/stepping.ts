// Steps an operation of the core against a store.

import { LithifyError } from "../errors.js";
import type { Store } from "../store.js";
import type { OperationOptions, Progress } from "../types.js";
import { RequestServer, type Writing } from "./requests.js";
import { settingOf } from "./setting.js";
import { type Build, Core } from "./wasm.js";

/** Work that needs no IO still lets timers and signals through this often. */
const STEPS_PER_TURN = 8;
const WRITING_OPERATIONS: Record<string, Writing> = {
  create: { commits: true },
  compact: { commits: true },
  commit: { commits: true },
  write: { commits: false },
  execute: { commits: false },
  expire: { commits: false },
  clean: { commits: false },
};

export interface Hooks extends OperationOptions {
  /** For an operation whose items ask for input. It finds the answer at its next step. */
  pull?(item: unknown): Promise<unknown>;
}

export interface Driver {
  /** Runs an operation that hands out nothing on the way. */
  run<Result>(store: Store, operation: string, args: object, hooks: Hooks): Promise<Result>;
  drive<Result, Item>(store: Store, operation: string, args: object, hooks: Hooks): AsyncGenerator<Item, Result>;
}

export function driverOf(build: Build): Driver {
  const core = new Core(build);
  return {
    run: async <Result>(...call: Parameters<Driver["run"]>) => (await drive<Result, never>(core, ...call).next()).value,
    drive: (...call) => drive(core, ...call),
  };
}

async function* drive<Result, Item>(
  core: Core,
  store: Store,
  operation: string,
  args: object,
  { signal, onProgress, pull, ...call }: Hooks,
): AsyncGenerator<Item, Result> {
  if (signal?.aborted) throw new LithifyError("aborted", "the operation was stopped", { cause: signal.reason });
  const job = await core.begin(operation, args instanceof Uint8Array ? args : { ...args, ...settingOf(store, call) });
  const server = new RequestServer(store, WRITING_OPERATIONS[operation]);
  let reported: Progress | undefined;
  let callerFailure: { thrown: unknown } | undefined;
  try {
    for (let steps = 1; ; steps++) {
      if (signal?.aborted || callerFailure) job.cancel();
      const step = job.step<Result, Item>(server.takeAnswers());
      if (step.state === "done" || step.state === "failed") await server.ensureAllowed();
      if (step.state === "done") return step.value;
      if (step.state === "failed") {
        const { code, message, ...details } = step.error;
        if (code === "aborted" && callerFailure) throw callerFailure.thrown;
        const cause = code === "aborted" ? signal?.reason : code === "storage" ? server.lastFailure : undefined;
        const hint = details.hint ?? (cause instanceof LithifyError ? cause.hint : undefined);
        throw new LithifyError(code, message, { ...details, hint, cause });
      }
      server.submit(step.requests);
      try {
        if (step.progress && !callerFailure && !isSame(step.progress, reported)) {
          reported = step.progress;
          onProgress?.({ ...reported });
        }
        if (step.item !== undefined && pull) job.feed(await unlessAborted(pull(step.item), signal));
      } catch (thrown) {
        // Thrown again once the operation has removed its files.
        callerFailure ??= { thrown };
      }
      if (step.item !== undefined && !pull) yield step.item;
      if (step.state === "blocked") await server.nextAnswer();
      if (steps % STEPS_PER_TURN === 0) await nextTurn();
    }
  } finally {
    job.free();
    await server.close();
  }
}

function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const stop = (): void => resolve(undefined);
    if (signal?.aborted) stop();
    signal?.addEventListener("abort", stop);
    work.then(resolve, reject).finally(() => signal?.removeEventListener("abort", stop));
  });
}

function isSame(progress: Progress, other: Progress | undefined): boolean {
  return progress.phase === other?.phase && progress.done === other.done;
}

function nextTurn(): Promise<void> {
  return new Promise((resolve) => {
    if (typeof setImmediate === "function") return void setImmediate(resolve);
    if (typeof location === "undefined") return void setTimeout(resolve);
    // Browsers delay a timer by 4 ms, and by a second in a hidden tab, but not a message.
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}
