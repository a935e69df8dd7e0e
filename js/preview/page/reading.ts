// Reads one version of a table, and a plan for it.

import { LithifyError } from "../../errors.js";
import type { EstimatedPlan, FileList, TableInfo } from "../../plan.js";
import { failureOf, type Outcome } from "../questions.js";
import type { Choice } from "./planner.js";
import type { RemoteInspector } from "./remote.js";

/** With neither, it is the newest snapshot. */
export interface Version {
  snapshot?: number | undefined;
  tag?: string | undefined;
}

export interface Snapshot {
  info: TableInfo;
  files: FileList;
}

export async function readSnapshot(table: RemoteInspector, version: Version = {}): Promise<Outcome<Snapshot>> {
  const info = await table.ask("info", version);
  if (info.failure) return info;
  const files = await ofSnapshot(info.value.snapshot, version, (asked) => table.ask("files", asked));
  return files.failure ? files : { value: { info: info.value, files: files.value } };
}

export async function planFor(
  table: RemoteInspector,
  { mistake, ...options }: Choice,
  version: Version,
  shown: Outcome<Snapshot>,
): Promise<Outcome<EstimatedPlan>> {
  if (shown.failure) return shown;
  if (mistake !== undefined) return { failure: failureOf(new LithifyError("invalid-input", mistake)) };
  return ofSnapshot(shown.value.info.snapshot, version, (asked) => table.ask("plan", { ...options, ...asked }));
}

/** A catalog's table does not hold still, so an answer about a newer snapshot than the page shows is asked for again. */
async function ofSnapshot<T extends { snapshot: number | null }>(
  snapshot: number | null,
  version: Version,
  ask: (version: Version) => Promise<Outcome<T>>,
): Promise<Outcome<T>> {
  const outcome = await ask(version);
  if (outcome.failure || outcome.value.snapshot === snapshot) return outcome;
  if (snapshot === null) return { failure: { message: "the table has had its first commit", hint: "Reload it." } };
  return ask({ snapshot });
}
