// The page: opens a table, and shows it or the way to one.

import { render } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { SiteIndex } from "../site-index.js";
import { Guarded } from "./guarded.js";
import { type Failure, failureOf } from "./messages.js";
import { demoSource, droppedSource, servedSource, sourceWithin, urlSource } from "./opening.js";
import { Problem } from "./problem.js";
import { RemoteTable } from "./remote.js";
import type { Source } from "./source.js";
import { type OpenTable, readSnapshot, TableView } from "./table-view.js";
import { type Finder, Welcome } from "./welcome.js";

const MOST_TABLES = 100;

function Page({ site: { demo, served } }: { site: SiteIndex }) {
  const [opened, setOpened] = useState<OpenTable & { key: Source }>();
  const [failed, setFailed] = useState<{ failure: Failure; source?: Source }>();
  const [isOpening, setOpening] = useState(served !== undefined);
  const attempts = useRef(0);

  const finish = (table?: typeof opened, failure?: typeof failed): void => {
    attempts.current++;
    setOpened(table);
    setFailed(failure);
    setOpening(false);
  };
  const open = async (find: Finder): Promise<void> => {
    const attempt = ++attempts.current;
    setOpening(true);
    try {
      const source = await find();
      if (!source) return setOpening(false);
      const table = new RemoteTable(source);
      const newest = await readSnapshot(table);
      if (attempt !== attempts.current) return table.close();
      if (!newest.failure || newest.failure.code === "corrupt") return finish({ table, newest, key: source });
      table.close();
      finish(undefined, { failure: newest.failure, source });
    } catch (thrown) {
      if (attempt === attempts.current) finish(undefined, { failure: failureOf(thrown) });
    }
  };
  const openDemo = (): Promise<void> => open(() => demoSource(demo));

  useEffect(() => {
    const asked = new URLSearchParams(location.search);
    const url = asked.get("table");
    if (url) void open(() => urlSource(url));
    else if (asked.has("demo")) void openDemo();
    else if (served) void open(() => servedSource(served));
    acceptDrops((item) => open(() => droppedSource(item)));
  }, []);
  useEffect(() => {
    document.title = opened ? `${opened.key.name} · lithify` : "lithify preview";
    return () => opened?.table.close();
  }, [opened]);

  const reload = (): void => void (opened && open(() => opened.key));
  const { failure, source } = failed ?? {};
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
        {opened && (
          <nav aria-label="Table">
            <button type="button" onClick={reload}>
              Reload
            </button>
            <button type="button" onClick={() => finish()}>
              Open another
            </button>
          </nav>
        )}
      </header>
      {opened ? (
        <Guarded key={opened.key} what="this table">
          <TableView opened={opened} onReload={reload} />
        </Guarded>
      ) : (
        !(isOpening && served && attempts.current <= 1) && (
          <Welcome onOpen={open} onDemo={openDemo}>
            {failure && !isOpening && (
              <Problem title={`Cannot open ${source?.name ?? "that"}`} failure={failure}>
                <div class="tables">
                  {source &&
                    failure.tables?.slice(0, MOST_TABLES).map((path) => (
                      <button key={path} type="button" onClick={() => open(() => sourceWithin(source, path))}>
                        {path}
                      </button>
                    ))}
                </div>
              </Problem>
            )}
          </Welcome>
        )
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
