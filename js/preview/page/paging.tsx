import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { count } from "./wording.js";

export interface Paging<List> {
  shown: number;
  showMore(): void;
  /** For the element that holds the items. */
  list: RefObject<List | null>;
}

/** Shows a long list a part at a time. The button may go, so the focus moves to the first new match of `selector`. */
export function usePaging<List extends Element>(first: number, selector: string): Paging<List> {
  const [shown, setShown] = useState(first);
  const list = useRef<List>(null);
  const more = 2 * first;
  useLayoutEffect(() => {
    if (shown > first) list.current?.querySelectorAll<HTMLElement>(selector)[shown - more]?.focus();
  }, [shown]);
  return { shown, showMore: () => setShown(shown + more), list };
}

export function ShowMore({
  paging: { shown, showMore },
  of: all,
}: {
  paging: Omit<Paging<never>, "list">;
  of: number;
}) {
  if (all <= shown) return null;
  return (
    <button type="button" class="more" onClick={showMore}>
      Show more ({count(all - shown)} left)
    </button>
  );
}
