// What the page asks about a table or a warehouse. Its Web Worker answers, or its server.

import type { Catalog } from "../catalog.js";
import { LithifyError, messageOf } from "../errors.js";
import type * as PlanBuild from "../plan.js";
import type { Store } from "../store.js";
import type { OpenOptions, OperationOptions, Progress } from "../types.js";

const ABOUT_A_TABLE = ["info", "files", "history", "plan", "validate"] as const;

/** What a table is opened with. */
export type Setting = Pick<OpenOptions, "branch" | "timeZone" | "jdk">;

export interface Answerer extends Pick<PlanBuild.Inspector, (typeof ABOUT_A_TABLE)[number]> {
  status(options?: PlanBuild.ListOptions): Promise<PlanBuild.Status>;
}

export interface Question {
  name: keyof Answerer;
  options: object;
  setting: Setting;
}

/** An error as plain data, since a message keeps none of an error's own fields. */
export interface Failure {
  message: string;
  code?: string;
  hint?: string | undefined;
}

export type Outcome<T> = { value: T; failure?: undefined } | { value?: undefined; failure: Failure };

/** Any number of reports of progress come before the outcome. */
export type Reply = { progress: Progress } | Outcome<unknown>;

export type Build = Pick<typeof PlanBuild, "openTable" | "status">;

export async function answer(
  build: Build,
  where: Store | Catalog,
  { name, options, setting: { branch, timeZone, jdk } }: Question,
  watching: OperationOptions,
): Promise<Outcome<unknown>> {
  const call = { ...options, ...watching, timeZone, jdk };
  try {
    if (name === "status") return { value: await build.status(where, call) };
    // The table of the full build has methods that write, too.
    if (!ABOUT_A_TABLE.includes(name)) throw new LithifyError("invalid-input", "the preview only reads");
    return { value: await (await build.openTable(where, { branch, timeZone, jdk }))[name](call) };
  } catch (thrown) {
    return { failure: failureOf(thrown) };
  }
}

export function failureOf(thrown: unknown): Failure {
  if (!(thrown instanceof LithifyError)) return { message: messageOf(thrown) };
  const { message, code, hint } = thrown;
  return { message, code, hint };
}
