// Numbers and sentences as the page shows them.

import type { Progress } from "../../plan.js";
import { count, plural } from "../../wording.js";
import { forThePage } from "./advice.js";

export { count, likelyEnd, overlapsOf, plural, range, size, sums } from "../../wording.js";

const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function short(value: number): string {
  return value < 100_000 ? value.toLocaleString("en") : SHORT.format(value);
}

export function moment(millis: number): string {
  return new Date(millis).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/**
 * The core's messages follow "lithify: " on a terminal. One that begins with a name or a path keeps its case, and one
 * that ends in an address gets no full stop.
 */
export function sentence(text: string): string {
  const begun = forThePage(text).replace(/^(?!lithify)[a-z](?=[a-z]*[ ,])/, (letter) => letter.toUpperCase());
  return /[.?]$|\/\/\S+$/.test(begun) ? begun : `${begun}.`;
}

export function snapshotsDone(progress: Progress | undefined): string {
  return progress?.total ? `${count(progress.done)} of ${plural(progress.total, "snapshot")}` : "";
}

export function sentences(texts: (string | null | undefined)[]): string {
  return texts.flatMap((text) => (text ? [sentence(text)] : [])).join(" ");
}
