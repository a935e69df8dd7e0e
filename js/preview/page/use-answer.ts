import { useEffect, useState } from "preact/hooks";
import type { History, Progress, Validation } from "../../plan.js";
import type { Outcome } from "../questions.js";
import type { RemoteInspector } from "./remote.js";

interface Answers {
  history: History;
  validate: Validation;
}

/** A question that reads every snapshot: its outcome, or how far it has come. */
export interface Pending<T> {
  outcome?: Outcome<T> | undefined;
  progress?: Progress | undefined;
}

export function useAnswer<Name extends keyof Answers>(inspector: RemoteInspector, name: Name): Pending<Answers[Name]> {
  const [state, setState] = useState<Pending<unknown> & { inspector: RemoteInspector }>();
  useEffect(() => {
    let isWanted = true;
    const update = (news: Pending<unknown>): void => void (isWanted && setState({ inspector, ...news }));
    void inspector
      .ask<keyof Answers>(name, { onProgress: (progress) => update({ progress }) })
      .then((outcome) => update({ outcome }));
    return () => {
      isWanted = false;
    };
  }, [inspector, name]);
  return state?.inspector === inspector ? (state as Pending<Answers[Name]>) : {};
}
