// Once a command has changed the table, it exits with 0. A script that saw a failure would write the same rows again.

import { warn } from "./output.js";
import { onSignal } from "./signals.js";

/** After a signal, a reader that has stalled gets this long to take the summary. */
const SUMMARY_MILLIS = 1000;

let recorded: string | undefined;

/**
 * From here on a signal does not end the process, since only the commit itself can tell whether it took effect.
 * `abort` asks it to give up, which it does only before it has made its snapshot.
 */
export function holdSignals(abort?: () => void): void {
  onSignal(() => {
    warn(["A commit is under way. Stopping as soon as its outcome is known."]);
    abort?.();
  });
}

/** Call it as soon as the change is made. `outcome` is a clause that says what was done. */
export function recordOutcome(outcome: string): void {
  recorded = outcome;
  onSignal(() => setTimeout(() => process.exit(0), SUMMARY_MILLIS));
}

export function recordCommit({ committed, snapshot }: { committed: boolean; snapshot: number | null }): void {
  recordOutcome(committed ? `snapshot ${snapshot} is committed` : "there was nothing to commit");
}

export function recordedOutcome(): string | undefined {
  return recorded;
}
