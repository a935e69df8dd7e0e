// Answers what the core asks while it plans. `crates/wasm/src/hooks.rs` is the other side.

import { LithifyError } from "../errors.js";
import type { FileList, Planner, PlanOptions } from "../plan-types.js";
import { atLeast, checkOptions, type Rules, TEXT } from "../rules.js";
import { partitionsAsText, plainOptions } from "./options.js";
import type { Question } from "./protocol.js";
import { type Extras, unlessAborted } from "./stepping.js";

const SELECTION: Rules = {
  files: [
    "an array of the list's files",
    (value) => Array.isArray(value) && value.every((file) => TEXT[1](file?.path)),
  ],
  reason: TEXT,
  outputLevel: atLeast(0),
};

/** Takes a planner function out of the options, to be called when the core asks for its selections. */
export function planningCall(given: PlanOptions): [options: object, extras: Extras<Question>] {
  const { strategy, partitions, ...rest } = plainOptions(given);
  const options = { ...rest, partitions: partitionsAsText(partitions) };
  if (typeof strategy !== "function") return [{ ...options, strategy }, {}];
  const answer = (question: Question): Promise<unknown> =>
    unlessAborted(selectionsJson(strategy, question.value as FileList), rest.signal);
  return [options, { hasPlanner: true, answer }];
}

async function selectionsJson(planner: Planner, list: FileList): Promise<string> {
  const chosen = await planner(list);
  if (typeof chosen?.[Symbol.iterator] !== "function") {
    throw new LithifyError("invalid-input", "a planner must return an array of { files, reason }");
  }
  const selections = Array.from(chosen, (selection) => {
    const { files, reason = "chosen by the planner", outputLevel } = checkOptions(selection, SELECTION);
    if (!files) throw new LithifyError("invalid-input", "each of a planner's selections must have files");
    return { paths: files.map((file) => file.path), reason, outputLevel };
  });
  return JSON.stringify({ selections });
}
