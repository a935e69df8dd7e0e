import { plural } from "../../wording.js";
import { type Command, MEMORY_FLAG, usageError } from "../command.js";
import { describeEdit, EDIT_FLAGS, edit } from "../edits.js";
import { PARTITION_FLAG, partitionsOf } from "../partitions.js";
import { nameOf, openBranch } from "../versions.js";

export const rescale: Command = {
  name: "rescale",
  summary: "Rewrite partitions into another number of buckets",
  operands: ["TABLE"],
  flags: {
    buckets: { value: "N", help: "the number of buckets" },
    partition: PARTITION_FLAG,
    memory: MEMORY_FLAG,
    ...EDIT_FLAGS,
  },
  async run(invocation) {
    const buckets = invocation.integer("buckets");
    if (buckets === undefined) throw usageError("rescale needs --buckets");
    const asked = { buckets, partitions: partitionsOf(invocation), memoryBytes: invocation.size("memory") };
    const { table } = await openBranch(invocation);
    await edit(
      invocation,
      (options) => table.rescale({ ...asked, ...options }),
      (result) => {
        const what = `${plural(result.tasks.length, "partition")} of ${nameOf(invocation)} to ${plural(buckets, "bucket")}`;
        return describeEdit(result, ["rescale", "Rescaled"], what);
      },
    );
  },
};
