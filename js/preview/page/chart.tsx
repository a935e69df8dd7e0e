// Files and bytes, snapshot by snapshot, above what each commit added and removed. A slider lies over it.

import { useMemo } from "preact/hooks";
import type { BranchInfo } from "../../plan.js";
import type { Stop } from "./stops.js";
import { moment, short, size } from "./wording.js";

/** The share of its column that a commit's bar leaves free on each side. */
const BAR_MARGIN = 0.15;
/** The least height of a bar, so that a small commit shows beside a large one. */
const LEAST_SHARE = 0.08;

interface Props {
  stops: Stop[];
  branches: BranchInfo[];
  /** Of the chosen stop; -1 if none is. */
  index: number;
  onChoose(stop: Stop | undefined): void;
}

export function Chart({ stops, branches, index, onChoose }: Props) {
  const lanes = useMemo(() => <Lanes stops={stops} />, [stops]);
  const marks = useMemo(() => <Marks stops={stops} branches={branches} />, [stops, branches]);
  const times = [stops[0], stops.at(-1)].map((stop) => stop?.commitTimeMillis);
  return (
    <div class="chart" style={{ "--stops": stops.length, "--chosen": index }}>
      {lanes}
      <div class="over">
        {index >= 0 && <span class="cursor" />}
        {marks}
        <input
          type="range"
          aria-label="Snapshot"
          aria-valuetext={`Snapshot ${stops[index]?.snapshot}`}
          max={stops.length - 1}
          value={index}
          disabled={stops.length < 2}
          onInput={(event) => onChoose(stops[event.currentTarget.valueAsNumber])}
        />
      </div>
      <p class="times muted">
        {times.map((millis, end) => (
          <span key={end}>{millis !== undefined && moment(millis)}</span>
        ))}
      </p>
    </div>
  );
}

function Lanes({ stops }: { stops: Stop[] }) {
  const files = stops.map(({ contents }) => contents?.files ?? 0);
  const bytes = stops.map(({ contents }) => contents?.bytes ?? 0);
  const added = stops.map(({ changes }) => changes?.added.bytes ?? 0);
  const removed = stops.map(({ changes }) => changes?.removed.bytes ?? 0);
  const [mostFiles, mostBytes, mostChanged] = [greatest(files), greatest(bytes), greatest([...added, ...removed])];
  const view = (top: number, height: number) => ({
    viewBox: `0 ${top} ${stops.length} ${height}`,
    preserveAspectRatio: "none",
  });
  return (
    <>
      <Label name="Files" most={mostFiles > 0 && short(mostFiles)} />
      <svg {...view(-1.05, 1.05)} role="img" aria-label="Live files at each snapshot">
        <path class="files" d={steps(files, mostFiles)} />
      </svg>
      <Label name="Size" most={mostBytes > 0 && size(mostBytes)} />
      <svg {...view(-1.05, 1.05)} role="img" aria-label="Live bytes at each snapshot">
        <path class="bytes" d={steps(bytes, mostBytes)} />
      </svg>
      <p class="lane-name">
        <span class="added">Added</span> <span class="removed">Removed</span>
      </p>
      <svg {...view(-1, 2)} role="img" aria-label="Bytes that each commit added and removed">
        <path class="added" d={bars(added, -mostChanged)} />
        <path class="removed" d={bars(removed, mostChanged)} />
      </svg>
    </>
  );
}

function Label({ name, most }: { name: string; most: string | false }) {
  return (
    <p class="lane-name">
      {name} <span class="muted">{most && `up to ${most}`}</span>
    </p>
  );
}

/** A pin for each snapshot that has a tag, or that a branch shares. */
function Marks({ stops, branches }: Pick<Props, "stops" | "branches">) {
  const shared = new Set(branches.map(({ sharedSnapshot }) => sharedSnapshot));
  return (
    <>
      {stops.flatMap(({ snapshot, tags }, at) =>
        [shared.has(snapshot) && "branch", tags.length > 0 && "tag"].map(
          (kind) => kind && <span key={`${kind}${at}`} class={`pin ${kind}`} style={{ "--at": at }} />,
        ),
      )}
    </>
  );
}

function greatest(figures: number[]): number {
  return figures.reduce((most, figure) => Math.max(most, figure), 0);
}

/** The area under a line that holds each figure for one column. Up is negative. */
function steps(figures: number[], most: number): string {
  return `M0 0${figures.map((figure) => `V${(-figure / (most || 1)).toFixed(3)}h1`).join("")}V0`;
}

/** They point up if `most` is negative. */
function bars(figures: number[], most: number): string {
  const height = (figure: number): number => Math.sign(most) * Math.max(figure / Math.abs(most), LEAST_SHARE);
  const bar = (figure: number, at: number): string =>
    figure > 0 ? `M${at + BAR_MARGIN} 0V${height(figure).toFixed(3)}H${at + 1 - BAR_MARGIN}V0z` : "";
  return figures.map(bar).join("");
}
