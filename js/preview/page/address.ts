// The page's address, which names the table, its branch and version, the strategy, and what is known of the writers.

import type { Setting } from "../questions.js";
import type { Version } from "./reading.js";
import type { Source } from "./source.js";

/** What is shown of a table. Left out, each is the table's default. */
export interface View extends Version, Setting {
  strategy?: string | undefined;
}

export function viewIn(query: URLSearchParams): View {
  const text = (name: string): string | undefined => query.get(name) ?? undefined;
  const number = (name: string): number | undefined =>
    /^\d{1,15}$/.test(query.get(name) ?? "") ? Number(query.get(name)) : undefined;
  return {
    branch: text("branch"),
    snapshot: number("snapshot"),
    tag: text("tag"),
    strategy: text("strategy"),
    timeZone: text("timeZone"),
    jdk: number("jdk"),
  };
}

/** A folder of the user's has no address, so the page's own stands for it. */
export function addressOf(source?: Source, view: View = {}): string {
  const named = source?.query ? Object.entries({ ...source.query, ...view }) : [];
  const url = new URL(location.pathname, location.origin);
  for (const [name, value] of named) if (value !== undefined) url.searchParams.set(name, String(value));
  return url.href;
}
