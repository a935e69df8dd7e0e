import { diffQuery } from "../../core/queries.js";
import type { Version } from "../../types.js";
import { type Command, MEMORY_FLAG } from "../command.js";
import { FORMAT_FLAGS, printRows } from "../print-rows.js";
import { BRANCH_FLAG } from "../versions.js";

export const diff: Command = {
  name: "diff",
  summary: "Print the rows that differ between two snapshots or tags; tag:7 is a tag named by digits",
  operands: ["TABLE", "FROM", "TO"],
  flags: { ...FORMAT_FLAGS, branch: BRANCH_FLAG, memory: MEMORY_FLAG },
  run(invocation) {
    const [, from = "", to = ""] = invocation.operands;
    return printRows(invocation, diffQuery(versionIn(from), versionIn(to), { memoryBytes: invocation.size("memory") }));
  },
};

function versionIn(word: string): Version {
  return /^\d+$/.test(word) ? Number(word) : word.replace(/^tag:/, "");
}
