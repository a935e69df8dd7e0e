// An open table: its health, one of its snapshots, and a plan for that.

import type { ComponentChildren } from "preact";
import { useCallback, useState } from "preact/hooks";
import { LithifyError } from "../../errors.js";
import type { EstimatedPlan, FileList, TableInfo } from "../../plan.js";
import { addressOf, type View } from "./address.js";
import { Buckets } from "./buckets.js";
import { Compaction } from "./compaction.js";
import { Health, isLiveTableDamaged } from "./health.js";
import { Link } from "./link.js";
import { failureOf } from "./messages.js";
import { type Choice, Planner, strategyNamed } from "./planner.js";
import { Problem } from "./problem.js";
import type { Outcome, RemoteTable } from "./remote.js";
import { Snapshots } from "./snapshots.js";
import { isWritable, whyReadOnly } from "./source.js";
import { Totals } from "./totals.js";
import { useLatest } from "./use-latest.js";
import { plural } from "./wording.js";

export interface Snapshot {
  info: TableInfo;
  files: FileList;
}

export interface OpenTable {
  table: RemoteTable;
  /** A table whose newest snapshot is damaged is still shown, for its findings. */
  newest: Outcome<Snapshot>;
  /** What is shown of it first. */
  view: View;
}

export async function readSnapshot(table: RemoteTable, snapshot?: number): Promise<Outcome<Snapshot>> {
  const info = await table.ask("info", { snapshot });
  if (info.failure) return info;
  const files = await table.ask("files", { snapshot });
  return files.failure ? files : { value: { info: info.value, files: files.value } };
}

async function planFor(table: RemoteTable, choice: Choice, snapshot?: number): Promise<Outcome<EstimatedPlan>> {
  const { mistake, ...options } = choice;
  if (mistake !== undefined) return { failure: failureOf(new LithifyError("invalid-input", mistake)) };
  return table.ask("plan", { ...options, snapshot });
}

interface Props {
  opened: OpenTable;
  onReload(): void;
  /** Why the last attempt to open or reload failed. */
  children: ComponentChildren;
}

export function TableView({ opened, onReload, children }: Props) {
  const { table, newest, view } = opened;
  const [choice, setChoice] = useState<Choice>({ strategy: strategyNamed(view.strategy) });
  const [stepped, setStepped] = useState({ opened, snapshot: view.snapshot });
  const [compacting, setCompacting] = useState<EstimatedPlan>();
  const { snapshot: newestId = null, earliestSnapshot = null } = newest.value?.files ?? {};
  const older = stepped.opened === opened && stepped.snapshot !== newestId ? stepped.snapshot : undefined;

  const read = useCallback(async () => {
    return { table, older, snapshot: older === undefined ? newest : await readSnapshot(table, older) };
  }, [table, newest, older]);
  const [loaded, isLoading] = useLatest(read);
  // Files are drawn only with the plan that was made for them.
  const makePlan = useCallback(async () => {
    return loaded && { ...loaded, plan: await planFor(loaded.table, choice, loaded.older) };
  }, [loaded, choice]);
  const [drawn, isPlanning] = useLatest(makePlan);
  const isStale = isLoading || isPlanning;
  const { info, files } = drawn?.snapshot.value ?? {};
  const plan = drawn?.plan.value;
  const [checked, isChecking] = useLatest(useCallback(() => table.ask("validate"), [table]));
  const validation = isChecking ? undefined : checked;
  const refusal = plan?.noteDetails?.find(({ code }) => code === "plan-not-runnable")?.message;
  const isRunnable = Boolean(plan?.tasks.length) && refusal === undefined && !isLiveTableDamaged(validation);
  const canCompact = isRunnable && older === undefined;
  const show = (snapshot: number): void => setStepped({ opened, snapshot });

  return (
    <main class="table-view" aria-busy={isStale}>
      {children}
      <div class="heading">
        <div>
          <h1>
            <bdi>{table.source.name}</bdi>
          </h1>
          <p class="muted">
            {newest.value ? describe(info ?? newest.value.info) : info && `Snapshot ${info.snapshot}`}
            <Link
              address={addressOf(table.source, { snapshot: older, strategy: choice.strategy })}
              leadsHere={table.source.query !== undefined}
            />
          </p>
        </div>
        {newestId !== null && (
          <Snapshots
            earliest={earliestSnapshot ?? newestId}
            newest={newestId}
            chosen={older ?? newestId}
            info={info}
            onChoose={show}
          />
        )}
      </div>
      {refusal && <Problem title="This table cannot be compacted" failure={{ message: refusal }} />}
      <Health outcome={validation} isRefused={refusal !== undefined} onShow={show} />
      {drawn?.snapshot.failure && <Problem title="This snapshot cannot be read" failure={drawn.snapshot.failure} />}
      {drawn && info && files && (
        <>
          <Totals now={info} after={plan?.after} hasPrimaryKey={files.hasPrimaryKey} />
          <div class="columns">
            <Planner
              choice={choice}
              onChoose={setChoice}
              info={info}
              plan={drawn.plan}
              isStale={isStale}
              isRunnable={isRunnable}
            >
              {isWritable(table.source) ? (
                // Not `disabled`, which would drop the focus once a compaction has left nothing to do.
                <button
                  type="button"
                  class="primary"
                  aria-disabled={!canCompact}
                  onClick={() => canCompact && !isStale && setCompacting(plan)}
                >
                  Compact…
                </button>
              ) : (
                <p class="note">{whyReadOnly(table.source)}</p>
              )}
              {older !== undefined && <p class="note">This plan is for an older snapshot, whose files may be gone.</p>}
            </Planner>
            <Buckets files={files} plan={plan} />
          </div>
        </>
      )}
      {compacting && (
        <Compaction
          source={table.source}
          plan={compacting}
          onClose={(hasRun) => {
            setCompacting(undefined);
            if (hasRun) onReload();
          }}
        />
      )}
    </main>
  );
}

function describe({ columns, primaryKeys, partitionKeys, options }: TableInfo): string {
  const parts = [
    primaryKeys.length > 0 ? `Primary key (${primaryKeys.join(", ")})` : "Append table",
    partitionKeys.length > 0 && `partitioned by ${partitionKeys.join(", ")}`,
    options["merge-engine"],
    plural(columns.length, "column"),
  ];
  return parts.filter(Boolean).join(" · ");
}
