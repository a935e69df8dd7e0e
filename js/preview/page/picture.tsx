// One side of a bucket, before or after. Pointing at a box, or reaching it with the arrow keys, describes it.

import { useId, useState } from "preact/hooks";
import { type Box, type Fate, type Row, sum } from "./layout.js";
import { count, plural, size } from "./wording.js";

export const FATES: Record<Fate, string> = {
  rewritten: "rewritten",
  reached: "may be rewritten",
  moved: "moved, not rewritten",
  kept: "left alone",
  new: "new (estimated)",
};

interface Props {
  label: string;
  rows: Row[];
  side: "before" | "after";
  hasLevels: boolean;
  onPoint(box: Box | undefined): void;
}

export function Picture({ label, rows, side, hasLevels, onPoint }: Props) {
  const id = useId();
  const boxes = rows.flatMap((row) => row[side]);
  const [active, setActive] = useState<Box>();
  const index = active ? boxes.indexOf(active) : -1;
  const point = (box: Box | undefined): void => {
    setActive(box);
    onPoint(box);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const [back, on] = [Math.max(index - 1, 0), index + 1];
    const targets = { ArrowLeft: back, ArrowUp: back, ArrowRight: on, ArrowDown: on, Home: 0, End: boxes.length - 1 };
    const target = targets[event.key as keyof typeof targets];
    if (target === undefined) return;
    event.preventDefault();
    point(boxes[target] ?? active);
  };
  return (
    <div
      class="picture"
      role="listbox"
      aria-label={label}
      aria-activedescendant={index < 0 ? undefined : `${id}-${index}`}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onFocus={() => point(index < 0 ? boxes[0] : active)}
      onBlur={() => point(undefined)}
      onMouseLeave={() => point(undefined)}
    >
      {rows.map((row) => (
        <div key={row.level} class={row[side].length > 0 ? "level" : "level vacant"} role="presentation">
          {hasLevels && (
            <span class="level-name" aria-hidden="true">
              L{row.level}
            </span>
          )}
          <div class="lane" role="presentation" style={{ height: `${row.height}px` }}>
            {row[side].map((box) => (
              <div
                id={`${id}-${boxes.indexOf(box)}`}
                class={`box ${box.fate}${box.deletedRecords > 0 ? " deleted" : ""}`}
                role="option"
                tabIndex={-1}
                aria-selected={box === active}
                aria-label={`level ${box.level}: ${describe(box).join(", ")}`}
                onMouseEnter={() => point(box)}
                style={{
                  left: `${box.left * 100}%`,
                  width: `${box.width * 100}%`,
                  top: `${box.top}px`,
                  height: `${box.height}px`,
                  "--deleted": Math.min(box.deletedRecords / Math.max(box.records, 1), 1),
                }}
              />
            ))}
          </div>
          <span class="level-count" aria-hidden="true">
            {row[side].length > 0 ? count(sum(row[side], "count")) : "–"}
          </span>
        </div>
      ))}
    </div>
  );
}

export function describe({ file, fate, count: files, bytes, records, deletedRecords }: Box): string[] {
  if (fate === "new") return [plural(files, "new file"), "its size and keys are estimated"];
  const stored = plural(records, "record") + (deletedRecords > 0 ? ` (${count(deletedRecords)} deleted)` : "");
  if (!file) return [plural(files, "file"), size(bytes), stored, FATES[fate]];
  return [
    size(bytes),
    stored,
    ...(file.minKey || file.maxKey ? [`keys ${file.minKey} to ${file.maxKey}`] : []),
    FATES[fate],
    file.name,
  ];
}
