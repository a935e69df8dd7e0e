import type { InfoOptions } from "./types.js";

/** By default, the metadata of every snapshot, tag and branch is checked; `snapshot` or `tag` narrows that to one. */
export interface ValidateOptions extends InfoOptions {
  /** Also reads the data files of the newest snapshot, or of the one that is asked for. Not in `lithify/plan`. */
  deep?: boolean | undefined;
  /** The memory budget for reading data files. The default is 1 GiB, of which only what is needed gets used. */
  memoryBytes?: number | undefined;
}

export interface Validation {
  /** Whether no finding is an error. */
  ok: boolean;
  /** Whether data files were read. */
  deep: boolean;
  /** The newest snapshot, or the one that was asked for; `null` before the first commit. */
  snapshot: number | null;
  /** The newest snapshot in which nothing is damaged, if there is one. */
  newestWholeSnapshot: number | null;
  /** How much was looked at. `dataFiles` and `records` count what was read. */
  checked: { snapshots: number; tags: number; branches: number; dataFiles: number; records: number };
  /** Errors first. */
  findings: Finding[];
  /** What is sound but slow. */
  advice: Advice[];
  /** What was left out. */
  notes: string[];
}

export interface Finding {
  /** A stable name, such as `file-missing`. Later releases may add more. */
  code: string;
  /** With an error, some reader or writer fails or gets wrong rows. */
  severity: "error" | "warning";
  /** Relative to the table. */
  file: string;
  message: string;
  remedy: string;
  /** The path of the newest snapshot or tag that it affects; `null` if it concerns no particular one. */
  usedBy: string | null;
}

export interface Advice {
  /** A stable name, such as `sorted-runs`. Later releases may add more. */
  code: string;
  /** The folder of the bucket that is worst off. */
  file: string;
  message: string;
  remedy: string;
}
