// Loads a build of the core on first use, and replaces an instance that has trapped.

import { LithifyError, messageOf } from "../errors.js";
import type { Answer, Arguments, Launch, Response, Step, WorkerStart } from "./protocol.js";

/** What `scripts/lib/bindings.js` writes for each build and runtime. */
export interface Build<Instantiated = Exports> {
  source(): Promise<WebAssembly.Module | BufferSource | URL>;
  instantiate(module: WebAssembly.Module): Instantiated;
  /** Absent where the runtime has no worker threads. */
  threads?(): Promise<Threads>;
}

export interface Threads {
  availableParallelism(): number;
  startThread(start: WorkerStart): Thread;
}

/** The part of Node's `Worker` that is used. */
export interface Thread {
  postMessage(message: unknown, transfer: ArrayBuffer[]): void;
  on(event: "message", listener: (step: Step<unknown, unknown>) => void): void;
  on(event: "error" | "exit", listener: (cause: unknown) => void): void;
  terminate(): Promise<unknown>;
}

/** A running operation. */
export interface Job {
  step<Result, Item>(answers: Answer[]): Step<Result, Item> | Promise<Step<Result, Item>>;
  /** Leaves the answer to the last step's item. */
  feed(answer: unknown): void;
  cancel(): void;
  free(): void;
}

interface Exports {
  begin(name: string, setting: string, args: Arguments, seed: Uint8Array): RawJob;
  onPanic(report: (message: string) => void): void;
}

/** The type is defined in `crates/wasm/src/job.rs`. */
interface RawJob {
  respond(id: number, response: Response): void;
  feed(input: unknown): void;
  step(nowMillis: number): unknown;
  cancel(): void;
  free(): void;
}

export class Core {
  readonly #build: Build;
  #module: Promise<WebAssembly.Module> | undefined;
  /** Operations share an instance, and they alone keep it alive: its memory cannot shrink, but it can be collected. */
  #instance: { deref(): Instance | undefined } | undefined;

  constructor(build: Build) {
    this.#build = build;
  }

  /** The compiled code, which worker threads share. */
  module(): Promise<WebAssembly.Module> {
    this.#module ??= this.#build.source().then(compile);
    return this.#module;
  }

  async begin(launch: Launch): Promise<Job> {
    let instance: Instance;
    try {
      instance = this.#soundInstance(await this.module());
    } catch (cause) {
      this.#module = undefined;
      throw new LithifyError("internal", `cannot load lithify's WebAssembly: ${messageOf(cause)}`, { cause });
    }
    return new LocalJob(instance, launch);
  }

  #soundInstance(module: WebAssembly.Module): Instance {
    const current = this.#instance?.deref();
    if (current && !current.trap) return current;
    const fresh = new Instance(this.#build.instantiate(module));
    // workerd has WeakRef only from the compatibility date 2025-05-05.
    this.#instance = typeof WeakRef === "function" ? new WeakRef(fresh) : { deref: () => fresh };
    return fresh;
  }
}

/** A job on this thread. Once any operation in its instance has trapped, every method but `free` throws. */
class LocalJob implements Job {
  readonly #instance: Instance;
  readonly #raw: RawJob;

  constructor(instance: Instance, launch: Launch) {
    const seed = crypto.getRandomValues(new Uint8Array(16));
    this.#instance = instance;
    this.#raw = instance.call(() => instance.exports.begin(launch.name, launch.setting, launch.arguments, seed));
  }

  step<Result, Item>(answers: Answer[]): Step<Result, Item> {
    return this.#instance.call(() => {
      for (const [id, response] of answers) this.#raw.respond(id, response);
      return this.#raw.step(Date.now()) as Step<Result, Item>;
    });
  }

  feed(input: unknown): void {
    this.#instance.call(() => this.#raw.feed(input));
  }

  cancel(): void {
    this.#instance.call(() => this.#raw.cancel());
  }

  free(): void {
    try {
      this.#raw.free();
    } catch (cause) {
      // A job that trapped cannot be freed. Trying unregisters its finalizer, which would otherwise throw later.
      this.#instance.trap ??= { reason: messageOf(cause), cause };
    }
  }
}

class Instance {
  readonly exports: Exports;
  /** After a trap the heap may be in any state, so no operation goes on in it. */
  trap: { reason: string; cause: unknown } | undefined;
  #panic: string | undefined;

  constructor(exports: Exports) {
    this.exports = exports;
    exports.onPanic((message) => {
      this.#panic = message;
    });
  }

  call<T>(work: () => T): T {
    if (this.trap) throw failure(`lithify failed in another operation: ${this.trap.reason}`, this.trap.cause);
    try {
      return work();
    } catch (cause) {
      this.trap = { reason: this.#panic ?? messageOf(cause), cause };
      throw failure(`lithify failed: ${this.trap.reason}`, cause);
    }
  }
}

function failure(message: string, cause: unknown): LithifyError {
  const hint = "The table is whole, at its old snapshot or the new one. Please report this.";
  return new LithifyError("internal", message, { cause, hint });
}

export async function compile(source: WebAssembly.Module | BufferSource | URL): Promise<WebAssembly.Module> {
  if (source instanceof WebAssembly.Module) return source;
  if (!(source instanceof URL)) return WebAssembly.compile(source);
  const response = await fetch(source);
  if (!response.ok) throw new Error(`${source.pathname} answered ${response.status}`);
  const canStream = response.headers.get("content-type") === "application/wasm";
  return canStream ? WebAssembly.compileStreaming(response) : WebAssembly.compile(await response.arrayBuffer());
}
