import type { Setting } from "./questions.js";

/** `site.json`, which tells the page what lies beside it. */
export interface SiteIndex {
  /** The files under `demo/`. */
  demo: string[];
  served?: ServedStore | ServedCatalog | undefined;
  /** What `lithify preview` was told of the writers. */
  setting?: Setting | undefined;
}

/** A table or warehouse whose files are at `table/`, and whose folders are listed at `list/`. `ask` answers too. */
interface ServedStore {
  name: string;
  canList: boolean;
}

/** A catalog about which `ask` answers questions. */
interface ServedCatalog {
  name: string;
  /** As `db.table`; `null` if a database or the whole catalog is served. */
  table: string | null;
}
