// The tables of a warehouse, each with its figures and what `maintain` would do.

import { useState } from "preact/hooks";
import type { BranchStatus, Health, TableStatus } from "../../plan.js";
import { dueClauses } from "../../warehouse-wording.js";
import { ShowMore, usePaging } from "./paging.js";
import { count, sentence, sentences, size } from "./wording.js";

const PAGE = 50;

export const HEALTH_NAMES: Record<Health, string> = {
  healthy: "Healthy",
  "needs-maintenance": "Due for maintenance",
  unsupported: "Unsupported",
  damaged: "Damaged",
};

interface Props {
  tables: TableStatus[];
  onOpen(table: TableStatus, button: HTMLElement): void;
}

/** What `maintain` can be relied on to do. It may fail on a damaged table. */
export function promisedOn({ health, branches }: TableStatus): BranchStatus[] {
  return health === "damaged" ? [] : branches.filter(({ due }) => due.length > 0);
}

export function onAllBranches(table: TableStatus, figure: "bytesToRewrite" | "reclaimableBytes"): number {
  return promisedOn(table).reduce((sum, { figures }) => sum + figures[figure], 0);
}

export function TableList({ tables, onOpen }: Props) {
  const [filter, setFilter] = useState("");
  const paging = usePaging<HTMLTableSectionElement>(PAGE, "th button");
  const chosen = tables.filter(({ name }) => name.toLowerCase().includes(filter.trim().toLowerCase()));
  return (
    <section class="table-list" aria-labelledby="tables-title">
      <div class="toolbar">
        <h2 id="tables-title">Tables, by need</h2>
        <input
          type="search"
          aria-label="Filter tables"
          placeholder="Filter"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      </div>
      {chosen.length === 0 ? (
        <p class="card empty">{tables.length === 0 ? "There are no tables." : "No table matches."}</p>
      ) : (
        <div class="card">
          <table class="listing">
            <thead>
              <tr>
                <th>Table</th>
                <th>Health</th>
                <th class="figure">Size</th>
                <th class="figure">Files</th>
                <th class="work">What maintain would do</th>
                <th class="figure">Frees</th>
              </tr>
            </thead>
            <tbody ref={paging.list}>
              {chosen.slice(0, paging.shown).map((table) => (
                <Row key={table.folder ?? table.name} table={table} onOpen={onOpen} />
              ))}
            </tbody>
          </table>
        </div>
      )}
      <ShowMore paging={paging} of={chosen.length} />
    </section>
  );
}

function Row({ table, onOpen }: { table: TableStatus } & Pick<Props, "onOpen">) {
  const { name, health, figures, error, notes } = table;
  const freed = onAllBranches(table, "reclaimableBytes");
  const work = promisedOn(table).map((branch) => {
    const clauses = dueClauses(branch).join(", ");
    return sentence(branch.name === "main" ? clauses : `on the branch ${branch.name}, ${clauses}`);
  });
  // The table's own page has the remedy for damage.
  const remarks = sentences([error?.message, error?.code === "corrupt" ? undefined : error?.hint, ...notes]);
  return (
    <tr>
      <th scope="row">
        <button type="button" class="link" onClick={(event) => onOpen(table, event.currentTarget)}>
          <bdi>{name}</bdi>
        </button>
      </th>
      <td>
        <span class={`kind ${health}`}>{HEALTH_NAMES[health]}</span>
      </td>
      <td class="figure">{figures && size(figures.bytes)}</td>
      <td class="figure" data-label="Files">
        {figures && count(figures.files)}
      </td>
      <td class="work">
        {work.length > 0 ? <p>{work.join(" ")}</p> : !error && <p class="muted">Nothing.</p>}
        {remarks && <p class="muted">{remarks}</p>}
      </td>
      <td class="figure" data-label="Frees">
        {freed > 0 && size(freed)}
      </td>
    </tr>
  );
}
