// The timeline as a table, the newest commit first.

import { useState } from "preact/hooks";
import type { Changes, FileSums } from "../../plan.js";
import { ShowMore, usePaging } from "./paging.js";
import type { Stop } from "./stops.js";
import { count, moment, plural, size, sums } from "./wording.js";

const PAGE = 15;

interface Props {
  stops: Stop[];
  chosen: Stop | undefined;
  onShow(stop: Stop): void;
}

export function changesInWords(changes: Changes | null | undefined): string[] {
  if (!changes) return ["its changes cannot be read"];
  const { added, removed, moved } = changes;
  const clauses = [
    added.files > 0 && `added ${sums(added)}`,
    removed.files > 0 && `removed ${sums(removed)}`,
    moved.files > 0 && `moved ${plural(moved.files, "file")}`,
  ].filter((clause) => clause !== false);
  return clauses.length > 0 ? clauses : ["changed no data file"];
}

export function Commits({ stops, chosen, onShow }: Props) {
  const [isOpen, setOpen] = useState(false);
  const paging = usePaging<HTMLTableSectionElement>(PAGE, "th button");
  return (
    <details class="commits" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{stops.length === 1 ? "The commit" : `All ${count(stops.length)} commits`}</summary>
      {isOpen && (
        <>
          <table class="listing">
            <thead>
              <tr>
                <th>Snapshot</th>
                <th>Commit</th>
                <th class="figure">Added</th>
                <th class="figure">Removed</th>
                <th class="figure">Live files</th>
                <th class="figure">Deleted records</th>
              </tr>
            </thead>
            <tbody ref={paging.list}>
              {stops
                .slice(-paging.shown)
                .reverse()
                .map((stop) => (
                  <Row key={stop} stop={stop} isChosen={stop === chosen} onShow={onShow} />
                ))}
            </tbody>
          </table>
          <ShowMore paging={paging} of={stops.length} />
        </>
      )}
    </details>
  );
}

function Row({ stop, isChosen, onShow }: { stop: Stop; isChosen: boolean } & Pick<Props, "onShow">) {
  const { snapshot, tags, commitKind = "", commitTimeMillis = 0, changes, contents } = stop;
  const cell = (figures: FileSums | null | undefined): string | false =>
    figures ? figures.files > 0 && `${plural(figures.files, "file")}, ${size(figures.bytes)}` : "unknown";
  return (
    <tr aria-current={isChosen}>
      <th scope="row">
        <button type="button" class="link" aria-label={`Show snapshot ${snapshot}`} onClick={() => onShow(stop)}>
          {snapshot}
        </button>
        {tags.map((tag) => (
          <bdi key={tag} class="kind tag">
            {tag}
          </bdi>
        ))}
      </th>
      <td class="muted">
        {commitKind.toLowerCase()} · {moment(commitTimeMillis)}
      </td>
      <td class="figure" data-label="Added">
        {cell(changes?.added)}
      </td>
      <td class="figure" data-label="Removed">
        {cell(changes?.removed)}
      </td>
      <td class="figure" data-label="Live">
        {cell(contents)}
      </td>
      <td class="figure" data-label="Deleted records">
        {contents && contents.deletedRecords > 0 && count(contents.deletedRecords)}
      </td>
    </tr>
  );
}
