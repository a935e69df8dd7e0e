// The flags that choose a branch, and a snapshot or tag of it.

import { run } from "../core/driver.js";
import type { OpenedStore } from "../core/stepping.js";
import { LithifyError } from "../errors.js";
import { openStore } from "../inspect.js";
import { type Table, tableIn } from "../table.js";
import type { InfoOptions } from "../types.js";
import { placeOf } from "./catalog.js";
import type { Flag, Invocation } from "./command.js";
import { open, shown } from "./location.js";

export const BRANCH_FLAG: Flag = { value: "NAME", help: "work on this branch instead of main" };
export const VERSION_FLAGS: Record<string, Flag> = {
  snapshot: { value: "N", help: "this snapshot instead of the newest" },
  tag: { value: "NAME", help: "this tag instead of the newest snapshot" },
  branch: BRANCH_FLAG,
};

export function versionOf(invocation: Invocation): InfoOptions {
  return { snapshot: invocation.integer("snapshot"), tag: invocation.text("tag") };
}

export function settingIn(invocation: Invocation): OpenedStore["setting"] {
  return { branch: invocation.text("branch"), timeZone: invocation.text("time-zone"), jdk: invocation.integer("jdk") };
}

export async function openBranch(invocation: Invocation): Promise<{ table: Table; opened: OpenedStore }> {
  const opened = await openStore(run, await placeOf(invocation), settingIn(invocation)).catch(async (error) => {
    // `open` fails too, with an error that says what lies there instead of a table.
    if (error?.code === "not-a-table" && !invocation.has("catalog")) await open(invocation.table);
    throw error;
  });
  return { table: tableIn(opened), opened };
}

/** For the commands to which a damaged schema is a finding like any other. */
export async function openDamaged(invocation: Invocation): Promise<Table> {
  try {
    return (await openBranch(invocation)).table;
  } catch (error) {
    if (!(error instanceof LithifyError && error.code === "corrupt")) throw error;
    return tableIn({ store: await placeOf(invocation), setting: settingIn(invocation) });
  }
}

/** For reports. */
export function nameOf(invocation: Invocation): string {
  const branch = invocation.text("branch");
  return shown(invocation.table) + (branch === undefined ? "" : ` (branch ${branch})`);
}
