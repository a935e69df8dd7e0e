import type { CompactionPlan } from "../../plan-types.js";
import { type Command, type Invocation, JSON_FLAG } from "../command.js";
import { print, printJson } from "../output.js";
import { PLAN_FLAGS, planOptions } from "../plan-flags.js";
import { describePlan } from "../reports.js";
import { nameOf, openBranch, VERSION_FLAGS, versionOf } from "../versions.js";

export const plan: Command = {
  name: "plan",
  summary: "Show what a compaction would do, why, and at what cost",
  operands: ["TABLE"],
  flags: { ...PLAN_FLAGS, ...VERSION_FLAGS, json: JSON_FLAG },
  async run(invocation) {
    const options = { ...planOptions(invocation), ...versionOf(invocation) };
    await printPlan(invocation, await (await openBranch(invocation)).table.plan(options));
  },
};

export function printPlan(invocation: Invocation, made: CompactionPlan): Promise<void> {
  return invocation.has("json") ? printJson(made) : print(describePlan(nameOf(invocation), made));
}
