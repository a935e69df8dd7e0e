import type { ExpireResult } from "../../maintenance-types.js";
import { plural, size } from "../../wording.js";
import { type Command, JSON_FLAG } from "../command.js";
import { recordOutcome } from "../outcome.js";
import { print, printJson } from "../output.js";
import { withProgress } from "../progress.js";
import { BRANCH_FLAG, nameOf, openBranch } from "../versions.js";

export const expire: Command = {
  name: "expire",
  summary: "Drop old snapshots, and the files that only they need",
  operands: ["TABLE"],
  flags: {
    retain: { value: "N", help: "keep the newest N snapshots (default: by the table's retention options)" },
    "older-than": { value: "TIME", help: "keep every snapshot that was the newest within this time, such as 7d" },
    "dry-run": { help: "list what would be removed, and change nothing" },
    branch: BRANCH_FLAG,
    json: JSON_FLAG,
  },
  async run(invocation) {
    const dryRun = invocation.has("dry-run");
    const options = {
      retain: invocation.integer("retain"),
      olderThanMillis: invocation.duration("older-than"),
      dryRun,
    };
    const { table } = await openBranch(invocation);
    const stopping = "Stopping. The table stays valid; run expire again to finish.";
    const result = await withProgress((hooks) => table.expire({ ...options, ...hooks }), stopping);
    if (!options.dryRun) recordOutcome("the snapshots are expired");
    if (invocation.has("json")) return printJson(result);
    const changelogs = result.changelogs > 0 ? ` and ${plural(result.changelogs, "changelog")}` : "";
    const expired = `${plural(result.snapshots, "snapshot")}${changelogs} of ${nameOf(invocation)}`;
    const freed = `${size(result.bytes)} in ${plural(result.files, "file")}`;
    const summary =
      result.files === 0
        ? `Nothing to expire in ${nameOf(invocation)}.`
        : `${dryRun ? "Would expire" : "Expired"} ${expired}, freeing ${freed}.`;
    const isByDefault = options.retain === undefined && options.olderThanMillis === undefined;
    const advice =
      isByDefault && result.files === 0 ? ["--retain or --older-than override the table's retention."] : [];
    await print([...(dryRun ? result.paths : []), summary, ...tagLines(result), ...result.notes, ...advice]);
  },
};

function tagLines({ dryRun, tagsCreated, tagsExpired }: ExpireResult): string[] {
  const line = (verb: string, names: string[]): string[] =>
    names.length === 0 ? [] : [`${verb} ${plural(names.length, "tag")}: ${names.join(", ")}.`];
  return [
    ...line(dryRun ? "Would make" : "Made", tagsCreated),
    ...line(dryRun ? "Would expire" : "Expired", tagsExpired),
  ];
}
