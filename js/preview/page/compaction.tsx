// The dialog that confirms a compaction, follows it, and tells how it ended.

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { CompactionResult, EstimatedPlan, Progress } from "../../plan.js";
import { Figures } from "./figures.js";
import { sum } from "./layout.js";
import { type FromCompactor, failureOf, NO_WORKER, type ToCompactor } from "./messages.js";
import { Problem } from "./problem.js";
import type { Source } from "./source.js";
import { count, plural, sentence, size } from "./wording.js";

const PHASES: Partial<Record<Progress["phase"], string>> = {
  rewrite: "Rewriting",
  verify: "Verifying",
  commit: "Committing",
};

interface Props {
  source: Source;
  plan: EstimatedPlan;
  onClose(hasRun: boolean): void;
}

export function Compaction({ source, plan, onClose }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const worker = useRef<Worker | undefined>(undefined);
  const [state, setState] = useState<FromCompactor | { progress?: undefined }>();
  const [isStopping, setStopping] = useState(false);
  const isRunning = state !== undefined && !("result" in state || "failure" in state);

  // Each stage replaces the button that had the focus.
  useLayoutEffect(() => {
    if (!dialog.current?.open) dialog.current?.showModal();
    else dialog.current.querySelector("button")?.focus();
  }, [isRunning]);
  useEffect(() => {
    if (!isRunning) return;
    const warn = (event: Event): void => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => {
      removeEventListener("beforeunload", warn);
      worker.current?.terminate();
    };
  }, [isRunning]);

  const start = async (form: FormData): Promise<void> => {
    try {
      const access = source.kind === "folder" ? await source.handle.requestPermission?.({ mode: "readwrite" }) : "";
      if (access === "denied" || access === "prompt")
        throw new Error("the page was not allowed to write to the folder");
    } catch (thrown) {
      return setState({ failure: failureOf(thrown) });
    }
    if (worker.current) return;
    worker.current = new Worker("compactor.js", { type: "module" });
    worker.current.onmessage = ({ data }: MessageEvent<FromCompactor>) => setState(data);
    worker.current.onerror = () => setState({ failure: NO_WORKER });
    const order: ToCompactor = { source, plan, verify: form.has("verify"), exclusive: form.has("exclusive") };
    worker.current.postMessage(order);
    setState({});
  };
  const stop = (): void => {
    worker.current?.postMessage("cancel" satisfies ToCompactor);
    setStopping(true);
  };
  const close = (): void => dialog.current?.close();
  // Escape must not hide a compaction that still runs.
  const onClosed = (): void => (isRunning ? dialog.current?.showModal() : onClose(state !== undefined));

  return (
    <dialog ref={dialog} aria-labelledby="compaction-title" onClose={onClosed} onClickCapture={ignoreSecondClick}>
      <h2 id="compaction-title">
        Compact <bdi>{source.name}</bdi>
      </h2>
      {state === undefined ? (
        <Confirmation plan={plan} isShared={source.kind === "folder"} onStart={start} onCancel={close} />
      ) : "result" in state || "failure" in state ? (
        <>
          {"result" in state ? (
            <Result result={state.result} />
          ) : state.failure.code === "aborted" ? (
            <p role="status">Cancelled. Nothing was committed, and the new files were removed.</p>
          ) : (
            <Problem title="The compaction failed" failure={state.failure} />
          )}
          <div class="buttons">
            <button type="button" class="primary" onClick={close}>
              Close
            </button>
          </div>
        </>
      ) : (
        <Running progress={state.progress} isStopping={isStopping} onStop={stop} />
      )}
    </dialog>
  );
}

/** Each stage puts its button where the last one's was, so the second half of a double click would press that too. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target instanceof HTMLButtonElement)) return;
  event.preventDefault();
  event.stopPropagation();
}

interface ConfirmationProps {
  plan: EstimatedPlan;
  /** Other programs can reach the table. */
  isShared: boolean;
  onStart(form: FormData): void;
  onCancel(): void;
}

function Confirmation({ plan, isShared, onStart, onCancel }: ConfirmationProps) {
  const [isConfirmed, setConfirmed] = useState(!isShared);
  const estimates = plan.tasks.map(({ estimate }) => estimate);
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        onStart(new FormData(event.currentTarget));
      }}
    >
      <p>
        This runs {plural(plan.tasks.length, "task")}, rewrites {size(sum(estimates, "bytes"))} and commits one
        snapshot. The old files stay until their snapshots expire.
      </p>
      {plan.notes.map((note) => (
        <p key={note} class="note">
          {sentence(note)}
        </p>
      ))}
      <label class="check">
        <input type="checkbox" name="verify" defaultChecked />
        Read the rows back, and commit only if they are the same
      </label>
      {isShared && (
        <label class="check">
          <input type="checkbox" name="exclusive" onChange={(event) => setConfirmed(event.currentTarget.checked)} />
          <span>
            <b>Nothing else writes to this table meanwhile.</b> A browser cannot lock a folder, so another writer's
            commit could be lost.
          </span>
        </label>
      )}
      <div class="buttons">
        <button type="button" onClick={onCancel}>
          Not now
        </button>
        <button type="submit" class="primary" disabled={!isConfirmed}>
          Start
        </button>
      </div>
    </form>
  );
}

function Running(props: { progress: Progress | undefined; isStopping: boolean; onStop(): void }) {
  const { phase, done = 0, total = 0 } = props.progress ?? {};
  return (
    <>
      <div class="field">
        <b role="status">{props.isStopping ? "Stopping" : phase ? (PHASES[phase] ?? "Working") : "Starting"}…</b>
        <span class="muted">{total > 0 && `${count(done)} of ${plural(total, "record")}`}</span>
      </div>
      {total > 0 ? (
        <progress key="known" aria-label="Progress" value={done} max={total} />
      ) : (
        <progress key="unknown" aria-label="Progress" />
      )}
      <div class="buttons">
        <button type="button" onClick={props.onStop}>
          Cancel
        </button>
      </div>
    </>
  );
}

function Result({ result }: { result: CompactionResult }) {
  const { committed, snapshot, before, after, verified } = result;
  if (!committed) return <p role="status">There was nothing to commit.</p>;
  const figures = {
    Files: `${count(before.files)} → ${count(after.files)}`,
    Size: `${size(before.bytes)} → ${size(after.bytes)}`,
    "Stored records": `${count(before.records)} → ${count(after.records)}`,
  };
  return (
    <>
      <p role="status">
        <b>Committed snapshot {snapshot}.</b> {verified && "The rows were read back, and are the same."}
      </p>
      <Figures byName={figures} />
    </>
  );
}
