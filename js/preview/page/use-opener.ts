// Opens a table or a warehouse, and holds what is open.

import { useEffect, useRef, useState } from "preact/hooks";
import type { Progress, TableStatus } from "../../plan.js";
import { type Failure, failureOf, type Outcome, type Setting } from "../questions.js";
import type { View } from "./address.js";
import { NO_SERVER, NO_WORKER } from "./messages.js";
import type { Finder } from "./opening.js";
import { readSnapshot, type Snapshot } from "./reading.js";
import { RemoteInspector } from "./remote.js";
import type { Source } from "./source.js";

export interface OpenTable {
  inspector: RemoteInspector;
  /** A table whose newest snapshot is damaged is still shown, for its findings. */
  newest: Outcome<Snapshot>;
  /** What is shown of it first. */
  view: View;
}

export interface OpenWarehouse {
  source: Source;
  setting: Setting;
  tables: TableStatus[];
}

interface Opened {
  table?: OpenTable | undefined;
  /** The warehouse that is shown, or that the table was reached from. */
  parent?: Source | undefined;
  /** Its tables, for as long as nothing suggests that they have changed. */
  warehouse?: OpenWarehouse | undefined;
}

const NOTHING: Opened = { table: undefined, parent: undefined, warehouse: undefined };

interface State extends Opened {
  /** Why the last attempt failed. What was open before it stays. */
  failed?: { failure: Failure; source: Source | undefined } | undefined;
  opening?: { progress?: Progress } | undefined;
}

export interface Opener extends State {
  /** `within` is what stays open around a table. */
  open(find: Finder, view: View, within?: Pick<Opened, "parent" | "warehouse">): Promise<void>;
  /** Gives up the attempt that is under way, and leaves only this open. */
  show(opened: Opened): void;
}

export function useOpener(): Opener {
  const [state, setState] = useState<State>({});
  const attempt = useRef<{ inspector?: RemoteInspector } | undefined>(undefined);
  useEffect(() => () => state.table?.inspector.close(), [state.table]);

  const abandon = (): void => {
    attempt.current?.inspector?.close();
    attempt.current = undefined;
  };
  const open: Opener["open"] = async (find, view, within) => {
    abandon();
    const own: { inspector?: RemoteInspector } = {};
    attempt.current = own;
    const update = (news: State): void => {
      if (attempt.current === own) setState((old) => ({ ...old, ...news }));
    };
    const end = (outcome: State): void => {
      if (!outcome.table) own.inspector?.close();
      update({ ...outcome, opening: undefined });
      if (attempt.current === own) attempt.current = undefined;
    };
    update({ failed: undefined, opening: {} });
    try {
      const source = await find();
      if (!source || attempt.current !== own) return end({});
      own.inspector = new RemoteInspector(source, { branch: view.branch, timeZone: view.timeZone, jdk: view.jdk });
      const found = await read(own.inspector, view, (progress) => update({ opening: { progress } }));
      if (found.value) return end({ ...NOTHING, ...within, ...found.value });
      const isShown = source === (state.table?.inspector.source ?? state.parent);
      if (attempt.current === own) end({ failed: { failure: await explained(found.failure, isShown), source } });
    } catch (thrown) {
      end({ failed: { failure: failureOf(thrown), source: undefined } });
    }
  };
  const show: Opener["show"] = ({ table, parent, warehouse }) => {
    abandon();
    setState({ table, parent, warehouse });
  };
  return { ...state, open, show };
}

/** What is not a table may hold tables. */
async function read(
  inspector: RemoteInspector,
  view: View,
  onProgress: (progress: Progress) => void,
): Promise<Outcome<Opened>> {
  const { source, setting } = inspector;
  const readWarehouse = async (): Promise<Outcome<Opened>> => {
    const status = await inspector.ask("status", { path: source.name, onProgress });
    if (status.failure) return status;
    return { value: { parent: source, warehouse: { source, setting, tables: status.value.tables } } };
  };
  if (source.kind === "catalog" && source.table === null) return readWarehouse();
  const newest = await readSnapshot(inspector);
  if (newest.value || newest.failure.code === "corrupt") return { value: { table: { inspector, newest, view } } };
  if (newest.failure.code !== "not-a-table") return newest;
  const warehouse = await readWarehouse();
  const holdsNothing = warehouse.failure?.code === "not-a-table" || warehouse.failure?.code === "unsupported";
  return holdsNothing ? newest : warehouse;
}

/** A browser hides why a request failed, so a server that has stopped looks like a fault of CORS or of the worker. */
async function explained(failure: Failure, hasAnsweredBefore: boolean): Promise<Failure> {
  if (failure === NO_WORKER && !(await fetch("site.json", { cache: "no-store" }).catch(() => undefined))) {
    return NO_SERVER;
  }
  return hasAnsweredBefore ? { ...failure, message: failure.message.replace(/ If it is up, .*/s, "") } : failure;
}
