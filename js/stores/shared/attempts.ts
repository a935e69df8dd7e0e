// Repeats requests that may do better next time, and bounds how many run at once.

export interface AttemptOptions {
  /** The most requests at once. The default is 32. */
  concurrency?: number | undefined;
  /** How often a request is repeated after a passing failure, with growing pauses. The default is 6. */
  retries?: number | undefined;
}

const FIRST_PAUSE_MILLIS = 200;
const LONGEST_PAUSE_MILLIS = 20_000;

/** A failure that may pass. The request may have taken effect all the same. */
export class PassingFailure extends Error {
  constructor(
    message: string,
    /** The pause that the server asked for. */
    readonly pauseMillis = 0,
  ) {
    super(message);
  }
}

/** Runs `work` until it ends in anything but a `PassingFailure`, telling it how many of those came before. */
export type Attempt = <T>(work: (failures: number) => Promise<T>) => Promise<T>;

export function attempts({ concurrency = 32, retries = 6 }: AttemptOptions): Attempt {
  const inTurn = turns(concurrency);
  // A request keeps its turn while it pauses, so a server that asks for less gets less.
  return (work) =>
    inTurn(async () => {
      for (let failures = 0; ; failures++) {
        try {
          return await work(failures);
        } catch (error) {
          if (!(error instanceof PassingFailure) || failures >= retries) throw error;
          const backOff = FIRST_PAUSE_MILLIS * 2 ** failures * (0.5 + Math.random() / 2);
          const pause = Math.min(Math.max(backOff, error.pauseMillis), LONGEST_PAUSE_MILLIS);
          await new Promise((resolve) => setTimeout(resolve, pause));
        }
      }
    });
}

function turns(most: number): <T>(work: () => Promise<T>) => Promise<T> {
  const waiting: (() => void)[] = [];
  let running = 0;
  return async (work) => {
    if (running < most) running++;
    else await new Promise<void>((resolve) => waiting.push(resolve));
    try {
      return await work();
    } finally {
      const next = waiting.shift();
      if (next) next();
      else running--;
    }
  };
}
