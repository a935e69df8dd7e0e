import type { Repaired, RepairStep } from "../../edit-types.js";
import { plural } from "../../wording.js";
import { type Command, MEMORY_FLAG } from "../command.js";
import { EDIT_FLAGS } from "../edits.js";
import { describeFindings } from "../findings.js";
import { print, printJson } from "../output.js";
import { withProgress } from "../progress.js";
import { nameOf, openDamaged } from "../versions.js";

export const repair: Command = {
  name: "repair",
  summary: "Mend what validate finds; exit with 1 if damage is left",
  operands: ["TABLE"],
  flags: {
    "allow-loss": { help: "also take the steps that give up rows or history" },
    deep: { help: "also read the data files of the newest snapshot" },
    memory: MEMORY_FLAG,
    ...EDIT_FLAGS,
  },
  async run(invocation) {
    const options = {
      allowLoss: invocation.has("allow-loss"),
      deep: invocation.has("deep"),
      memoryBytes: invocation.size("memory"),
      dryRun: invocation.has("dry-run"),
    };
    const table = await openDamaged(invocation);
    const result = await withProgress(
      (hooks) => table.repair({ ...options, ...hooks }),
      "Stopping. Run again to finish.",
    );
    if (!result.ok) process.exitCode = 1;
    await (invocation.has("json") ? printJson(result) : print(describe(nameOf(invocation), result)));
  },
};

function describe(name: string, { dryRun, ok, done, withheld, remaining }: Repaired): string[] {
  return [
    ...describeFindings(remaining),
    ...done.map((step) => `${dryRun ? "To do" : "Done"}: ${describeStep(step)}`),
    ...withheld.map((step) => `Needs --allow-loss: ${describeStep(step)}`),
    `${name} ${dryRun && done.length > 0 ? "would be" : "is"} ${ok ? "sound" : "still damaged"}.`,
  ];
}

function describeStep({ description, recordsAtStake }: RepairStep): string {
  if (recordsAtStake === 0) return description;
  return `${description} At stake: ${recordsAtStake === null ? "an unknown number of records" : plural(recordsAtStake, "record")}.`;
}
