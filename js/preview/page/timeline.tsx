// A table's snapshots in order: the one that is shown, what its commit did, the chart, the tags and the branches.

import { useMemo } from "preact/hooks";
import type { BranchInfo, FileList, History } from "../../plan.js";
import { Chart } from "./chart.js";
import { Commits, changesInWords } from "./commits.js";
import { Notes } from "./notes.js";
import type { Version } from "./reading.js";
import { indexOfVersion, type Stop, stopsOf, versionAt } from "./stops.js";
import type { Pending } from "./use-answer.js";
import { count, moment, snapshotsDone } from "./wording.js";

const MOST_TAGS = 12;

interface Props {
  history: Pending<History>;
  newest: FileList | undefined;
  version: Version;
  onShow(version: Version): void;
  onBranch(name: string): void;
}

export function Timeline({ history: { outcome, progress }, newest, version, onShow, onBranch }: Props) {
  const stops = useMemo(() => stopsOf(outcome?.value, newest), [outcome, newest]);
  const branches = outcome?.value?.branches ?? [];
  const index = indexOfVersion(stops, version);
  const chosen = stops[index];
  const show = (stop: Stop | undefined): void => stop && onShow(versionAt(stop));
  // Not `disabled`, which would drop the focus at the last step.
  const step = (label: string, sign: string, to: Stop | undefined) => (
    <button type="button" class="step" aria-label={label} aria-disabled={!to} onClick={() => show(to)}>
      {sign}
    </button>
  );
  if (stops.length === 0 && branches.length === 0 && !outcome?.failure) return null;
  return (
    <section class="card timeline" aria-label="Timeline" aria-busy={!outcome}>
      {stops.length > 0 && (
        <>
          <header>
            <div aria-live="polite">
              <h2>{titleOf(chosen, stops[indexOfVersion(stops, {})])}</h2>
              <p class="muted">
                {outcome ? chosen && commitInWords(chosen) : `Reading the history… ${snapshotsDone(progress)}`}
              </p>
            </div>
            {step("Earlier snapshot", "‹", stops[index - 1])}
            {step("Later snapshot", "›", stops[index + 1])}
          </header>
          <Chart stops={stops} branches={branches} index={index} onChoose={show} />
        </>
      )}
      <Names stops={stops} branches={branches} onShow={show} onBranch={onBranch} />
      <Notes
        notes={
          outcome?.failure ? [`the history cannot be read: ${outcome.failure.message}`] : (outcome?.value.notes ?? [])
        }
      />
      {outcome?.value && stops.length > 0 && <Commits stops={stops} chosen={chosen} onShow={show} />}
    </section>
  );
}

function titleOf(chosen: Stop | undefined, newest: Stop | undefined): string {
  if (!chosen) return "Snapshots";
  if (chosen.hasExpired) return `Snapshot ${chosen.snapshot} (kept by a tag)`;
  return `Snapshot ${chosen.snapshot} ${chosen === newest ? "(newest)" : `of ${newest?.snapshot}`}`;
}

function commitInWords({ commitKind, commitTimeMillis, changes }: Stop): string {
  if (commitKind === undefined || commitTimeMillis === undefined) return "";
  return [commitKind.toLowerCase(), moment(commitTimeMillis), ...changesInWords(changes)].join(" · ");
}

interface NamesProps extends Pick<Props, "onBranch"> {
  stops: Stop[];
  branches: BranchInfo[];
  onShow(stop: Stop): void;
}

/** The newest tags, and every branch. */
function Names({ stops, branches, onShow, onBranch }: NamesProps) {
  const tags = stops.flatMap((stop) => stop.tags.map((name) => ({ name, stop })));
  if (tags.length === 0 && branches.length === 0) return null;
  return (
    <ul class="names" aria-label="Tags and branches">
      {tags.length > MOST_TAGS && (
        <li class="muted">{count(tags.length - MOST_TAGS)} older tags are among the commits</li>
      )}
      {tags.slice(-MOST_TAGS).map(({ name, stop }) => (
        <li key={`tag/${name}`}>
          <button type="button" class="tag" onClick={() => onShow(stop)}>
            tag <bdi>{name}</bdi> <span class="muted">at {stop.snapshot}</span>
          </button>
        </li>
      ))}
      {branches.map(({ name, snapshot, sharedSnapshot }) => (
        <li key={`branch/${name}`}>
          <button type="button" class="branch" onClick={() => onBranch(name)}>
            branch <bdi>{name}</bdi>{" "}
            <span class="muted">
              {sharedSnapshot !== null && `forks at ${sharedSnapshot}, `}
              {snapshot === null ? "empty" : `newest ${snapshot}`}
            </span>
          </button>
        </li>
      ))}
    </ul>
  );
}
