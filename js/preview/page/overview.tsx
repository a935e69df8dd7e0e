// A warehouse: its totals, and its tables by need.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Health, TableStatus } from "../../plan.js";
import { BEST_FIRST } from "../../warehouse-wording.js";
import { addressOf } from "./address.js";
import { JobButton } from "./job-button.js";
import { Link } from "./link.js";
import { Maintenance } from "./maintenance.js";
import { HEALTH_NAMES, onAllBranches, promisedOn, TableList } from "./table-list.js";
import { Tile } from "./tile.js";
import type { Navigation } from "./use-navigation.js";
import type { OpenWarehouse } from "./use-opener.js";
import { count, plural, short, size } from "./wording.js";

interface Props {
  warehouse: OpenWarehouse;
  /** It keeps its filter while one of its tables is shown. */
  isHidden: boolean;
  navigation: Navigation;
  memoryBytes: number;
  /** Why the last attempt to open or reload failed. */
  children: ComponentChildren;
}

export function Overview({
  warehouse: { source, setting, tables },
  isHidden,
  navigation,
  memoryBytes,
  children,
}: Props) {
  const [isMaintaining, setMaintaining] = useState(false);
  const sorted = useMemo(() => tables.toSorted(byNeed), [tables]);
  const opener = useRef<HTMLElement | undefined>(undefined);
  useLayoutEffect(() => {
    if (!isHidden) opener.current?.focus();
  }, [isHidden]);
  const total = (of: (table: TableStatus) => number | undefined): number =>
    tables.reduce((sum, table) => sum + (of(table) ?? 0), 0);
  const due = tables.filter((table) => promisedOn(table).length > 0).length;
  return (
    <main class="overview" hidden={isHidden}>
      {children}
      <div class="heading">
        <div>
          <h1>
            <bdi>{source.name}</bdi>
          </h1>
          <p class="muted">
            {tally(tables)}
            {!isHidden && <Link address={addressOf(source, setting)} leadsHere={source.query !== undefined} />}
          </p>
        </div>
        <div class="actions">
          <JobButton
            source={source}
            label="Maintain…"
            isPossible={tables.length > 0 && !navigation.isUnderWay}
            onStart={() => setMaintaining(true)}
          />
        </div>
      </div>
      <dl class="totals">
        <Tile name="Tables with work due" now={`${count(due)} of ${count(tables.length)}`} />
        <Tile name="Live size" now={size(total(({ figures }) => figures?.bytes))} />
        <Tile name="Live files" now={short(total(({ figures }) => figures?.files))} />
        <Tile name="To compact" now={size(total((table) => onAllBranches(table, "bytesToRewrite")))} />
        <Tile name="To free, at least" now={size(total((table) => onAllBranches(table, "reclaimableBytes")))} />
      </dl>
      <TableList
        tables={sorted}
        onOpen={({ folder, name }, button) => {
          opener.current = button;
          navigation.toTable(folder ?? name);
        }}
      />
      {isMaintaining && (
        <Maintenance
          tables={tables.length}
          site={{
            source,
            setting,
            memoryBytes,
            onClose(hasRun) {
              setMaintaining(false);
              if (hasRun) navigation.reload();
            },
          }}
        />
      )}
    </main>
  );
}

/** The worst health comes first, and then the most bytes to rewrite or free. */
function byNeed(a: TableStatus, b: TableStatus): number {
  const work = (table: TableStatus): number =>
    onAllBranches(table, "bytesToRewrite") + onAllBranches(table, "reclaimableBytes");
  return BEST_FIRST.indexOf(b.health) - BEST_FIRST.indexOf(a.health) || work(b) - work(a);
}

function tally(tables: TableStatus[]): string {
  const part = (health: Health): string[] => {
    const found = tables.filter((table) => table.health === health).length;
    return found > 0 ? [`${count(found)} ${HEALTH_NAMES[health].toLowerCase()}`] : [];
  };
  return [plural(tables.length, "table"), ...BEST_FIRST.toReversed().flatMap(part)].join(" · ");
}
