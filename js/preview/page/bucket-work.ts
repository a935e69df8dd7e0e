// Finds what a plan means for each bucket.

import type { BucketFiles, EstimatedPlan, Placement } from "../../plan.js";

export type Task = EstimatedPlan["tasks"][number];

/** A bucket has a task of its own, or is reached by the task that places its partition's postponed rows. */
export type Work = { task: Task; placement?: undefined } | { task?: undefined; placement: Placement };

/** Partitions whose values are null or blank share a folder, so only its files tell which bucket a task is for. */
export function workByBucket(buckets: BucketFiles[], tasks: Task[]): Map<BucketFiles, Work> {
  const byPath = new Map<string, Task>();
  for (const task of tasks) {
    for (const { name } of [...task.rewrites.flat(), ...task.moves]) byPath.set(`${task.directory}/${name}`, task);
  }
  const work = new Map<BucketFiles, Work>();
  const placements = new Map<string, Placement>();
  for (const bucket of buckets) {
    const task = bucket.files.map(({ name }) => byPath.get(`${bucket.directory}/${name}`)).find(Boolean);
    if (task) work.set(bucket, { task });
    if (task?.placement) placements.set(JSON.stringify(bucket.partition), task.placement);
  }
  for (const bucket of placements.size > 0 ? buckets : []) {
    const placement = placements.get(JSON.stringify(bucket.partition));
    if (placement && !work.has(bucket)) work.set(bucket, { placement });
  }
  return work;
}
