// Puts the options of `plan`, `compact` and `execute` into the core's terms. `src/wasm/planning.rs` is the other side.

import { LithifyError } from "../errors.js";
import { documentJson } from "../limit.js";
import type { CompactOptions, FileList, Planner, PlanOptions } from "../plan-types.js";
import { checkOptions } from "../rules.js";
import { COMPACT, EXECUTION, SELECTION } from "./options.js";
import type { Hooks } from "./stepping.js";

export function planCall(options: PlanOptions): [args: object, hooks: Hooks] {
  const { strategy, snapshot, tag, maxBytes, maxTasks, maxRequests, signal, onProgress, timeZone, jdk } = options;
  const asText = (values: object): object =>
    Object.fromEntries(
      Object.entries(values).map(([column, value]) => [column, value === null ? null : String(value)]),
    );
  const execution = checkOptions(options.execution ?? {}, EXECUTION);
  const limits = { partitions: options.partitions?.map(asText), maxBytes, maxTasks, maxRequests, execution };
  const args = { at: { snapshot, tag }, options: limits };
  const hooks = { signal, onProgress, timeZone, jdk };
  if (typeof strategy === "function") return [args, { ...hooks, pull: (list) => picks(strategy, list) }];
  const named = typeof strategy === "string" ? { name: strategy } : (strategy ?? {});
  return [{ ...args, strategy: JSON.stringify(named, unrounded) }, hooks];
}

export function compactCall(options: CompactOptions): [args: object, hooks: Hooks] {
  const { plan, verify = false, memoryBytes } = checkOptions(options, COMPACT);
  const planning = (["strategy", "partitions", "maxBytes", "maxTasks"] as const).find(
    (name) => options[name] !== undefined,
  );
  if (plan && planning) {
    throw new LithifyError(
      "invalid-input",
      `give a plan or ${planning === "strategy" ? "a " : ""}${planning}, not both`,
    );
  }
  const execution = { ...options.execution, ...(memoryBytes === undefined ? {} : { memoryBytes }) };
  const [args, hooks] = planCall({ ...options, execution });
  return [{ plan: plan && documentJson(plan), planning: args, verify }, hooks];
}

async function picks(planner: Planner, list: unknown): Promise<object[]> {
  const selections = await planner(list as FileList);
  if (typeof selections?.[Symbol.iterator] !== "function") {
    throw new LithifyError("invalid-input", "a planner must return an array of { files, reason }");
  }
  return Array.from(selections, (selection) => {
    const { files, reason = "chosen by the planner", outputLevel } = checkOptions(selection, SELECTION);
    if (!files) throw new LithifyError("invalid-input", "each of a planner's selections must have files");
    return { paths: files.map((file) => file.path), reason, outputLevel };
  });
}

/** JSON would turn NaN into null, which means the default. */
function unrounded(_key: string, value: unknown): unknown {
  return typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value)) ? String(value) : value;
}
