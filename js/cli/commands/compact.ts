import { run } from "../../core/driver.js";
import { compactCall } from "../../core/planning.js";
import { type Command, JSON_FLAG } from "../command.js";
import { ENCODING_FLAG, readPlan } from "../documents.js";
import { inJobs, JOBS_FLAG, jobsAsked } from "../jobs.js";
import { recordCommit } from "../outcome.js";
import { print, printJson, warn } from "../output.js";
import { PLAN_FLAGS, planOptions } from "../plan-flags.js";
import { withProgress } from "../progress.js";
import { describeResult, noteLines } from "../reports.js";
import { BRANCH_FLAG, nameOf, openBranch } from "../versions.js";
import { printPlan } from "./plan.js";

export const compact: Command = {
  name: "compact",
  summary: "Merge the files into fewer, and commit them as one snapshot",
  operands: ["TABLE"],
  flags: {
    ...PLAN_FLAGS,
    plan: { value: "FILE", help: "run the plan that `lithify plan --json` printed" },
    encoding: ENCODING_FLAG,
    "dry-run": { help: "show the plan and change nothing; fail where the compaction would" },
    verify: { help: "read old and new files back, and commit only if their rows agree" },
    jobs: JOBS_FLAG,
    branch: BRANCH_FLAG,
    json: JSON_FLAG,
  },
  async run(invocation) {
    const planFile = invocation.text("plan");
    const options = {
      ...planOptions(invocation),
      plan: planFile === undefined ? undefined : await readPlan(planFile, invocation.text("encoding")),
      verify: invocation.has("verify"),
    };
    const { store } = await openBranch(invocation);
    if (invocation.has("dry-run")) {
      jobsAsked(invocation);
      const [args, hooks] = compactCall(options);
      return printPlan(invocation, await run(store, "compact", { ...args, dryRun: true }, hooks));
    }
    const started = performance.now();
    const told: string[] = [];
    const tell = (notes: string[]): void => {
      told.push(...notes);
      if (notes.length > 0) warn(noteLines({ notes }));
    };
    const result = await withProgress((hooks) =>
      inJobs("compact", invocation, store, { ...options, ...hooks }, invocation.has("json") ? undefined : tell),
    );
    recordCommit(result);
    if (invocation.has("json")) return printJson(result);
    const notes = result.notes.filter((note) => !told.includes(note));
    await print(describeResult(nameOf(invocation), { ...result, notes }, (performance.now() - started) / 1000));
  },
};
