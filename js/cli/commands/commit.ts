import { plural } from "../../wording.js";
import { type Command, JSON_FLAG } from "../command.js";
import { ENCODING_FLAG, readMessages } from "../documents.js";
import { recordCommit } from "../outcome.js";
import { print, printJson } from "../output.js";
import { withProgress } from "../progress.js";
import { noteLines } from "../reports.js";
import { BRANCH_FLAG, nameOf, openBranch } from "../versions.js";

export const commit: Command = {
  name: "commit",
  summary: "Commit files of messages, in JSON or Java's binary form; safe to repeat",
  operands: ["TABLE", "MESSAGES…"],
  flags: { encoding: ENCODING_FLAG, branch: BRANCH_FLAG, json: JSON_FLAG },
  async run(invocation) {
    const all = await readMessages(invocation.operands.slice(1), invocation.text("encoding"));
    const { table } = await openBranch(invocation);
    const result = await withProgress((hooks) => table.commit(all, hooks));
    recordCommit(result);
    if (invocation.has("json")) return printJson(result);
    const summary = result.committed
      ? `Committed ${plural(all.length, "message")} to ${nameOf(invocation)}: snapshot ${result.snapshot}.`
      : `Nothing to commit: ${all.length === 0 ? "there are no messages" : `snapshot ${result.snapshot} holds them already`}.`;
    await print([summary, ...noteLines(result)]);
  },
};
