import type { TableInfo } from "../../plan.js";
import { moment } from "./wording.js";

interface Props {
  earliest: number;
  newest: number;
  chosen: number;
  /** Of the snapshot that is drawn. */
  info: TableInfo | undefined;
  onChoose(snapshot: number): void;
}

export function Snapshots({ earliest, newest, chosen, info, onChoose }: Props) {
  // Not `disabled`, which would drop the focus at the last step.
  const step = (label: string, sign: string, to: number) => {
    const exists = to >= earliest && to <= newest;
    return (
      <button type="button" aria-label={label} aria-disabled={!exists} onClick={() => exists && onChoose(to)}>
        {sign}
      </button>
    );
  };
  return (
    <section class="snapshots" aria-label="Snapshots">
      <p aria-live="polite">
        <b>
          Snapshot {chosen} {chosen === newest ? "(newest)" : `of ${newest}`}
        </b>
        <span class="muted">
          {info?.commitTimeMillis != null && `${info.commitKind?.toLowerCase()} · ${moment(info.commitTimeMillis)}`}
        </span>
      </p>
      {step("Earlier snapshot", "‹", chosen - 1)}
      <input
        type="range"
        aria-label="Snapshot"
        min={earliest}
        max={newest}
        value={chosen}
        disabled={earliest === newest}
        onInput={(event) => onChoose(event.currentTarget.valueAsNumber)}
      />
      {step("Later snapshot", "›", chosen + 1)}
    </section>
  );
}
