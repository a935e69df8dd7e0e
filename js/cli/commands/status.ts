import { status as statusOf } from "../../warehouse.js";
import type { TableStatus } from "../../warehouse-types.js";
import { BEST_FIRST, dueClauses } from "../../warehouse-wording.js";
import { count, plural, size } from "../../wording.js";
import { type Command, JSON_FLAG } from "../command.js";
import { print, printJson } from "../output.js";
import { namingWhere, remarks, TABLES_FLAGS, tablesOf } from "../tables.js";
import { columns } from "../text.js";

const ALERTS = ["needs-maintenance", "unsupported", "damaged"] as const;
const HEADER = ["table", "health", "files", "small", "size", "runs", "snapshots"];

export const status: Command = {
  name: "status",
  summary: "Show each table's health, and what is due",
  operands: ["[WHERE]"],
  flags: {
    ...TABLES_FLAGS,
    "fail-on": { value: "HEALTH", help: `exit with 1 if a table is this or worse: ${ALERTS.join(", ")}` },
    json: JSON_FLAG,
  },
  async run(invocation) {
    const alert = invocation.choice("fail-on", ALERTS);
    const result = await statusOf(...(await tablesOf(invocation, "status"))).catch((error: unknown) => {
      throw namingWhere(invocation, error);
    });
    const alerting = alert === undefined ? [] : BEST_FIRST.slice(BEST_FIRST.indexOf(alert));
    if (result.tables.some(({ health }) => alerting.includes(health))) process.exitCode = 1;
    await (invocation.has("json") ? printJson(result) : print(describe(result.tables)));
  },
};

function describe(tables: TableStatus[]): string[] {
  if (tables.length === 0) return ["There are no tables."];
  const [header = "", ...rows] = columns([HEADER, ...tables.map(cellsOf)], "llrrrrr");
  const tally = BEST_FIRST.flatMap((health) => {
    const found = tables.filter((table) => table.health === health).length;
    return found > 0 ? [`${count(found)} ${health}`] : [];
  });
  return [
    header,
    ...tables.flatMap((table, index) => [rows[index] ?? "", ...dueLines(table), ...remarks(table)]),
    "",
    `${plural(tables.length, "table")}: ${tally.join(", ")}.`,
  ];
}

function cellsOf({ name, health, figures }: TableStatus): string[] {
  if (figures === null) return [name, health];
  const { files, smallFiles, bytes, maxSortedRuns, snapshots } = figures;
  return [name, health, count(files), count(smallFiles), size(bytes), count(maxSortedRuns), count(snapshots)];
}

function dueLines({ branches }: TableStatus): string[] {
  return branches.flatMap((branch) => {
    const { name, figures } = branch;
    const freed = figures.reclaimableBytes > 0 ? [`free ${size(figures.reclaimableBytes)}`] : [];
    const work = [...dueClauses(branch), ...freed].join("; ");
    return work === "" ? [] : [`    Due${name === "main" ? "" : ` on the branch ${name}`}: ${work}.`];
  });
}
