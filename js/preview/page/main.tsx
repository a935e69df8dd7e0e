// The page: opens a warehouse or a table, and shows it or the way to one.

import { render } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { failureOf } from "../questions.js";
import type { SiteIndex } from "../site-index.js";
import { addressOf, type View, viewIn } from "./address.js";
import { Guarded } from "./guarded.js";
import { demoSource, droppedSource, type Finder, servedSource, sourceWithin, urlSource } from "./opening.js";
import { Overview } from "./overview.js";
import { Problem } from "./problem.js";
import { MEMORY_CHOICES, type Settings, SettingsDialog } from "./settings.js";
import { TableView } from "./table-view.js";
import { TopBar } from "./top-bar.js";
import { useNavigation } from "./use-navigation.js";
import { type Opener, useOpener } from "./use-opener.js";
import { Welcome } from "./welcome.js";

function Page({ site }: { site: SiteIndex }) {
  const [asked] = useState(() => new URLSearchParams(location.search));
  const [settings, setSettings] = useState<Settings>(() => {
    const { timeZone = site.setting?.timeZone, jdk = site.setting?.jdk } = viewIn(asked);
    return { writers: { timeZone, jdk }, memoryBytes: MEMORY_CHOICES[0] };
  });
  const [isSetting, setSetting] = useState(false);
  const opener = useOpener();
  const navigation = useNavigation(opener, settings.writers);
  const { table, parent, warehouse, failed, opening } = opener;
  const current = table?.inspector.source ?? parent;
  // What was said of one table's writers need not hold for the next.
  const forgetWriters = (): void => setSettings({ ...settings, writers: {} });
  const open = (find: Finder): void => {
    if (current) forgetWriters();
    void opener.open(find, current ? {} : settings.writers);
  };
  const close = (): void => {
    forgetWriters();
    opener.show({});
    history.replaceState(null, "", addressOf());
  };

  useLayoutEffect(() => openAsked(opener, site, asked, { ...viewIn(asked), ...settings.writers }), []);
  useLayoutEffect(() => acceptDrops((item) => open(() => droppedSource(item))));
  useEffect(() => {
    document.title = current ? `${current.name} · lithify` : "lithify preview";
  }, [current]);

  const isReload = failed?.source !== undefined && failed.source === current;
  const problem = failed && (
    <Problem
      title={isReload ? "Cannot reload. This is how it was" : `Cannot open ${failed.source?.name ?? "that"}`}
      failure={failed.failure}
      isUrgent
    />
  );
  const shared = { navigation, memoryBytes: settings.memoryBytes };
  return (
    <>
      <TopBar opener={opener} navigation={navigation} onClose={close} onSettings={() => setSetting(true)} />
      {warehouse && (
        <Guarded key={parent} what="this warehouse">
          <Overview warehouse={warehouse} isHidden={table !== undefined} {...shared}>
            {!table && problem}
          </Overview>
        </Guarded>
      )}
      {table && (
        <Guarded key={current} what="this table">
          <TableView key={table.inspector.setting.branch} opened={table} parent={parent} {...shared}>
            {problem}
          </TableView>
        </Guarded>
      )}
      {!current && (
        <Welcome
          onOpen={open}
          onDemo={() => open(() => demoSource(site.demo))}
          isHidden={Boolean(opening && site.served)}
        >
          {problem}
        </Welcome>
      )}
      {isSetting && (
        <SettingsDialog
          settings={settings}
          onClose={(saved) => {
            setSetting(false);
            if (!saved) return;
            setSettings(saved);
            navigation.reload(saved.writers);
          }}
        />
      )}
    </>
  );
}

/** Opens what the page's address names, or else what its server serves. */
function openAsked({ open }: Opener, { demo, served }: SiteIndex, asked: URLSearchParams, view: View): void {
  const [url, path] = [asked.get("table"), asked.get("path")];
  const root = served && servedSource(served);
  history.replaceState({ path: path ?? undefined, branch: view.branch }, "");
  if (url) void open(() => urlSource(url, true), view);
  else if (asked.has("demo")) void open(() => demoSource(demo), view);
  else if (root && path) void open(() => sourceWithin(root, path), view, { parent: root });
  else if (root) void open(() => root, view);
}

/** Returns the means to stop. */
function acceptDrops(onDrop: (item: DataTransferItem | undefined) => void): () => void {
  const follow = (event: DragEvent): void => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    // A dialog may be following a job.
    if (document.querySelector("dialog")) return;
    document.body.classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") onDrop([...event.dataTransfer.items].find(({ kind }) => kind === "file"));
  };
  const stop = new AbortController();
  for (const type of ["dragover", "dragleave", "drop"] as const)
    addEventListener(type, follow, { signal: stop.signal });
  return () => stop.abort();
}

try {
  render(<Page site={await (await fetch("site.json")).json()} />, document.body);
} catch (thrown) {
  render(<Problem title="The page's files are incomplete" failure={failureOf(thrown)} />, document.body);
}
