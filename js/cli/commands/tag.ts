import type { TagInfo } from "../../named-types.js";
import { commandFor } from "../named.js";
import { columns, utcTime } from "../text.js";
import { BRANCH_FLAG } from "../versions.js";

export const tag = commandFor({
  name: "tag",
  summary: "List, create or delete tags, which keep a snapshot from expiring",
  flags: { branch: BRANCH_FLAG },
  createFlags: {
    snapshot: { value: "N", help: "tag this snapshot instead of the newest" },
    retain: { value: "TIME", help: "let the tag expire after this long, such as 30d" },
  },
  async list(table) {
    const tags = await table.tags();
    const rows = tags.map((one) => [
      one.name,
      String(one.snapshot),
      utcTime(one.commitTimeMillis),
      endOf(one) ?? "never",
    ]);
    const header = ["Tag", "Snapshot", "Committed", "Expires"];
    return { json: { tags }, lines: tags.length === 0 ? ["There are no tags."] : columns([header, ...rows], "lr") };
  },
  async create(table, name, invocation, options) {
    const asked = { snapshot: invocation.integer("snapshot"), retainMillis: invocation.duration("retain") };
    const made = await table.createTag(name, { ...options, ...asked });
    const verb = !made.isNew ? "Kept" : made.dryRun ? "Would make" : "Made";
    const end = endOf(made);
    return {
      json: made,
      lines: [`${verb} the tag ${name} at snapshot ${made.snapshot}${end ? `, until ${end}` : ""}.`],
    };
  },
  delete: (table, name, options) => table.deleteTag(name, options),
});

function endOf({ expiresLocalMillis }: TagInfo): string | undefined {
  return expiresLocalMillis === null ? undefined : utcTime(expiresLocalMillis).replace("UTC", "writers' time");
}
