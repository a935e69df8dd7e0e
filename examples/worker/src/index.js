// Keeps the tables in an R2 bucket compacted. wrangler.jsonc names the tables and the budget.

import { route } from "./routes.js";
import { compact, describe, open, tablesOf } from "./tables.js";
import { consume, enqueue } from "./tasks.js";

export default {
  async scheduled(_controller, env) {
    const failed = [];
    for (const name of tablesOf(env)) {
      try {
        const outcome = env.TASKS
          ? await enqueue(env, name, await (await open(env, name)).plan(env.PLAN))
          : await compact(env, name, env.PLAN);
        console.log({ table: name, ...outcome });
      } catch (error) {
        // One bad table must not starve the others.
        console.error({ table: name, error: describe(error) });
        failed.push(name);
      }
    }
    if (failed.length > 0) throw new Error(`could not compact ${failed.join(", ")}`);
  },

  async queue(batch, env) {
    for (const message of batch.messages) await consume(env, message);
  },

  fetch: route,
};
