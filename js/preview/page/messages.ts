// What the page and its two Web Workers say to each other.

import { LithifyError, messageOf } from "../../errors.js";
import type { CompactionPlan, CompactionResult, Progress } from "../../plan.js";
import type { Source } from "./source.js";

/** An error as plain data, since a message keeps none of an error's own fields. */
export interface Failure {
  message: string;
  code?: string;
  hint?: string | undefined;
  tables?: readonly string[];
}

export type Question = "info" | "files" | "plan" | "validate";
export type ToInspector = { source: Source } | { id: number; question: Question; options: object };
export type FromInspector = { id: number } & ({ value: unknown } | { failure: Failure });

export type ToCompactor = { source: Source; plan: CompactionPlan; verify: boolean; exclusive: boolean } | "cancel";
export type FromCompactor = { progress: Progress } | { result: CompactionResult } | { failure: Failure };

export const NO_WORKER: Failure = {
  message: "the page's Web Worker did not start, or stopped",
  hint: "Reload the page.",
};

export function failureOf(thrown: unknown): Failure {
  if (!(thrown instanceof LithifyError)) return { message: messageOf(thrown) };
  const { message, code, hint, tables } = thrown;
  return { message, code, hint, tables };
}
