import type { Validation } from "../../validate-types.js";
import { count, plural } from "../../wording.js";
import { type Command, JSON_FLAG, MEMORY_FLAG } from "../command.js";
import { describeFindings } from "../findings.js";
import { print, printJson } from "../output.js";
import { withProgress } from "../progress.js";
import { nameOf, openDamaged, VERSION_FLAGS, versionOf } from "../versions.js";

export const validate: Command = {
  name: "validate",
  summary: "Check the table for damage; exit with 1 if there is any",
  operands: ["TABLE"],
  flags: {
    deep: { help: "also read the data files of the newest snapshot" },
    ...VERSION_FLAGS,
    memory: MEMORY_FLAG,
    json: JSON_FLAG,
  },
  async run(invocation) {
    const options = { ...versionOf(invocation), deep: invocation.has("deep"), memoryBytes: invocation.size("memory") };
    const table = await openDamaged(invocation);
    const units = { validate: invocation.has("deep") ? "records" : "snapshots" };
    const report = await withProgress((hooks) => table.validate({ ...options, ...hooks }), "Stopping.", units);
    if (!report.ok) process.exitCode = 1;
    await (invocation.has("json") ? printJson(report) : print(describe(nameOf(invocation), report)));
  },
};

function describe(name: string, report: Validation): string[] {
  const { findings, advice, checked, newestWholeSnapshot: whole } = report;
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const counts = [plural(errors, "error"), plural(findings.length - errors, "warning")];
  const scope = [
    checked.snapshots + checked.tags === 0 ? "no snapshot" : "",
    checked.snapshots > 0 ? plural(checked.snapshots, "snapshot") : "",
    checked.tags > 0 ? plural(checked.tags, "tag") : "",
  ].filter(Boolean);
  const branches = checked.branches > 1 ? ` in ${count(checked.branches)} branches` : "";
  const data = report.deep
    ? `, and read ${plural(checked.records, "record")} in ${plural(checked.dataFiles, "data file")}.`
    : ". --deep reads the data too.";

  const verdict = whole === null ? "No snapshot is whole." : `The newest whole snapshot is ${whole}.`;
  return [
    ...describeFindings(findings),
    ...advice.flatMap(({ code, file, message, remedy }) => [
      `advice ${code}`,
      `  ${file}: ${message}`,
      `  ${remedy}`,
      "",
    ]),
    `${name} is ${report.ok ? "sound" : "damaged"}${findings.length > 0 ? `: ${counts.join(", ")}` : ""}.`,
    ...(report.ok ? [] : [verdict]),
    `Checked the metadata of ${scope.join(" and ")}${branches}${data}`,
    ...report.notes,
  ];
}
