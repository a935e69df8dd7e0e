import type { Altered } from "../../edit-types.js";
import { type Command, type Invocation, usageError } from "../command.js";
import { EDIT_FLAGS, edit } from "../edits.js";
import { noteLines } from "../reports.js";
import { columns } from "../text.js";
import { nameOf, openBranch } from "../versions.js";

export const alter: Command = {
  name: "alter",
  summary: "Change columns and options, in the order of the flags below; a.b is a field inside a column",
  operands: ["TABLE"],
  flags: {
    drop: { value: "COLUMN", repeats: true, help: "drop a column" },
    rename: { value: "OLD=NEW", repeats: true, help: "rename one, also in the options that name it" },
    add: { value: "SQL", repeats: true, help: "add one, such as 'note STRING'" },
    retype: { value: "SQL", repeats: true, help: "change its type, such as 'n BIGINT'" },
    reset: { value: "KEY", repeats: true, help: "take an option away" },
    set: { value: "KEY=VALUE", repeats: true, help: "set an option" },
    ...EDIT_FLAGS,
  },
  async run(invocation) {
    const changes = {
      drop: invocation.all("drop"),
      rename: byName(invocation, "rename", "OLD=NEW"),
      add: invocation.all("add"),
      retype: invocation.all("retype"),
      reset: invocation.all("reset"),
      set: byName(invocation, "set", "KEY=VALUE"),
    };
    const { table } = await openBranch(invocation);
    await edit(
      invocation,
      (options) => table.alter({ ...changes, ...options }),
      (result) => describe(nameOf(invocation), result),
    );
  },
};

function byName(invocation: Invocation, flag: string, form: string): Record<string, string> {
  const values = new Map(invocation.pairs(flag, form).map(([name, value]) => [name.trim(), value]));
  if (values.size < invocation.all(flag).length) throw usageError(`--${flag} is given twice for one name`);
  return Object.fromEntries(values);
}

function describe(name: string, result: Altered): string[] {
  if (!result.changed) return ["Nothing to alter."];
  return [
    `${result.dryRun ? "Would alter" : "Altered"} ${name}: schema ${result.schemaId}`,
    ...columns(result.columns.map((column) => [column.name, column.type])),
    ...noteLines(result),
  ];
}
