import { useEffect, useRef, useState } from "preact/hooks";

/**
 * The result of `work`, which must not reject, and whether a newer one is on its way. One call runs at a time, and
 * calls overtaken while they wait are skipped, so a dragged slider builds no queue.
 */
export function useLatest<T>(work: () => Promise<T>): [result: T | undefined, isStale: boolean] {
  const [done, setDone] = useState<{ work: unknown; result: T }>();
  const queue = useRef(Promise.resolve());
  useEffect(() => {
    let isWanted = true;
    queue.current = queue.current.then(async () => {
      if (isWanted) setDone({ work, result: await work() });
    });
    return () => {
      isWanted = false;
    };
  }, [work]);
  return [done?.result, done?.work !== work];
}
