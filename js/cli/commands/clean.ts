import { plural, size } from "../../wording.js";
import { type Command, JSON_FLAG } from "../command.js";
import { recordOutcome } from "../outcome.js";
import { print, printJson } from "../output.js";
import { withProgress } from "../progress.js";
import { nameOf, openBranch } from "../versions.js";

export const clean: Command = {
  name: "clean",
  summary: "Remove old files that no snapshot, tag or branch refers to",
  operands: ["TABLE"],
  flags: {
    "older-than": { value: "TIME", help: "spare younger files, which a writer may yet commit (default 1d)" },
    "dry-run": { help: "list what would be removed, and change nothing" },
    json: JSON_FLAG,
  },
  async run(invocation) {
    const options = { olderThanMillis: invocation.duration("older-than"), dryRun: invocation.has("dry-run") };
    const { table } = await openBranch(invocation);
    const result = await withProgress((hooks) => table.clean({ ...options, ...hooks }), "Stopping.");
    if (!options.dryRun) recordOutcome("the table is cleaned");
    if (invocation.has("json")) return printJson(result);
    const name = nameOf(invocation);
    const removed = `${plural(result.files, "file")} from ${name}, freeing ${size(result.bytes)}`;
    const summary =
      result.files === 0 ? `Nothing to clean in ${name}.` : `${result.dryRun ? "Would remove" : "Removed"} ${removed}.`;
    await print([...(result.dryRun ? result.paths : []), summary, ...result.notes]);
  },
};
