// A progress bar on a terminal's stderr, and Ctrl-C as a clean stop.

import type { OperationOptions, Progress } from "../types.js";
import { count } from "../wording.js";
import { holdSignals } from "./outcome.js";
import { warn } from "./output.js";
import { die, onSignal } from "./signals.js";

const LABELS: Record<Progress["phase"], string> = {
  read: "Reading",
  write: "Writing",
  rewrite: "Merging",
  verify: "Verifying",
  commit: "Committing",
  validate: "Checking",
  remove: "Removing",
  history: "Reading",
  status: "Looking",
};
/** What a phase counts, if not records. */
type Units = Partial<Record<Progress["phase"], string>>;
const UNITS: Units = { remove: "files", history: "snapshots", status: "tables" };
const BAR_CELLS = 24;
const REDRAW_MILLIS = 80;
const CLEAR_LINE = "\r\x1b[K";

export async function withProgress<T>(
  work: (options: OperationOptions) => Promise<T>,
  stopping = "Stopping, and removing the new files.",
  units: Units = {},
): Promise<T> {
  const draw = process.stderr.isTTY && process.env.TERM !== "dumb" ? drawLine : undefined;
  const controller = new AbortController();
  // Until a commit begins, a second signal ends the process at once.
  const stop = (): void => {
    onSignal(die);
    draw?.("");
    warn([stopping]);
    controller.abort();
  };
  let drawn = { at: 0, phase: "" };
  const onProgress = (progress: Progress): void => {
    if (progress.phase === "commit") holdSignals(() => controller.abort());
    if (progress.phase === drawn.phase && Date.now() - drawn.at < REDRAW_MILLIS) return;
    drawn = { at: Date.now(), phase: progress.phase };
    draw?.(bar(progress, { ...UNITS, ...units }));
  };
  onSignal(stop);
  try {
    return await work({ signal: controller.signal, onProgress });
  } finally {
    onSignal(die);
    draw?.("");
  }
}

function bar({ phase, done, total }: Progress, units: Units): string {
  if (phase === "write") return `${LABELS[phase]} ${count(done)} rows`;
  const share = total === 0 ? 1 : Math.min(1, done / total);
  const cells = "█".repeat(Math.round(share * BAR_CELLS)).padEnd(BAR_CELLS, "░");
  const figures =
    total === 0 ? "" : `${Math.floor(share * 100)}%  ${count(done)} of ${count(total)} ${units[phase] ?? "records"}`;
  return `${LABELS[phase].padEnd(10)} ${cells} ${figures}`;
}

function drawLine(line: string): void {
  process.stderr.write(CLEAR_LINE + line.slice(0, (process.stderr.columns || 80) - 1));
}
