// The flag that chooses partitions.

import type { Flag, Invocation } from "./command.js";

export const PARTITION_FLAG: Flag = {
  value: "K=V",
  repeats: true,
  help: "only these partitions; values of one column are alternatives",
};

/** Every combination of one value for each column. */
export function partitionsOf(invocation: Invocation): Record<string, string>[] | undefined {
  const values = new Map<string, string[]>();
  for (const [column, value] of invocation.pairs("partition", "COLUMN=VALUE")) {
    values.set(column, [...(values.get(column) ?? []), value]);
  }
  let partitions: Record<string, string>[] = [{}];
  for (const [column, choices] of values) {
    partitions = partitions.flatMap((partial) => choices.map((value) => ({ ...partial, [column]: value })));
  }
  return values.size === 0 ? undefined : partitions;
}
