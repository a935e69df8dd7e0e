import { rowsQuery } from "../../core/queries.js";
import { type Command, MEMORY_FLAG, WHERE_FLAG } from "../command.js";
import { FORMAT_FLAGS, printRows } from "../print-rows.js";
import { VERSION_FLAGS, versionOf } from "../versions.js";

export const read: Command = {
  name: "read",
  summary: "Print the merged rows",
  operands: ["TABLE"],
  flags: {
    columns: { value: "A,B", repeats: true, help: "only these columns, in this order" },
    where: WHERE_FLAG,
    limit: { value: "N", help: "at most this many rows" },
    ...FORMAT_FLAGS,
    ...VERSION_FLAGS,
    memory: MEMORY_FLAG,
  },
  run(invocation) {
    const options = {
      ...versionOf(invocation),
      columns: invocation.has("columns") ? invocation.names("columns") : undefined,
      where: invocation.text("where"),
      limit: invocation.integer("limit"),
      memoryBytes: invocation.size("memory"),
    };
    return printRows(invocation, rowsQuery(options));
  },
};
