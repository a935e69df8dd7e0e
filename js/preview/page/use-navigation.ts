// The moves between a warehouse, its tables and their branches, which the browser's Back and Forward follow.

import { useEffect } from "preact/hooks";
import type { Setting } from "../questions.js";
import { addressOf, type View } from "./address.js";
import { sourceWithin } from "./opening.js";
import type { Opener } from "./use-opener.js";

/** An entry of the browser's history. Without a path it is what was opened first. */
interface Place {
  path?: string | undefined;
  branch?: string | undefined;
}

export interface Navigation {
  toTable(path: string): void;
  toWarehouse(): void;
  toBranch(branch: string): void;
  /** Reads again what is shown or could not be opened, under another setting if one is given. */
  reload(setting?: Setting): void;
  close(): void;
}

export function useNavigation({ table, parent, warehouse, failed, open, show }: Opener, writers: Setting): Navigation {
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
    toTable: (path) => go({ path }),
    toWarehouse: () => go({}),
    toBranch: (branch) =>
      go({ path: parent && table?.inspector.source.name, branch: branch === "main" ? undefined : branch }),
    reload(setting = writers) {
      const source = parent ?? failed?.source;
      if (table)
        void open(() => table.inspector.source, { ...setting, branch: table.inspector.setting.branch }, { parent });
      else if (source) void open(() => source, setting);
    },
    close() {
      show({});
      history.replaceState(null, "", addressOf());
    },
  };
}
