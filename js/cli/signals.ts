// Decides what a signal does. Listeners are swapped without a gap in which one could kill the process.

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

type Reaction = (signal: NodeJS.Signals) => void;

let reaction: Reaction | undefined;

/** Replaces the earlier reaction. */
export function onSignal(react: Reaction): void {
  if (!reaction) for (const signal of SIGNALS) process.on(signal, () => reaction?.(signal));
  reaction = react;
}

/** Ends the process as the signal would have without a listener. */
export function die(signal: NodeJS.Signals): void {
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
}
