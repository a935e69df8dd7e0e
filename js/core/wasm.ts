// Loads a build of the core on first use, and replaces an instance that has trapped.

import { LithifyError, messageOf } from "../errors.js";
import type { Response, Step } from "./protocol.js";

/** What `scripts/lib/bindings.js` writes for each build and runtime. */
export interface Build {
  source(): Promise<WebAssembly.Module | BufferSource | URL>;
  instantiate(module: WebAssembly.Module): Exports;
}

interface Exports {
  begin(operation: string, args: object, seed: Uint8Array): RawJob;
  onPanic(report: (message: string) => void): void;
}

/** `src/wasm/job.rs` */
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

  async begin(operation: string, args: object): Promise<Job> {
    let instance: Instance;
    try {
      this.#module ??= this.#build.source().then(compile);
      instance = this.#soundInstance(await this.#module);
    } catch (cause) {
      this.#module = undefined;
      throw new LithifyError("internal", `cannot load lithify's WebAssembly: ${messageOf(cause)}`, { cause });
    }
    return new Job(instance, operation, args);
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

/** A running operation. Once any operation in its instance has trapped, every method but `free` throws. */
export class Job {
  readonly #instance: Instance;
  readonly #raw: RawJob;

  constructor(instance: Instance, operation: string, args: object) {
    const seed = crypto.getRandomValues(new Uint8Array(16));
    this.#instance = instance;
    this.#raw = instance.call(() => instance.exports.begin(operation, args, seed));
  }

  step<Result, Item>(answers: [id: number, response: Response][]): Step<Result, Item> {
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
      // A job that trapped is still borrowed. The attempt has at least kept a finalizer from throwing the same later.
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

async function compile(source: WebAssembly.Module | BufferSource | URL): Promise<WebAssembly.Module> {
  if (source instanceof WebAssembly.Module) return source;
  if (!(source instanceof URL)) return WebAssembly.compile(source);
  const response = await fetch(source);
  if (!response.ok) throw new Error(`${source.pathname} answered ${response.status}`);
  const canStream = response.headers.get("content-type") === "application/wasm";
  return canStream ? WebAssembly.compileStreaming(response) : WebAssembly.compile(await response.arrayBuffer());
}
