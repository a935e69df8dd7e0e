/** `site.json`, which tells the page what lies beside it. */
export interface SiteIndex {
  /** The files under `demo/`. */
  demo: string[];
  /** Under `lithify preview TABLE`, the table whose files are at `table/` and whose folders are listed at `list/`. */
  served?: { name: string; canList: boolean } | undefined;
}
