// Opens a table, and holds the one that is open.

import { useEffect, useRef, useState } from "preact/hooks";
import type { View } from "./address.js";
import { type Failure, failureOf, NO_WORKER } from "./messages.js";
import { RemoteTable } from "./remote.js";
import type { Source } from "./source.js";
import { type OpenTable, readSnapshot } from "./table-view.js";
import type { Finder } from "./welcome.js";

interface State {
  opened?: OpenTable | undefined;
  /** Why the last attempt failed. The table that was open before it stays. */
  failed?: { failure: Failure; source: Source | undefined } | undefined;
  isOpening?: boolean;
}

export interface Opener extends State {
  open(find: Finder, view?: View): Promise<void>;
  /** Gives up the attempt that is under way. */
  cancel(): void;
  close(): void;
}

export function useOpener(): Opener {
  const [state, setState] = useState<State>({});
  const attempt = useRef<{ table?: RemoteTable } | undefined>(undefined);
  useEffect(() => () => state.opened?.table.close(), [state.opened]);

  const abandon = (): void => {
    attempt.current?.table?.close();
    attempt.current = undefined;
  };
  const open: Opener["open"] = async (find, view = {}) => {
    abandon();
    const own: { table?: RemoteTable } = {};
    attempt.current = own;
    setState(({ opened }) => ({ opened, isOpening: true }));
    const end = (outcome: State): void => {
      if (attempt.current !== own) return;
      if (!outcome.opened) own.table?.close();
      attempt.current = undefined;
      setState(({ opened }) => ({ opened, ...outcome }));
    };
    try {
      const source = await find();
      if (!source || attempt.current !== own) return end({});
      const table = new RemoteTable(source);
      own.table = table;
      const newest = await readSnapshot(table);
      if (!newest.failure || newest.failure.code === "corrupt") return end({ opened: { table, newest, view } });
      if (attempt.current !== own) return;
      end({ failed: { failure: await explained(newest.failure, source === state.opened?.table.source), source } });
    } catch (thrown) {
      end({ failed: { failure: failureOf(thrown), source: undefined } });
    }
  };
  const leave = (keep: (state: State) => State) => (): void => {
    abandon();
    setState(keep);
  };
  return { ...state, open, cancel: leave(({ opened }) => ({ opened })), close: leave(() => ({})) };
}

/** A browser hides why a request failed, so a server that has stopped looks like a fault of CORS or of the worker. */
async function explained(failure: Failure, hasAnsweredBefore: boolean): Promise<Failure> {
  if (failure === NO_WORKER && !(await fetch("site.json", { cache: "no-store" }).catch(() => undefined))) {
    return { message: "the server of this page does not answer", hint: "If it is lithify preview, start that again." };
  }
  return hasAnsweredBefore ? { ...failure, message: failure.message.replace(/ If it is up, .*/s, "") } : failure;
}
