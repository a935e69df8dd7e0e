import type { CompactionPlan } from "../../types.js";
import { type Command, JSON_FLAG, MEMORY_FLAG, usageError } from "../command.js";
import { readPlan } from "../documents.js";
import { open } from "../location.js";
import { printJson } from "../output.js";
import { withProgress } from "../progress.js";
import { plural } from "../text.js";

export const execute: Command = {
  name: "execute",
  summary: "Run a plan's tasks and print their messages; commit nothing",
  operands: ["TABLE", "PLAN"],
  flags: {
    task: { value: "N", help: "run only this task, counting from 0" },
    verify: { help: "read old and new files back, and fail unless their rows agree" },
    memory: MEMORY_FLAG,
    json: { ...JSON_FLAG, help: "changes nothing: the messages are always JSON" },
  },
  async run(invocation) {
    const options = {
      plan: withTask(await readPlan(invocation.operands[1] ?? ""), invocation.integer("task")),
      verify: invocation.has("verify"),
      memoryBytes: invocation.size("memory"),
    };
    const { table } = await open(invocation.table);
    await printJson(await withProgress((hooks) => table.execute({ ...options, ...hooks })));
  },
};

function withTask(plan: CompactionPlan, index: number | undefined): CompactionPlan {
  if (index === undefined || !Array.isArray(plan.tasks)) return plan;
  const task = plan.tasks[index];
  if (!task)
    throw usageError(`there is no task ${index}: the plan has ${plural(plan.tasks.length, "task")}, counted from 0`);
  return { ...plan, tasks: [task] };
}
