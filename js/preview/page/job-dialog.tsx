// The dialog that confirms a job, follows it in a Web Worker, and tells how it ended.

import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Progress } from "../../plan.js";
import { failureOf } from "../questions.js";
import {
  type FromCompactor,
  type Job,
  type JobProgress,
  type JobResults,
  NO_WORKER,
  type Order,
  type ToCompactor,
} from "./messages.js";
import { Problem } from "./problem.js";

const PHASES: Partial<Record<Progress["phase"], string>> = {
  rewrite: "Rewriting",
  verify: "Verifying",
  commit: "Committing",
  remove: "Removing files",
};

/** What every job is given. */
export interface JobSite extends Pick<Order, "source" | "setting" | "memoryBytes"> {
  onClose(hasRun: boolean): void;
}

export interface Measure {
  done: number;
  total: number;
  text: string;
}

interface Props<Name extends Job["name"]> {
  site: JobSite;
  /** As in "Compact", and "The compaction failed". */
  verb: string;
  noun: string;
  /** What the user must be sure that nothing else writes to. */
  shared: string;
  jobOf(form: FormData): Job & { name: Name };
  measure(progress: JobProgress): Measure;
  describe(result: JobResults[Name]): ComponentChildren;
  /** What the job will do, and its own fields. */
  children: ComponentChildren;
}

export function JobDialog<Name extends Job["name"]>({ site, verb, noun, shared, children, ...job }: Props<Name>) {
  const { onClose, ...place } = site;
  const { source } = place;
  const dialog = useRef<HTMLDialogElement>(null);
  const worker = useRef<Worker | undefined>(undefined);
  const [state, setState] = useState<FromCompactor<JobResults[Name]>>();
  const [isStopping, setStopping] = useState(false);
  const isRunning = state !== undefined && "tablesDone" in state;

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
    worker.current.onmessage = ({ data }: MessageEvent<typeof state>) => setState(data);
    worker.current.onerror = () => setState({ failure: NO_WORKER });
    const order: ToCompactor = { ...place, job: job.jobOf(form), exclusive: form.has("exclusive") };
    worker.current.postMessage(order);
    setState({ tablesDone: 0 });
  };
  const stop = (): void => {
    worker.current?.postMessage("cancel" satisfies ToCompactor);
    setStopping(true);
  };
  const close = (): void => dialog.current?.close();
  // Escape must not hide a job that still runs.
  const onClosed = (): void => (isRunning ? dialog.current?.showModal() : onClose(state !== undefined));

  return (
    <dialog ref={dialog} aria-labelledby="job-title" onClose={onClosed} onClickCapture={ignoreSecondClick}>
      <h2 id="job-title">
        {verb} <bdi>{source.name}</bdi>
      </h2>
      {state === undefined ? (
        <Confirmation shared={source.kind === "folder" ? shared : undefined} onStart={start} onCancel={close}>
          {children}
        </Confirmation>
      ) : "tablesDone" in state ? (
        <Running phase={state.progress?.phase} measure={job.measure(state)} isStopping={isStopping} onStop={stop} />
      ) : (
        <>
          {"result" in state ? (
            job.describe(state.result)
          ) : state.failure.code === "aborted" ? (
            <p role="status">Cancelled. Nothing was committed, and the new files were removed.</p>
          ) : (
            <Problem title={`The ${noun} failed`} failure={state.failure} />
          )}
          <div class="buttons">
            <button type="button" class="primary" onClick={close}>
              Close
            </button>
          </div>
        </>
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
  /** `undefined` if no other program can reach the folder. */
  shared: string | undefined;
  onStart(form: FormData): void;
  onCancel(): void;
  children: ComponentChildren;
}

function Confirmation({ shared, onStart, onCancel, children }: ConfirmationProps) {
  const [isConfirmed, setConfirmed] = useState(shared === undefined);
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        onStart(new FormData(event.currentTarget));
      }}
    >
      {children}
      {shared && (
        <label class="check">
          <input type="checkbox" name="exclusive" onChange={(event) => setConfirmed(event.currentTarget.checked)} />
          <span>
            <b>Nothing else writes to {shared} meanwhile.</b> A browser cannot lock a folder, so another writer's commit
            could be lost.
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

interface RunningProps {
  phase: Progress["phase"] | undefined;
  measure: Measure;
  isStopping: boolean;
  onStop(): void;
}

function Running({ phase, measure: { done, total, text }, isStopping, onStop }: RunningProps) {
  return (
    <>
      <div class="field">
        <b role="status">{isStopping ? "Stopping" : phase ? (PHASES[phase] ?? "Working") : "Starting"}…</b>
        <span class="muted">{total > 0 && text}</span>
      </div>
      {total > 0 ? (
        <progress key="known" aria-label="Progress" value={done} max={total} />
      ) : (
        <progress key="unknown" aria-label="Progress" />
      )}
      <div class="buttons">
        <button type="button" onClick={onStop}>
          Cancel
        </button>
      </div>
    </>
  );
}
