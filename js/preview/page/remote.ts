// The page's side of the inspector.

import type { Progress } from "../../plan.js";
import type { Answerer, Outcome, Setting } from "../questions.js";
import { type FromInspector, NO_WORKER, type ToInspector } from "./messages.js";
import type { Source } from "./source.js";

type Answer<Name extends keyof Answerer> = Awaited<ReturnType<Answerer[Name]>>;

interface Waiting {
  settle(outcome: Outcome<never>): void;
  onProgress: ((progress: Progress) => void) | undefined;
}

export class RemoteInspector {
  readonly #worker = new Worker("inspector.js", { type: "module" });
  readonly #waiting = new Map<number, Waiting>();
  #asked = 0;
  #isGone = false;

  constructor(
    readonly source: Source,
    readonly setting: Setting,
  ) {
    this.#worker.onmessage = ({ data }: MessageEvent<FromInspector>) => {
      const waiting = this.#waiting.get(data.id);
      if ("progress" in data) return waiting?.onProgress?.(data.progress);
      waiting?.settle(data as Outcome<never>);
      this.#waiting.delete(data.id);
    };
    this.#worker.onerror = () => this.close();
    this.#worker.postMessage({ source } satisfies ToInspector);
  }

  ask<Name extends keyof Answerer>(
    name: Name,
    { onProgress, ...options }: NonNullable<Parameters<Answerer[Name]>[0]> = {},
  ): Promise<Outcome<Answer<Name>>> {
    if (this.#isGone) return Promise.resolve({ failure: NO_WORKER });
    const id = this.#asked++;
    this.#worker.postMessage({ id, question: { name, options, setting: this.setting } } satisfies ToInspector);
    return new Promise((settle) => this.#waiting.set(id, { settle, onProgress }));
  }

  close(): void {
    this.#isGone = true;
    this.#worker.terminate();
    for (const { settle } of this.#waiting.values()) settle({ failure: NO_WORKER });
    this.#waiting.clear();
  }
}
