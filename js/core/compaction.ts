// Answers what the core asks while it compacts. `crates/wasm/src/hooks.rs` is the other side.

import { LithifyError } from "../errors.js";
import { documentJson } from "../limit.js";
import type { CompactOptions } from "../plan-types.js";
import { checkOptions, FUNCTION } from "../rules.js";
import { run } from "./driver.js";
import { plainOptions } from "./options.js";
import { planningCall } from "./planning.js";
import type { Question, Results } from "./protocol.js";
import type { RequestServer } from "./requests.js";
import type { OpenedStore } from "./stepping.js";
import { countCores, ThreadPool } from "./threads.js";

export async function runCompaction<Name extends "compact" | "execute" | "compactDryRun">(
  opened: OpenedStore,
  name: Name,
  given: CompactOptions,
): Promise<Results[Name]> {
  const { plan, onNotes, ...rest } = plainOptions(given);
  checkOptions({ onNotes }, { onNotes: FUNCTION });
  const [options, planning] = planningCall(rest);
  const pool = new ThreadPool(opened, rest);
  const answer = async (question: Question, server: RequestServer): Promise<unknown> => {
    switch (question.kind) {
      case "select":
        return planning.answer?.(question, server);
      case "announce":
        return void onNotes?.(question.value);
      case "cores":
        // No thread may start writing if the store will refuse the commit.
        await server.ensureAllowed();
        return countCores();
      case "startThreads":
        return pool.start(question.value);
      case "nextReport":
        return pool.nextReport();
      case "stopThreads":
        return pool.stop();
    }
  };
  const operand = plan === undefined ? undefined : documentJson(plan);
  try {
    return await run(opened, name, options, { ...planning, operand, answer });
  } catch (error) {
    // The core learns only that a thread failed. The error itself, with its cause, stays on this side.
    throw error instanceof LithifyError && error.code === "internal" ? (pool.failure ?? error) : error;
  } finally {
    await pool.close();
  }
}
