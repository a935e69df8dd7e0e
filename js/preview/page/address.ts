// The page's address, which names the table, the snapshot and the strategy.

import type { Source } from "./source.js";

/** What is shown of a table. Left out, each is the table's default. */
export interface View {
  snapshot?: number | undefined;
  strategy?: string | undefined;
}

export function viewIn(query: URLSearchParams): View {
  const snapshot = /^\d{1,15}$/.exec(query.get("snapshot") ?? "")?.[0];
  return {
    snapshot: snapshot === undefined ? undefined : Number(snapshot),
    strategy: query.get("strategy") ?? undefined,
  };
}

/** A folder of the user's has no address, so the page's own stands for it. */
export function addressOf(source?: Source, view: View = {}): string {
  const named = source?.query ? Object.entries({ ...source.query, ...view }) : [];
  const url = new URL(location.pathname, location.origin);
  for (const [name, value] of named) if (value !== undefined) url.searchParams.set(name, String(value));
  return url.href;
}
