import { createInterface } from "node:readline/promises";
import type { Erased } from "../../edit-types.js";
import { LithifyError } from "../../errors.js";
import { plural } from "../../wording.js";
import { type Command, MEMORY_FLAG, WHERE_FLAG } from "../command.js";
import { EDIT_FLAGS, edit, requiredCondition } from "../edits.js";
import { warn } from "../output.js";
import { withProgress } from "../progress.js";
import { nameOf, openBranch } from "../versions.js";

export const erase: Command = {
  name: "erase",
  summary: "Delete the rows that match, remove every stored copy with its history, and prove that none is left",
  operands: ["TABLE"],
  flags: {
    where: WHERE_FLAG,
    "drop-tags": { help: "delete the tags that hold a copy" },
    "drop-branches": { help: "delete the other branches that hold one" },
    "drop-consumers": { help: "delete the consumers that have yet to read one" },
    "older-than": { value: "TIME", help: "remove an orphan that holds one from this age on (default 1d)" },
    yes: { help: "do not ask first" },
    memory: MEMORY_FLAG,
    ...EDIT_FLAGS,
  },
  async run(invocation) {
    const [where, name] = [requiredCondition(invocation), nameOf(invocation)];
    const asked = {
      dropTags: invocation.has("drop-tags"),
      dropBranches: invocation.has("drop-branches"),
      dropConsumers: invocation.has("drop-consumers"),
      olderThanMillis: invocation.duration("older-than"),
      memoryBytes: invocation.size("memory"),
    };
    const { table } = await openBranch(invocation);
    if (!invocation.has("dry-run")) {
      const foreseen = await withProgress(
        (hooks) => table.erase(where, { ...asked, ...hooks, dryRun: true }),
        "Stopping.",
      );
      if (holdsAny(foreseen)) warn(describe(name, foreseen));
      if (holdsAny(foreseen) && process.stdin.isTTY && !invocation.has("yes")) await confirm();
    }
    await edit(
      invocation,
      (options) => table.erase(where, { ...asked, ...options }),
      (result) => describe(name, result),
    );
  },
};

async function confirm(): Promise<void> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  process.stderr.write("This cannot be undone. Erase? [y/N] ");
  const { value: answer = "" } = await terminal[Symbol.asyncIterator]().next();
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new LithifyError("aborted", "nothing was erased");
}

function holdsAny({ rows, files, orphans }: Erased): boolean {
  return rows + files + orphans.length > 0;
}

function describe(name: string, result: Erased): string[] {
  const { dryRun, rows, snapshots, changelogs } = result;
  const proof = `Searched ${plural(result.filesScanned, "data file")} and every manifest: none holds a copy.`;
  if (!holdsAny(result)) return [`Nothing to erase in ${name}.`, proof];
  const listed = (kind: string, names: string[]): string[] => names.map((one) => `  the ${kind} ${one}`);
  return [
    `${dryRun ? "Would erase" : "Erased"} ${plural(rows, "row")} of ${name}, and with them:`,
    `  ${plural(snapshots, "snapshot")} of its history${changelogs > 0 ? `, and ${plural(changelogs, "changelog")}` : ""}`,
    ...listed("tag", result.tags),
    ...listed("branch", result.branches),
    ...listed("consumer", result.consumers),
    ...listed("orphan", result.orphans),
    ...(dryRun ? [] : [proof]),
  ];
}
