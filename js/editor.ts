// What a table's owner does to its rows and its schema.

import { type Condition, conditionJson } from "./condition.js";
import { run } from "./core/driver.js";
import { chunksOf } from "./core/input/chunks.js";
import { partitionsAsText, plainOptions, valuesAsText } from "./core/options.js";
import type { OpenedStore } from "./core/stepping.js";
import { overwriteWith } from "./core/write.js";
import type {
  Altered,
  AlterOptions,
  DeleteRowsOptions,
  Edited,
  Erased,
  EraseOptions,
  OverwriteOptions,
  Repaired,
  RepairOptions,
  Rescaled,
  RescaleOptions,
  RollbackOptions,
} from "./edit-types.js";
import type { WriteInput } from "./types.js";

/** Each of these commits by itself, and takes `dryRun`. */
export interface Editor {
  /** Replaces the rows of some partitions in one snapshot. It is a conflict if another writer changes them meanwhile. */
  overwrite(input: WriteInput, options?: OverwriteOptions): Promise<Edited>;
  /** Deletes the rows for which the condition is true. Older snapshots keep them. */
  delete(where: Condition, options?: DeleteRowsOptions): Promise<Edited>;
  /** Deletes those rows, removes every stored copy with the history that needs it, and proves that none is left. */
  erase(where: Condition, options?: EraseOptions): Promise<Erased>;
  /** Commits a new snapshot with the rows of an earlier one. */
  rollback(options: RollbackOptions): Promise<Edited>;
  /** Changes columns and options. No data file is touched. */
  alter(changes: AlterOptions): Promise<Altered>;
  /** Rewrites partitions into another number of buckets. A dry run's `tasks` can each be passed back, anywhere. */
  rescale(options: RescaleOptions): Promise<Rescaled>;
  /** Mends what `validate` finds. Damage that is left does not reject: see `ok`. */
  repair(options?: RepairOptions): Promise<Repaired>;
}

/** @internal */
export function editorIn(opened: OpenedStore): Editor {
  const matching = (where: Condition): { operand: string } => ({ operand: JSON.stringify(conditionJson(where)) });
  return {
    overwrite: async (input, options = {}) => overwriteWith(opened, chunksOf(input, options), options),
    delete: async (where, options = {}) => run(opened, "delete", options, matching(where)),
    erase: async (where, options = {}) => run(opened, "erase", options, matching(where)),
    rollback: (options) => run(opened, "rollback", options),
    async alter(changes) {
      const { set = {}, ...rest } = plainOptions(changes);
      return run(opened, "alter", { ...rest, set: valuesAsText(set) });
    },
    async rescale(options) {
      const { partitions, ...rest } = plainOptions(options);
      return run(opened, "rescale", { ...rest, partitions: partitionsAsText(partitions) });
    },
    repair: (options = {}) => run(opened, "repair", options),
  };
}
