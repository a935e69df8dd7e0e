// The page: opens a table, and shows it or the way to one.

import { render } from "preact";
import { useEffect, useLayoutEffect } from "preact/hooks";
import type { SiteIndex } from "../site-index.js";
import { addressOf, viewIn } from "./address.js";
import { Guarded } from "./guarded.js";
import { failureOf } from "./messages.js";
import { demoSource, droppedSource, servedSource, sourceWithin, urlSource } from "./opening.js";
import { Problem } from "./problem.js";
import { TableView } from "./table-view.js";
import { useOpener } from "./use-opener.js";
import { Welcome } from "./welcome.js";

const MOST_TABLES = 100;

function Page({ site: { demo, served } }: { site: SiteIndex }) {
  const { opened, failed, isOpening, open, cancel, close } = useOpener();
  const current = opened?.table.source;

  useLayoutEffect(() => {
    const asked = new URLSearchParams(location.search);
    const [url, view] = [asked.get("table"), viewIn(asked)];
    if (url) void open(() => urlSource(url, true), view);
    else if (asked.has("demo")) void open(() => demoSource(demo), view);
    else if (served) void open(() => servedSource(served), view);
    acceptDrops((item) => open(() => droppedSource(item)));
  }, []);
  useEffect(() => {
    document.title = current ? `${current.name} · lithify` : "lithify preview";
  }, [current]);

  const reload = (): void => void (current && open(() => current));
  const openAnother = (): void => {
    close();
    history.replaceState(null, "", addressOf());
  };
  const source = failed?.source;
  const problem = failed && (
    <Problem
      title={
        source && source === current
          ? "Cannot reload. This is the table as it was"
          : `Cannot open ${source?.name ?? "that"}`
      }
      failure={failed.failure}
      isUrgent
    >
      <div class="tables">
        {source &&
          failed.failure.tables?.slice(0, MOST_TABLES).map((path) => (
            <button key={path} type="button" onClick={() => open(() => sourceWithin(source, path))}>
              {path}
            </button>
          ))}
      </div>
    </Problem>
  );
  return (
    <>
      <header class="top">
        <span class="brand">
          <img src="icon.svg" alt="" width="22" height="22" />
          lithify <span class="muted">preview</span>
        </span>
        <span class="muted" role="status">
          {isOpening && "Reading the table…"}
        </span>
        {isOpening && (
          <button type="button" onClick={cancel}>
            Stop
          </button>
        )}
        {opened && (
          <nav aria-label="Table">
            <button type="button" onClick={reload}>
              Reload
            </button>
            <button type="button" onClick={openAnother}>
              Open another
            </button>
          </nav>
        )}
      </header>
      {opened ? (
        <Guarded key={current} what="this table">
          <TableView opened={opened} onReload={reload}>
            {problem}
          </TableView>
        </Guarded>
      ) : (
        <Welcome onOpen={open} onDemo={() => open(() => demoSource(demo))} isHidden={isOpening && served !== undefined}>
          {problem}
        </Welcome>
      )}
    </>
  );
}

function acceptDrops(onDrop: (item: DataTransferItem | undefined) => void): void {
  const follow = (event: DragEvent): void => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    // A dialog may be following a compaction.
    if (document.querySelector("dialog")) return;
    document.body.classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") onDrop([...event.dataTransfer.items].find(({ kind }) => kind === "file"));
  };
  for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, follow);
}

try {
  render(<Page site={await (await fetch("site.json")).json()} />, document.body);
} catch (thrown) {
  render(<Problem title="The page's files are incomplete" failure={failureOf(thrown)} />, document.body);
}
