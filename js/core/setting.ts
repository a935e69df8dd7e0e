// Ties what a table was opened with to its store, so that every operation on that store has it.

import type { Store } from "../store.js";
import type { JvmOptions, OpenOptions } from "../types.js";

const SETTING = Symbol("setting");

export type Setting = Pick<OpenOptions, "branch" | keyof JvmOptions>;

/** The same files. The core finds a branch's own among them. */
export function withSetting(store: Store, { branch, timeZone, jdk }: Setting): Store {
  if (branch === undefined && timeZone === undefined && jdk === undefined) return store;
  const setting = { branch, timeZone, jdk };
  // Methods are bound, since a store of the user's may keep private state.
  const get = (_: object, key: PropertyKey): unknown => {
    const value: unknown = key === SETTING ? setting : Reflect.get(store, key);
    return typeof value === "function" ? value.bind(store) : value;
  };
  return new Proxy<Store & { [SETTING]: Setting }>({ ...store, [SETTING]: setting }, { get });
}

/** What one call says of the JVMs wins over what the table was opened with. */
export function settingOf(store: Store & { [SETTING]?: Setting }, call: JvmOptions = {}): Setting {
  const { branch, timeZone, jdk } = store[SETTING] ?? {};
  return { branch, timeZone: call.timeZone ?? timeZone, jdk: call.jdk ?? jdk };
}
