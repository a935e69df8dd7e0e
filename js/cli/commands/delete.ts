import { plural } from "../../wording.js";
import { type Command, MEMORY_FLAG, WHERE_FLAG } from "../command.js";
import { describeEdit, EDIT_FLAGS, edit, requiredCondition } from "../edits.js";
import { nameOf, openBranch } from "../versions.js";

export const deleteRows: Command = {
  name: "delete",
  summary: "Delete the rows that match; older snapshots keep them",
  operands: ["TABLE"],
  flags: { where: WHERE_FLAG, memory: MEMORY_FLAG, ...EDIT_FLAGS },
  async run(invocation) {
    const [where, memoryBytes] = [requiredCondition(invocation), invocation.size("memory")];
    const { table } = await openBranch(invocation);
    await edit(
      invocation,
      (options) => table.delete(where, { ...options, memoryBytes }),
      (result) => describeEdit(result, ["delete", "Deleted"], `${plural(result.rows, "row")} of ${nameOf(invocation)}`),
    );
  },
};
