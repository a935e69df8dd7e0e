// An open table: its health, its timeline, one of its snapshots, and a plan for that.

import type { ComponentChildren } from "preact";
import { useCallback, useState } from "preact/hooks";
import type { EstimatedPlan, TableInfo } from "../../plan.js";
import { addressOf } from "./address.js";
import { Buckets } from "./buckets.js";
import { Compaction } from "./compaction.js";
import { Guarded } from "./guarded.js";
import { Health, isLiveTableDamaged } from "./health.js";
import { JobButton } from "./job-button.js";
import { Link } from "./link.js";
import { type Choice, Planner, strategyNamed } from "./planner.js";
import { Problem } from "./problem.js";
import { planFor, readSnapshot, type Version } from "./reading.js";
import type { Source } from "./source.js";
import { Timeline } from "./timeline.js";
import { Totals } from "./totals.js";
import { useAnswer } from "./use-answer.js";
import { useLatest } from "./use-latest.js";
import type { Navigation } from "./use-navigation.js";
import type { OpenTable } from "./use-opener.js";
import { plural } from "./wording.js";

const NEWEST: Version = {};

interface Props {
  opened: OpenTable;
  /** The warehouse that it was reached from. */
  parent: Source | undefined;
  navigation: Navigation;
  memoryBytes: number;
  /** Why the last attempt to open or reload failed. */
  children: ComponentChildren;
}

export function TableView({ opened, parent, navigation, memoryBytes, children }: Props) {
  const { inspector, newest, view } = opened;
  const { source, setting } = inspector;
  const [choice, setChoice] = useState<Choice>({ strategy: strategyNamed(view.strategy) });
  const [stepped, setStepped] = useState<{ opened: OpenTable; version: Version }>({
    opened,
    version: view.tag === undefined ? { snapshot: view.snapshot } : { tag: view.tag },
  });
  const [compacting, setCompacting] = useState<EstimatedPlan>();
  const { snapshot: asked = newest.value?.info.snapshot, tag } = stepped.version;
  const isNewest = stepped.opened !== opened || (tag === undefined && asked === newest.value?.info.snapshot);
  const version = isNewest ? NEWEST : stepped.version;

  const read = useCallback(async () => {
    return { inspector, version, snapshot: version === NEWEST ? newest : await readSnapshot(inspector, version) };
  }, [inspector, newest, version]);
  const [loaded, isLoading] = useLatest(read);
  // Files are drawn only with the plan that was made for them.
  const makePlan = useCallback(async () => {
    return loaded && { ...loaded, plan: await planFor(loaded.inspector, choice, loaded.version, loaded.snapshot) };
  }, [loaded, choice]);
  const [drawn, isPlanning] = useLatest(makePlan);
  const isStale = isLoading || isPlanning;
  const [shown, plan] = [drawn?.snapshot.value, drawn?.plan.value];
  const validation = useAnswer(inspector, "validate");
  const history = useAnswer(inspector, "history");
  const refusal = plan?.noteDetails.find(({ code }) => code === "plan-not-runnable")?.message;
  const isRunnable = Boolean(plan?.tasks.length) && refusal === undefined && !isLiveTableDamaged(validation.outcome);
  const show = (chosen: Version): void => setStepped({ opened, version: chosen });
  const described = shown ?? newest.value;

  return (
    <main class="table-view" aria-busy={isStale}>
      {children}
      <div class="heading">
        <div>
          {parent && (
            <button type="button" class="link parent" onClick={navigation.toWarehouse}>
              All tables of <bdi>{parent.name}</bdi>
            </button>
          )}
          <h1>
            <bdi>{source.name}</bdi>{" "}
            {setting.branch !== undefined && <bdi class="kind branch">branch {setting.branch}</bdi>}
          </h1>
          <p class="muted">
            {described && describe(described.info)}
            <Link
              address={addressOf(source, { ...version, strategy: choice.strategy, ...setting })}
              leadsHere={source.query !== undefined}
            />
          </p>
        </div>
        <div class="actions">
          <JobButton
            source={source}
            label="Compact…"
            isPossible={isRunnable && isNewest && !navigation.isUnderWay}
            onStart={() => isStale || setCompacting(plan)}
          />
          <button type="button" disabled={!isRunnable} onClick={() => plan && !isStale && download(plan)}>
            Download plan
          </button>
        </div>
      </div>
      {refusal && <Problem title="This table cannot be compacted" failure={{ message: refusal }} />}
      <Health validation={validation} isRefused={refusal !== undefined} onShow={(snapshot) => show({ snapshot })} />
      {drawn?.snapshot.failure && <Problem title="This snapshot cannot be read" failure={drawn.snapshot.failure} />}
      {shown && <Totals now={shown} plan={plan} />}
      <Guarded what="the timeline">
        <Timeline
          history={history}
          newest={newest.value?.files}
          version={version}
          onShow={show}
          onBranch={navigation.toBranch}
        />
      </Guarded>
      {drawn && shown && (
        <div class="columns">
          <Planner choice={choice} onChoose={setChoice} info={shown.info} plan={drawn.plan} isNewest={isNewest} />
          <Buckets files={shown.files} plan={plan} />
        </div>
      )}
      {compacting && (
        <Compaction
          plan={compacting}
          site={{
            source,
            setting,
            memoryBytes,
            onClose(hasRun) {
              setCompacting(undefined);
              if (hasRun) navigation.reload();
            },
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

function download(plan: EstimatedPlan): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([`${JSON.stringify(plan, null, 2)}\n`], { type: "application/json" }));
  link.download = "plan.json";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
