// The page's side of the inspector.

import type { Inspector } from "../../plan.js";
import { type Failure, type FromInspector, NO_WORKER, type Question, type ToInspector } from "./messages.js";
import type { Source } from "./source.js";

export type Outcome<T> = { value: T; failure?: undefined } | { value?: undefined; failure: Failure };
export type Answer<Q extends Question> = Awaited<ReturnType<Inspector[Q]>>;

export class RemoteTable {
  readonly #worker = new Worker("inspector.js", { type: "module" });
  readonly #waiting = new Map<number, (outcome: Outcome<never>) => void>();
  #asked = 0;
  #isGone = false;

  constructor(readonly source: Source) {
    this.#worker.onmessage = ({ data }: MessageEvent<FromInspector>) => {
      this.#waiting.get(data.id)?.(data as Outcome<never>);
      this.#waiting.delete(data.id);
    };
    this.#worker.onerror = () => this.close();
    this.#worker.postMessage({ source } satisfies ToInspector);
  }

  ask<Q extends Question>(question: Q, options: Parameters<Inspector[Q]>[0] = {}): Promise<Outcome<Answer<Q>>> {
    if (this.#isGone) return Promise.resolve({ failure: NO_WORKER });
    const id = this.#asked++;
    this.#worker.postMessage({ id, question, options } satisfies ToInspector);
    return new Promise((resolve) => this.#waiting.set(id, resolve));
  }

  close(): void {
    this.#isGone = true;
    this.#worker.terminate();
    for (const settle of this.#waiting.values()) settle({ failure: NO_WORKER });
    this.#waiting.clear();
  }
}
