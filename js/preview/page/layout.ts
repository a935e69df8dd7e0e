// Lays a bucket's files out as boxes: a row for each level, across the key range, with areas in proportion to bytes.

import type { BucketFiles, FileInfo } from "../../plan.js";
import type { Task, Work } from "./bucket-work.js";

/** A file is `reached` if postponed rows may be merged with it. */
export type Fate = "kept" | "rewritten" | "reached" | "moved" | "new";

/** One file or, in a crowded level, several. */
export interface Shape {
  fate: Fate;
  level: number;
  count: number;
  bytes: number;
  records: number;
  deletedRecords: number;
  from: number;
  to: number;
  file?: FileInfo | undefined;
}

/** `left` and `width` are shares of the row; `top` and `height` are pixels. */
export interface Box extends Shape {
  left: number;
  width: number;
  top: number;
  height: number;
}

export interface Row {
  level: number;
  height: number;
  before: Box[];
  after: Box[];
}

/** The height of all the bucket's bytes, spread over the whole key range. */
const FULL_HEIGHT = { levels: 96, append: 44 };
const TALLEST_STACK = 150;
const LEAST_HEIGHT = 4;
const LEAST_WIDTH = 0.008;
const GAP = 1;
const MOST_BOXES = { overlapping: 32, apart: 80 };

export function layOut(bucket: BucketFiles, work: Work | undefined): Row[] {
  const task = work?.task;
  const fates = new Map<string, Fate>();
  for (const { name } of task?.rewrites.flat() ?? []) fates.set(name, "rewritten");
  for (const { name } of task?.moves ?? []) fates.set(name, "moved");
  const before = bucket.files.map((file): Shape => {
    const [from, to] = file.keyRange;
    const { level, bytes, records } = file;
    const fate = fates.get(file.name) ?? (work?.placement?.merges ? "reached" : "kept");
    return { fate, level, count: 1, bytes, records, deletedRecords: file.deletedRecords ?? 0, from, to, file };
  });
  const after = task && !task.placement ? shapesAfter(before, task) : [];
  const hasLevels = bucket.topLevel > 0;
  const levels = [...new Set([...before, ...after].map(({ level }) => level))].sort((a, b) => a - b);
  const boxesAt = (shapes: Shape[], level: number): Shape[] => {
    const most = hasLevels && level === 0 ? MOST_BOXES.overlapping : MOST_BOXES.apart;
    return grouped(
      shapes.filter((shape) => shape.level === level),
      most,
    );
  };
  const shapes = levels.map((level) => ({ level, before: boxesAt(before, level), after: boxesAt(after, level) }));
  const rowsAt = (fullHeight: number): Row[] =>
    shapes.map((row) => {
      const stack = (side: Shape[]): Box[] => stacked(side, fullHeight, Math.max(sum(before, "bytes"), 1));
      const sides = { before: stack(row.before), after: stack(row.after) };
      const height = Math.max(...[...sides.before, ...sides.after].map((box) => box.top + box.height));
      return { level: row.level, height, ...sides };
    });
  const fullHeight = hasLevels ? FULL_HEIGHT.levels : FULL_HEIGHT.append;
  const rows = rowsAt(fullHeight);
  const tallest = Math.max(...rows.map((row) => row.height));
  return tallest > TALLEST_STACK ? rowsAt((fullHeight * TALLEST_STACK) / tallest) : rows;
}

export function sum<Key extends string>(items: Record<Key, number>[], key: Key): number {
  return items.reduce((total, item) => total + item[key], 0);
}

function shapesAfter(before: Shape[], { rewrites, outputLevel, estimate }: Task): Shape[] {
  const staying = before.filter(({ fate }) => fate !== "rewritten");
  const byName = new Map(before.map((shape) => [shape.file?.name, shape]));
  const undeleted = (shape: Shape): number => shape.records - shape.deletedRecords;
  // A group that holds only deleted rows leaves no file.
  const groups = rewrites
    .map((files) => ({ ...joined(files.flatMap(({ name }) => byName.get(name) ?? [])), count: 1 }))
    .sort((a, b) => undeleted(b) - undeleted(a))
    .slice(0, estimate.filesAfter - staying.length)
    .sort((a, b) => a.from - b.from);
  const shrinking = estimate.newBytes / Math.max(sum(groups, "bytes"), 1);
  // The plan tells only how many files there will be in all. The spare ones go where files would be biggest.
  for (let spare = estimate.filesAfter - staying.length - groups.length; spare > 0 && groups.length > 0; spare--) {
    groups.reduce((a, b) => (b.bytes / b.count > a.bytes / a.count ? b : a)).count++;
  }
  const written = groups.flatMap(({ count, bytes, from, to }) =>
    Array.from({ length: count }, (_, index): Shape => {
      const at = (part: number): number => from + ((to - from) * part) / count;
      const figures = { count: 1, bytes: (bytes * shrinking) / count, records: 0, deletedRecords: 0 };
      return { fate: "new", level: outputLevel, ...figures, from: at(index), to: at(index + 1) };
    }),
  );
  return [...staying.map((shape) => (shape.fate === "moved" ? { ...shape, level: outputLevel } : shape)), ...written];
}

/** Joins neighbours that share a fate until about `most` are left. */
function grouped(shapes: Shape[], most: number): Shape[] {
  if (shapes.length <= most) return shapes;
  const size = Math.ceil(shapes.length / most);
  const sorted = shapes.toSorted((a, b) => a.from - b.from);
  return [...new Set(sorted.map(({ fate }) => fate))].flatMap((fate) => {
    const alike = sorted.filter((shape) => shape.fate === fate);
    const length = Math.ceil(alike.length / size);
    return Array.from({ length }, (_, index) => joined(alike.slice(index * size, (index + 1) * size)));
  });
}

function joined(shapes: Shape[]): Shape {
  return shapes.reduce((all, shape) => ({
    fate: all.fate,
    level: all.level,
    count: all.count + shape.count,
    bytes: all.bytes + shape.bytes,
    records: all.records + shape.records,
    deletedRecords: all.deletedRecords + shape.deletedRecords,
    from: Math.min(all.from, shape.from),
    to: Math.max(all.to, shape.to),
  }));
}

/** Each box takes the highest place where it meets none whose keys it shares. */
function stacked(shapes: Shape[], fullHeight: number, allBytes: number): Box[] {
  const boxes: Box[] = [];
  for (const shape of shapes) {
    const width = Math.max(shape.to - shape.from, LEAST_WIDTH);
    const share = Math.min(shape.bytes / allBytes / width, 1);
    const height = Math.max(Math.round(share * fullHeight), LEAST_HEIGHT);
    let top = 0;
    const overlapping = boxes.filter((box) => box.from < shape.to && shape.from < box.to);
    for (const other of overlapping.sort((a, b) => a.top - b.top)) {
      if (other.top < top + height + GAP) top = Math.max(top, other.top + other.height + GAP);
    }
    boxes.push({ ...shape, left: Math.min(shape.from, 1 - width), width, top, height });
  }
  return boxes;
}
