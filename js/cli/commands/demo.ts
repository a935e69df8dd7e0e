import { existsSync } from "node:fs";
import { cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { LithifyError, messageOf } from "../../errors.js";
import { fsStore } from "../../stores/fs.js";
import { openTable } from "../../table.js";
import { type Command, type Invocation, JSON_FLAG, usageError } from "../command.js";
import { print, printJson } from "../output.js";
import { withProgress } from "../progress.js";
import { describePlan, describeResult } from "../reports.js";

/** From the bundle in dist/cli. */
const BUNDLED_TABLE = new URL("../../demo/orders", import.meta.url);

export const demo: Command = {
  name: "demo",
  summary: "Compact a copy of a bundled table that Java wrote, and show before and after",
  operands: [],
  flags: {
    keep: { value: "FOLDER", help: "make the copy in this new folder and leave it there" },
    json: JSON_FLAG,
  },
  async run(invocation) {
    const kept = invocation.text("keep");
    if (kept !== undefined && existsSync(kept)) throw usageError(`${kept} exists already`, "Name a new folder.");
    const folder = kept ?? (await mkdtemp(join(tmpdir(), "lithify-demo-")).catch(cannotCopy));
    try {
      await cp(BUNDLED_TABLE, folder, { recursive: true }).catch(cannotCopy);
      await show(invocation, folder, kept ?? "orders");
    } finally {
      if (kept === undefined) await rm(folder, { recursive: true, force: true });
    }
  },
};

async function show(invocation: Invocation, folder: string, name: string): Promise<void> {
  const table = await openTable(fsStore(folder));
  const plan = await table.plan();
  const started = Date.now();
  const result = await withProgress((hooks) => table.compact({ plan, verify: true, ...hooks }));
  if (invocation.has("json")) return printJson(result);
  await print([
    `Java Paimon wrote this table of orders in ${plan.snapshot} commits, and nothing has compacted it.`,
    "",
    ...describePlan(name, plan),
    "",
    ...describeResult(name, result, (Date.now() - started) / 1000),
    "",
    "Now try your own: lithify compact WAREHOUSE/DATABASE.db/TABLE --verify",
  ]);
}

function cannotCopy(cause: unknown): never {
  throw new LithifyError("storage", `cannot copy the demo table: ${messageOf(cause)}`, { cause });
}
