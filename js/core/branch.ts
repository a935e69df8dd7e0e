// Ties a branch to a store, so that every operation on that store is one on the branch.

import type { Store } from "../store.js";

const BRANCH = Symbol("branch");

/** The same files. The core finds the branch's own among them. */
export function onBranch(store: Store, branch: string | undefined): Store {
  if (branch === undefined) return store;
  // Methods are bound, since a store of the user's may keep private state.
  const get = (_: object, key: PropertyKey): unknown => {
    const value: unknown = key === BRANCH ? branch : Reflect.get(store, key);
    return typeof value === "function" ? value.bind(store) : value;
  };
  return new Proxy<Store & { [BRANCH]: string }>({ ...store, [BRANCH]: branch }, { get });
}

export function withBranchOf(store: Store & { [BRANCH]?: string }, args: object): object {
  return store[BRANCH] === undefined ? args : { ...args, branch: store[BRANCH] };
}
