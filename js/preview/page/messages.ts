// What the page and its two Web Workers say to each other.

import type { CompactionPlan, CompactionResult, MaintainResult, Progress } from "../../index.js";
import type { Failure, Question, Reply, Setting } from "../questions.js";
import type { Source } from "./source.js";

export type ToInspector = { source: Source } | { id: number; question: Question };
export type FromInspector = { id: number } & Reply;

/** Work that changes a folder. */
export type Job = { name: "compact"; plan: CompactionPlan; verify: boolean } | { name: "maintain" };

export interface JobResults {
  compact: CompactionResult;
  maintain: MaintainResult;
}

export interface Order {
  job: Job;
  source: Source;
  setting: Setting;
  memoryBytes: number;
  /** The user has said that nothing else writes to the folder. */
  exclusive: boolean;
}

export interface JobProgress {
  progress?: Progress | undefined;
  /** The tables that `maintain` is finished with. */
  tablesDone: number;
}

export type ToCompactor = Order | "cancel";
export type FromCompactor<Result = unknown> = JobProgress | { result: Result } | { failure: Failure };

export const NO_WORKER: Failure = {
  message: "the page's Web Worker did not start, or stopped",
  hint: "Reload the page.",
};

export const NO_SERVER: Failure = {
  message: "the server of this page does not answer",
  hint: "If it is lithify preview, start that again.",
};
