import { LithifyError, openTable } from "lithify";
import { r2Store } from "lithify/stores/r2";

export function tablesOf(env) {
  if (!Array.isArray(env.TABLES)) throw new LithifyError("invalid-input", "TABLES must be a JSON array of paths");
  return env.TABLES;
}

/** Makes a new store each time, since an invocation may not wait on another's requests. */
export async function open(env, name) {
  if (!tablesOf(env).includes(name)) throw new LithifyError("not-a-table", "TABLES does not name this table");
  return openTable(r2Store(env.BUCKET, name));
}

/** Cloudflare ends an invocation by then, perhaps without running its `finally`. */
const LONGEST_TURN_MILLIS = 15 * 60_000;
let busyUntil = 0;

/** Invocations may share an isolate and its 128 MB, so they take turns. They poll, since they may share no promise. */
export async function compact(env, name, options) {
  while (Date.now() < busyUntil) await scheduler.wait(100);
  busyUntil = Date.now() + LONGEST_TURN_MILLIS;
  try {
    return await (await open(env, name)).compact({ ...options, ...env.COMPACT });
  } finally {
    busyUntil = 0;
  }
}

export function describe(error) {
  const { code = "internal", message, file, hint } = error;
  return { code, message, file, hint };
}
