import type { CompactionPlan, PlanOptions } from "../../types.js";
import { type Command, type Invocation, JSON_FLAG } from "../command.js";
import { open } from "../location.js";
import { print, printJson } from "../output.js";
import { describePlan } from "../reports.js";

export const plan: Command = {
  name: "plan",
  summary: "Show what a compaction would do, and why",
  operands: ["TABLE"],
  flags: {
    strategy: {
      value: "NAME",
      help: "full (the default with a primary key), tiered, or binpack (the default without)",
    },
    json: JSON_FLAG,
  },
  unimplemented: ["partition", "max-bytes", "branch"],
  async run(invocation) {
    const { table } = await open(invocation.table);
    await printPlan(invocation, await table.plan(planOptions(invocation)));
  },
};

export function planOptions(invocation: Invocation): PlanOptions {
  return { strategy: invocation.text("strategy") as PlanOptions["strategy"] };
}

export function printPlan(invocation: Invocation, made: CompactionPlan): Promise<void> {
  return invocation.has("json") ? printJson(made) : print(describePlan(invocation.table, made));
}
