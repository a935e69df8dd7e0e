import type { Navigation } from "./use-navigation.js";
import type { Opener } from "./use-opener.js";
import { count, plural } from "./wording.js";

interface Props {
  opener: Opener;
  navigation: Navigation;
  onClose(): void;
  onSettings(): void;
}

export function TopBar({ opener, navigation, onClose, onSettings }: Props) {
  const { table, parent, opening } = opener;
  const { done = 0, total = 0 } = opening?.progress ?? {};
  return (
    <header class="top">
      <span class="brand">
        <img src="icon.svg" alt="" width="22" height="22" />
        <span>
          lithify <span class="muted">preview</span>
        </span>
      </span>
      <span class="muted" role="status">
        {opening && (total > 0 ? `Reading ${count(done)} of ${plural(total, "table")}…` : "Reading…")}
      </span>
      <nav aria-label="Page">
        {opening && (
          <button type="button" onClick={() => opener.show(opener)}>
            Stop
          </button>
        )}
        {(table ?? parent) && (
          <>
            <button type="button" onClick={() => navigation.reload()}>
              Reload
            </button>
            <button type="button" onClick={onClose}>
              Open another
            </button>
          </>
        )}
        <button type="button" onClick={onSettings}>
          Settings
        </button>
      </nav>
    </header>
  );
}
