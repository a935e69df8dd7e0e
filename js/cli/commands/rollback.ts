import { type Command, usageError } from "../command.js";
import { describeEdit, EDIT_FLAGS, edit } from "../edits.js";
import { nameOf, openBranch, versionOf } from "../versions.js";

export const rollback: Command = {
  name: "rollback",
  summary: "Commit a new snapshot with the rows of an earlier one",
  operands: ["TABLE"],
  flags: {
    snapshot: { value: "N", help: "go back to this snapshot" },
    tag: { value: "NAME", help: "go back to this tag" },
    time: { value: "TIME", help: "go back to what was the newest then, such as 2026-03-04T05:06:07Z" },
    ...EDIT_FLAGS,
  },
  async run(invocation) {
    const [flag, another] = ["snapshot", "tag", "time"].filter((name) => invocation.has(name));
    if (!flag || another)
      throw usageError("rollback takes one of --snapshot, --tag and --time", "See lithify history.");
    const target = { ...versionOf(invocation), time: invocation.text("time") };
    const { table } = await openBranch(invocation);
    await edit(
      invocation,
      (options) => table.rollback({ ...target, ...options }),
      (result) =>
        describeEdit(result, ["roll back", "Rolled back"], `${nameOf(invocation)} to ${flag} ${invocation.text(flag)}`),
    );
  },
};
