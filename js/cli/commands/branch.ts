import { commandFor } from "../named.js";
import { columns } from "../text.js";

export const branch = commandFor({
  name: "branch",
  summary: "List, create or delete branches",
  flags: {},
  createFlags: {
    snapshot: { value: "N", help: "begin at this snapshot instead of the newest" },
    tag: { value: "NAME", help: "begin at this tag" },
    empty: { help: "begin with the table's schemas and no rows" },
  },
  async list(table) {
    const branches = await table.branches();
    const rows = branches.map((one) => [one.name, String(one.snapshot ?? "-"), String(one.sharedSnapshot ?? "-")]);
    const header = ["Branch", "Snapshot", "Shared with main"];
    return {
      json: { branches },
      lines: rows.length === 0 ? ["There is only main."] : columns([header, ...rows], "lrr"),
    };
  },
  async create(table, name, invocation, options) {
    const asked = {
      snapshot: invocation.integer("snapshot"),
      tag: invocation.text("tag"),
      empty: invocation.has("empty"),
    };
    const made = await table.createBranch(name, { ...options, ...asked });
    const beginning = made.tag
      ? `at snapshot ${made.tag.snapshot}, which the tag ${made.tag.name} keeps`
      : "without rows";
    return { json: made, lines: [`${made.dryRun ? "Would make" : "Made"} the branch ${name} ${beginning}.`] };
  },
  delete: (table, name, options) => table.deleteBranch(name, options),
});
