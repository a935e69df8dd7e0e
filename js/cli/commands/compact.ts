import type { Note } from "../../types.js";
import { type Command, JSON_FLAG } from "../command.js";
import { ENCODING_FLAG, readPlan } from "../documents.js";
import { recordCommit } from "../outcome.js";
import { print, printJson, warn } from "../output.js";
import { JOBS_FLAG, PLAN_FLAGS, planOptions, threadsOf } from "../plan-flags.js";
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
      threads: threadsOf(invocation),
    };
    const { table } = await openBranch(invocation);
    if (invocation.has("dry-run")) return printPlan(invocation, await table.compactDryRun(options));
    const started = Date.now();
    let announced = 0;
    const onNotes = (notes: Note[]): void => {
      announced = notes.length;
      if (announced > 0 && !invocation.has("json")) warn(noteLines({ notes: notes.map((note) => note.message) }));
    };
    const result = await withProgress((hooks) => table.compact({ ...options, ...hooks, onNotes }));
    recordCommit(result);
    if (invocation.has("json")) return printJson(result);
    // A result's notes begin with its plan's.
    const notes = result.notes.slice(announced);
    await print(describeResult(nameOf(invocation), { ...result, notes }, (Date.now() - started) / 1000));
  },
};
