import { messagesToJava } from "../../java-messages.js";
import type { CompactionPlan } from "../../plan-types.js";
import { plural } from "../../wording.js";
import { type Command, JSON_FLAG, MEMORY_FLAG, usageError } from "../command.js";
import { ENCODING_FLAG, readPlan } from "../documents.js";
import { printJson, write } from "../output.js";
import { JOBS_FLAG, threadsOf } from "../plan-flags.js";
import { withProgress } from "../progress.js";
import { BRANCH_FLAG, openBranch } from "../versions.js";

export const execute: Command = {
  name: "execute",
  summary: "Run a plan's tasks and print their messages; commit nothing",
  operands: ["TABLE", "PLAN"],
  flags: {
    task: { value: "N", help: "run only this task, counting from 0" },
    verify: { help: "read old and new files back, and fail unless their rows agree" },
    memory: MEMORY_FLAG,
    jobs: JOBS_FLAG,
    java: { value: "VERSION", help: "print Java's binary form: 12 for Java 2.0.0, 13, or 14 for pypaimon 2.1" },
    encoding: ENCODING_FLAG,
    branch: BRANCH_FLAG,
    json: { ...JSON_FLAG, help: "print JSON, which is the default" },
  },
  async run(invocation) {
    const plan = await readPlan(invocation.operands[1] ?? "", invocation.text("encoding"));
    const options = {
      plan: withTask(plan, invocation.integer("task")),
      verify: invocation.has("verify"),
      threads: threadsOf(invocation),
      execution: { memoryBytes: invocation.size("memory") },
    };
    const java = invocation.choice("java", ["12", "13", "14"]);
    if (java && invocation.has("json")) throw usageError("give --java or --json, not both");
    if (java && process.stdout.isTTY) throw usageError("Java's form is binary", "Send it to a file or a pipe.");
    const { table } = await openBranch(invocation);
    const messages = await withProgress((hooks) => table.execute({ ...options, ...hooks }));
    await (java ? write(await messagesToJava(messages, { version: Number(java) as 12 })) : printJson(messages));
  },
};

function withTask(plan: CompactionPlan, index: number | undefined): CompactionPlan {
  if (index === undefined || !Array.isArray(plan.tasks)) return plan;
  const task = plan.tasks[index];
  if (!task)
    throw usageError(`there is no task ${index}: the plan has ${plural(plan.tasks.length, "task")}, counted from 0`);
  return { ...plan, tasks: [task] };
}
