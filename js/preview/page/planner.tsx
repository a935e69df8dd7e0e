// The choice of strategy and budget, and what the plan costs.

import type { EstimatedPlan, TableInfo } from "../../plan.js";
import type { Outcome } from "../questions.js";
import { Figures } from "./figures.js";
import { sum } from "./layout.js";
import { Notes } from "./notes.js";
import { Problem } from "./problem.js";
import { count, overlapsOf, size } from "./wording.js";

const STRATEGIES = {
  full: "One sorted run in each bucket",
  tiered: "What a Paimon writer would merge",
  binpack: "Join small files",
  deletes: "Only what holds deleted rows",
  recent: "Only the last day's files",
  horizontal: "Join the column files of each range of rows",
};

const MOST_TASKS = 1e9;

type Strategy = keyof typeof STRATEGIES;

export interface Choice {
  strategy?: Strategy | undefined;
  maxBytes?: number | undefined;
  maxTasks?: number | undefined;
  /** Why the fields, as they stand, give no plan. */
  mistake?: string | undefined;
}

interface Props {
  choice: Choice;
  onChoose(choice: Choice): void;
  info: TableInfo;
  plan: Outcome<EstimatedPlan>;
  isNewest: boolean;
}

export function Planner({ choice, onChoose, info, plan, isNewest }: Props) {
  const offered = strategiesFor(info);
  const budgets = budgetsFor(info.bytes, choice.maxBytes);
  const budget = choice.maxBytes === undefined ? "No limit" : size(choice.maxBytes);
  const chooseTasks = ({ value, validity }: HTMLInputElement): void => {
    const mistake = validity.valid ? undefined : `Most tasks must be a whole number from 1 to ${count(MOST_TASKS)}`;
    onChoose({ ...choice, mistake, maxTasks: value === "" ? undefined : Number(value) });
  };
  return (
    <section class="card planner" aria-label="Plan">
      <fieldset>
        <legend>Strategy</legend>
        {offered.map((strategy) => (
          <label key={strategy} class="strategy">
            <input
              type="radio"
              name="strategy"
              checked={strategy === (choice.strategy ?? offered[0])}
              onChange={() => onChoose({ ...choice, strategy })}
            />
            <span>
              <b>{strategy}</b> <span class="muted">{STRATEGIES[strategy]}</span>
            </span>
          </label>
        ))}
      </fieldset>
      <fieldset>
        <legend>Budget</legend>
        <div class="field">
          <label for="max-bytes">Bytes to rewrite</label>
          <b>{budget}</b>
        </div>
        <input
          id="max-bytes"
          type="range"
          max={budgets.length}
          value={choice.maxBytes === undefined ? budgets.length : budgets.indexOf(choice.maxBytes)}
          aria-valuetext={budget}
          onInput={(event) => onChoose({ ...choice, maxBytes: budgets[event.currentTarget.valueAsNumber] })}
        />
        <label class="field">
          Most tasks
          <input
            type="number"
            min={1}
            max={MOST_TASKS}
            aria-invalid={choice.mistake !== undefined}
            placeholder="No limit"
            onInput={(event) => chooseTasks(event.currentTarget)}
          />
        </label>
      </fieldset>
      <div class="cost" aria-live="polite">
        <h2>Cost</h2>
        {plan.failure ? <Problem title="No plan" failure={plan.failure} /> : <Cost plan={plan.value} />}
        {!isNewest && <p class="note">This plan is for an older snapshot, whose files may be gone.</p>}
      </div>
      <p class="muted run-anywhere">
        To run a downloaded plan: <code>lithify compact TABLE --plan plan.json</code>
      </p>
    </section>
  );
}

function Cost({ plan: { tasks, notes } }: { plan: EstimatedPlan }) {
  const estimates = tasks.map(({ estimate }) => estimate);
  const overlaps = overlapsOf(tasks);
  const figures = {
    Tasks: count(tasks.length),
    // Postponed rows may be merged with more files than their task names.
    [tasks.some(({ placement }) => placement?.merges) ? "Files rewritten, at least" : "Files rewritten"]: count(
      tasks.flatMap(({ rewrites }) => rewrites.flat()).length,
    ),
    "Files moved": count(tasks.flatMap(({ moves }) => moves).length),
    "Bytes to read": size(sum(estimates, "bytes")),
    "Requests, about": count(sum(estimates, "requests")),
  };
  return (
    <>
      <Figures byName={figures} />
      {overlaps.length > 0 && (
        <>
          <h2>Other files that a file overlaps</h2>
          <Figures byName={Object.fromEntries(overlaps)} />
        </>
      )}
      {tasks.length === 0 && notes.length === 0 && <p class="note">This strategy finds nothing to do.</p>}
      <Notes notes={notes} />
    </>
  );
}

export function strategyNamed(name: string | undefined): Strategy | undefined {
  return name !== undefined && Object.hasOwn(STRATEGIES, name) ? (name as Strategy) : undefined;
}

/** The table's default comes first. */
function strategiesFor({ primaryKeys, options }: TableInfo): Strategy[] {
  if (primaryKeys.length > 0) return ["full", "tiered", "deletes", "recent"];
  const isOn = (key: string): boolean => options[key]?.toLowerCase() === "true";
  const hasColumns = options["clustering.columns"] ?? options["sink.clustering.by-columns"];
  if (isOn("clustering.incremental") && hasColumns) return ["tiered", "full", "deletes"];
  const evolves = isOn("data-evolution.enabled");
  return ["binpack", ...(evolves ? (["horizontal"] as const) : []), "deletes", "recent"];
}

/** Round sizes from a five-hundredth of the table to all of it, and the chosen one. */
function budgetsFor(tableBytes: number, chosen: number | undefined): number[] {
  const round = Array.from({ length: 80 }, (_, step) => (step % 2 ? 1536 : 1024) * 2 ** (step >> 1));
  const fits = (bytes: number): boolean => bytes >= tableBytes / 512 && bytes < Math.max(tableBytes, 2048);
  return round.filter((bytes) => fits(bytes) || bytes === chosen);
}
