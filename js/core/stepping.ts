// Steps an operation of the core against a store.

import { Catalog } from "../catalog.js";
import { LithifyError } from "../errors.js";
import type { Store } from "../store.js";
import type { OpenOptions, OperationOptions, Progress } from "../types.js";
import { optionsJson, splitOptions } from "./options.js";
import type { Arguments, Failure, Launch, Results } from "./protocol.js";
import { RequestServer } from "./requests.js";
import type { Job } from "./wasm.js";

/** Work that needs no IO still lets timers and signals through this often. */
const STEPS_PER_TURN = 8;

/** A store or a catalog, and what its table was opened with. */
export interface OpenedStore {
  store: Store | Catalog;
  setting: Pick<OpenOptions, "branch" | "timeZone" | "jdk">;
}

/** What an operation takes beside its options. */
export interface Extras<Item> extends Omit<Arguments, "options"> {
  /** For an operation whose items are questions. It finds the answer at its next step. */
  answer?(item: Item, server: RequestServer): Promise<unknown>;
}

export interface Driver {
  /** Runs an operation to its result. */
  run<Name extends keyof Results, Item>(
    opened: OpenedStore,
    name: Name,
    options: object,
    extras?: Extras<Item>,
  ): Promise<Results[Name]>;
  /** Runs one that hands out bytes on the way. */
  drive(
    opened: OpenedStore,
    name: "read" | "diff",
    options: object,
    extras: Extras<never>,
  ): AsyncGenerator<Uint8Array, void>;
}

/** Where jobs run: on this thread, or on a worker. */
interface Launcher {
  begin(launch: Launch): Promise<Job>;
}

export function driverOf(launcher: Launcher): Driver {
  return {
    async run(opened, name, options, { answer = async () => {}, ...extras } = {}) {
      const { value } = await drive(launcher, opened, name, options, { ...extras, answer }).next();
      return value as Results[typeof name];
    },
    drive: (...call) => drive<void, never>(launcher, ...call),
  };
}

async function* drive<Result, Item>(
  launcher: Launcher,
  { store, setting }: OpenedStore,
  name: keyof Results,
  given: OperationOptions,
  { answer, ...extras }: Extras<Item>,
): AsyncGenerator<Item, Result> {
  const [{ signal, onProgress, timeZone = setting.timeZone, jdk = setting.jdk }, options] = splitOptions(given);
  const renew = (table: Catalog) => driverOf(launcher).run({ store: table, setting: {} }, "storeAccess", {});
  const server = new RequestServer(store, renew);
  const [external, catalog] = [server.externalAddresses, store instanceof Catalog ? store.setting() : undefined];
  const address = store instanceof Catalog ? undefined : store.address;
  const settingJson = optionsJson({ branch: setting.branch, timeZone, jdk, address, external, catalog });
  const job = await launcher.begin({ name, setting: settingJson, arguments: { ...extras, options } });
  let reported: Progress | undefined;
  // What a callback throws is thrown again once the operation has removed its files.
  let callerFailure: { thrown: unknown } | undefined;
  try {
    for (let steps = 1; ; steps++) {
      if (signal?.aborted || callerFailure) job.cancel();
      const step = await job.step<Result, Item>(server.takeAnswers());
      if (step.state === "done" || step.state === "failed") await server.ensureAllowed();
      // `maintain` gives a result even when it has been stopped.
      if (step.state === "done" && callerFailure && name === "maintain") throw callerFailure.thrown;
      if (step.state === "done") return step.value;
      if (step.state === "failed") {
        throw step.error.code === "aborted" && callerFailure
          ? callerFailure.thrown
          : errorOf(step.error, server, signal);
      }
      if (steps === 1 && step.intent !== "read") server.prepare({ commits: step.intent === "commit" });
      server.submit(step.requests);
      try {
        if (step.progress && !callerFailure && !isSame(step.progress, reported)) {
          reported = step.progress;
          onProgress?.({ ...reported });
        }
      } catch (thrown) {
        callerFailure ??= { thrown };
      }
      try {
        if (step.item !== undefined && answer) job.feed(await answer(step.item, server));
      } catch (thrown) {
        callerFailure ??= { thrown };
      }
      if (step.item !== undefined && !answer) yield step.item;
      if (step.state === "blocked") await server.nextAnswer();
      if (steps % STEPS_PER_TURN === 0) await nextTurn();
    }
  } finally {
    job.free();
    await server.close();
  }
}

function errorOf(failure: Failure, server: RequestServer, signal: AbortSignal | undefined): LithifyError {
  const { code, message, file, tables, failedRequest, source } = failure;
  let cause: unknown;
  if (code === "aborted") cause = signal?.reason;
  else if (failedRequest !== undefined) cause = server.thrownBy(failedRequest);
  else if (source !== undefined) cause = new Error(source);
  const hint = failure.hint ?? (cause instanceof LithifyError ? cause.hint : undefined);
  return new LithifyError(code, message, { file, tables, hint, cause });
}

/** Gives `undefined` as soon as the signal fires, so that a callback that has stalled cannot hold up stopping. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T | undefined> {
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
