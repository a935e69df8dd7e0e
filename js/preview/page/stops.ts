// The versions of a table that its timeline steps through.

import type { FileList, History, SnapshotInfo } from "../../plan.js";
import type { Version } from "./reading.js";

/** Until the history has been read, only this many of the newest snapshots are offered. */
const MOST_UNREAD = 10_000;

export type Stop = Pick<SnapshotInfo, "snapshot" | "tags" | "hasExpired"> & Partial<SnapshotInfo>;

/** Oldest first. They end at the snapshot that the page has opened, although a catalog may know newer ones by now. */
export function stopsOf(history: History | undefined, newest: FileList | undefined): Stop[] {
  const last = newest?.snapshot ?? null;
  if (history) return history.snapshots.filter((stop) => !newest || stop.hasExpired || stop.snapshot <= (last ?? 0));
  if (last === null) return [];
  const length = Math.min(last - (newest?.earliestSnapshot ?? last) + 1, MOST_UNREAD);
  return Array.from({ length }, (_, index) => ({ snapshot: last - length + 1 + index, tags: [], hasExpired: false }));
}

export function versionAt({ snapshot, tags: [tag], hasExpired }: Stop): Version {
  return hasExpired ? { tag } : { snapshot };
}

/** Gives -1 for a version that is not among them. */
export function indexOfVersion(stops: Stop[], { snapshot, tag }: Version): number {
  if (tag !== undefined) return stops.findIndex(({ tags }) => tags.includes(tag));
  return stops.findLastIndex((stop) => !stop.hasExpired && (snapshot === undefined || stop.snapshot === snapshot));
}
