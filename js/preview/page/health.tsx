// What `validate` finds, in one line that opens into a list.

import type { Advice, Finding, Validation } from "../../plan.js";
import type { Outcome } from "../questions.js";
import type { Pending } from "./use-answer.js";
import { count, plural, sentence, snapshotsDone } from "./wording.js";

const MOST_LISTED = 50;

interface Props {
  validation: Pending<Validation>;
  /** Whether the page says above that the table cannot be compacted. */
  isRefused: boolean;
  onShow(snapshot: number): void;
}

export function isLiveTableDamaged(outcome: Outcome<Validation> | undefined): boolean {
  if (!outcome?.value) return outcome?.failure.code === "corrupt";
  const { ok, snapshot, newestWholeSnapshot } = outcome.value;
  return !ok && (snapshot === null || newestWholeSnapshot !== snapshot);
}

export function Health({ validation: { outcome, progress }, isRefused, onShow }: Props) {
  if (!outcome) return <Line tone="" verdict="Checking the metadata…" text={snapshotsDone(progress)} />;
  if (outcome.failure?.code === "corrupt") {
    return <Line tone="error" verdict="The table is damaged." text={sentence(outcome.failure.message)} />;
  }
  if (outcome.failure) return <Line tone="warning" verdict="Not checked." text={sentence(outcome.failure.message)} />;

  const { ok, snapshot, newestWholeSnapshot: whole, findings, advice, notes, checked } = outcome.value;
  const tone = !ok ? "error" : findings.length > 0 ? "warning" : "sound";
  const live = isLiveTableDamaged(outcome)
    ? "Its newest snapshot is not whole, so it cannot be compacted."
    : "Its newest snapshot is whole.";
  const items = [...findings, ...advice];
  return (
    <section class={`health ${tone}`} aria-label="Health">
      <details open={!ok}>
        <summary>
          <b class="verdict">{ok ? "The metadata is sound." : "The table is damaged."}</b> {!ok && live}{" "}
          {tally(outcome.value) ?? (isRefused ? "" : "Nothing needs attention.")}
        </summary>
        <ul>
          {items.slice(0, MOST_LISTED).map((item, index) => (
            <Item key={index} item={item} />
          ))}
        </ul>
        <p class="muted">
          {items.length > MOST_LISTED && `lithify validate lists ${count(items.length - MOST_LISTED)} more. `}
          Checked the metadata of {plural(checked.snapshots, "snapshot")}; lithify validate --deep also reads the rows.{" "}
          {notes.map(sentence).join(" ")}
        </p>
        {whole !== null && whole !== snapshot && (
          <button type="button" onClick={() => onShow(whole)}>
            Show snapshot {whole}, the newest that is whole
          </button>
        )}
      </details>
    </section>
  );
}

function Line({ tone, verdict, text }: { tone: string; verdict: string; text: string }) {
  return (
    <section class={`health ${tone}`} aria-label="Health">
      <b class="verdict">{verdict}</b> {text}
    </section>
  );
}

function Item({ item }: { item: Finding | Advice }) {
  const kind = "severity" in item ? item.severity : "advice";
  const usedBy = "usedBy" in item && item.usedBy && item.usedBy !== item.file && `used by ${item.usedBy}`;
  return (
    <li>
      <p>
        <span class={`kind ${kind}`}>{kind}</span> <b>{sentence(item.message)}</b>
      </p>
      <p>{sentence(item.remedy)}</p>
      <code class="muted">{[item.code, item.file, usedBy].filter(Boolean).join(" · ")}</code>
    </li>
  );
}

function tally({ findings, advice }: Validation): string | undefined {
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const counts = { error: errors, warning: findings.length - errors, suggestion: advice.length };
  const parts = Object.entries(counts).flatMap(([noun, number]) => (number > 0 ? [plural(number, noun)] : []));
  return parts.length > 0 ? `${parts.join(", ")}.` : undefined;
}
