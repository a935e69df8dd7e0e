// Steps an operation of the core against a store.

import type { Job } from "../../pkg/lithify.js";
import { LithifyError } from "../errors.js";
import type { Store } from "../store.js";
import type { OperationOptions, Progress } from "../types.js";
import type { Chunk, Step } from "./protocol.js";
import { RequestServer } from "./requests.js";
import { beginJob, trapError } from "./wasm.js";

/** Work that needs no IO still lets timers and signals through this often. */
const STEPS_PER_TURN = 8;

interface Hooks extends OperationOptions {
  /** For an operation whose items ask for input. */
  pull?: () => Promise<Chunk>;
}

/** Runs an operation that hands out nothing on the way. */
export async function run<Result>(store: Store, operation: string, args: object, options: Hooks): Promise<Result> {
  return (await drive<Result, never>(store, operation, args, options).next()).value;
}

export async function* drive<Result, Item>(
  store: Store,
  operation: string,
  args: object,
  { signal, onProgress, pull }: Hooks,
): AsyncGenerator<Item, Result> {
  if (signal?.aborted) throw new LithifyError("aborted", "the operation was stopped", { cause: signal.reason });
  const job = await beginJob(operation, args);
  const server = new RequestServer(store);
  let reported: Progress | undefined;
  let callerFailure: { thrown: unknown } | undefined;
  let trapped = false;
  try {
    for (let steps = 1; ; steps++) {
      if (signal?.aborted || callerFailure) job.cancel();
      trapped = true;
      const step = takeStep<Result, Item>(job, server);
      trapped = false;
      if (step.state === "done") return step.value;
      if (step.state === "failed") {
        const { code, message, ...details } = step.error;
        if (code === "aborted" && callerFailure) throw callerFailure.thrown;
        const cause = code === "aborted" ? signal?.reason : code === "storage" ? server.lastFailure : undefined;
        throw new LithifyError(code, message, { ...details, cause });
      }
      server.submit(step.requests);
      try {
        if (step.progress && !callerFailure && !isSame(step.progress, reported)) {
          reported = step.progress;
          onProgress?.({ ...reported });
        }
        if (step.item !== undefined && pull) job.feed(await unlessAborted(pull(), signal));
      } catch (thrown) {
        // Thrown again once the operation has removed its files.
        callerFailure ??= { thrown };
      }
      if (step.item !== undefined && !pull) yield step.item;
      if (step.state === "blocked") await server.nextAnswer();
      if (steps % STEPS_PER_TURN === 0) await nextTurn();
    }
  } finally {
    // A job that trapped is still borrowed, and freeing it would throw.
    if (!trapped) job.free();
    await server.close();
  }
}

function takeStep<Result, Item>(job: Job, server: RequestServer): Step<Result, Item> {
  try {
    for (const [id, response] of server.takeAnswers()) job.respond(id, response);
    return job.step(Date.now());
  } catch (thrown) {
    throw trapError(thrown);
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
  return new Promise((resolve) => (typeof setImmediate === "function" ? setImmediate : setTimeout)(resolve));
}
