import { run } from "../../core/driver.js";
import { LithifyError } from "../../errors.js";
import { type Command, JSON_FLAG, MEMORY_FLAG } from "../command.js";
import { readPlan } from "../documents.js";
import { open } from "../location.js";
import { print, printJson } from "../output.js";
import { withProgress } from "../progress.js";
import { describeResult } from "../reports.js";
import { plan as planCommand, planOptions, printPlan } from "./plan.js";

const { json: _, ...PLAN_FLAGS } = planCommand.flags;

export const compact: Command = {
  name: "compact",
  summary: "Merge the files into fewer, and commit them as one snapshot",
  operands: ["TABLE"],
  flags: {
    ...PLAN_FLAGS,
    plan: { value: "FILE", help: "run the plan that `lithify plan --json` printed" },
    "dry-run": { help: "show the plan and change nothing" },
    verify: { help: "read old and new files back, and commit only if their rows agree" },
    memory: MEMORY_FLAG,
    jobs: { value: "N", help: "how many threads to use; only 1 is implemented" },
    json: JSON_FLAG,
  },
  unimplemented: planCommand.unimplemented ?? [],
  async run(invocation) {
    if ((invocation.integer("jobs") ?? 1) !== 1) throw new LithifyError("unsupported", "only --jobs 1 is implemented");
    const planFile = invocation.text("plan");
    const options = {
      ...planOptions(invocation),
      plan: planFile === undefined ? undefined : await readPlan(planFile),
      verify: invocation.has("verify"),
      memoryBytes: invocation.size("memory"),
    };
    const { table, store } = await open(invocation.table);
    if (invocation.has("dry-run")) {
      if (options.plan) await run(store, "checkPlan", { plan: JSON.stringify(options.plan) }, {});
      return printPlan(invocation, options.plan ?? (await table.plan(planOptions(invocation))));
    }
    const started = performance.now();
    const result = await withProgress((hooks) => table.compact({ ...options, ...hooks }));
    const seconds = (performance.now() - started) / 1000;
    await (invocation.has("json") ? printJson(result) : print(describeResult(invocation.table, result, seconds)));
  },
};
