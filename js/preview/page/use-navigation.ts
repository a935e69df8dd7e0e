// The moves between a warehouse, its tables and their branches, which the browser's Back and Forward follow.

import { useEffect } from "preact/hooks";
import type { Setting } from "../questions.js";
import type { View } from "./address.js";
import { sourceWithin } from "./opening.js";
import type { Opener } from "./use-opener.js";

/** An entry of the browser's history. Without a path it is what was opened first. */
interface Place {
  path?: string | undefined;
  branch?: string | undefined;
}

export interface Navigation {
  /** Something else is about to be shown, which would end a job that began now. */
  isUnderWay: boolean;
  toTable(path: string): void;
  toWarehouse(): void;
  toBranch(branch: string): void;
  /** Reads again what is shown or could not be opened, under another setting if one is given. */
  reload(setting?: Setting): void;
}

export function useNavigation(opener: Opener, writers: Setting): Navigation {
  const { table, parent, warehouse, failed, opening, open, show } = opener;
  const visit = ({ path, branch }: Place): void => {
    const view: View = { ...writers, branch };
    if (!parent) return void (table && open(() => table.inspector.source, view));
    if (path !== undefined) return void open(() => sourceWithin(parent, path), view, { parent, warehouse });
    if (warehouse) show({ parent, warehouse });
    else void open(() => parent, writers);
  };
  useEffect(() => {
    const follow = ({ state }: PopStateEvent): void => {
      // Leaving would end the job that a dialog may be following.
      if (!document.querySelector("dialog")) visit(state ?? {});
    };
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  });
  const go = (place: Place): void => {
    history.pushState(place, "");
    visit(place);
  };
  return {
    isUnderWay: opening !== undefined,
    toTable: (path) => go({ path }),
    toWarehouse: () => go({}),
    toBranch: (branch) =>
      go({ path: parent && table?.inspector.source.name, branch: branch === "main" ? undefined : branch }),
    reload(setting = writers) {
      const source = parent ?? failed?.source;
      const branch = table?.inspector.setting.branch;
      if (table) void open(() => table.inspector.source, { ...setting, branch }, { parent });
      else if (source) void open(() => source, setting);
    },
  };
}
