// Aligned cells for a terminal, and guesses at typos.

import { printable } from "../wording.js";

const WIDE = /[\p{Emoji_Presentation}\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff00-\uff60]/gu;

/** How many cells of a terminal the text takes. */
export function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length;
  return [...text.replace(/\p{Mn}/gu, "").replace(WIDE, "..")].length;
}

export function pad(text: string, width: number, toRight: boolean): string {
  const padding = " ".repeat(Math.max(0, width - widthOf(text)));
  return toRight ? padding + text : text + padding;
}

/** Indented lines with aligned cells. `alignment` has an `r` for each column that is set to the right. */
export function columns(rows: string[][], alignment = ""): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, widthOf(cell));
  }
  const padded = (cell: string, index: number): string => pad(cell, widths[index] ?? 0, alignment[index] === "r");
  return cells.map((row) => `  ${row.map(padded).join("   ")}`.trimEnd());
}

/** The candidate that `word` is most likely a typo of. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const scored = candidates.map((name) => ({ name, distance: editDistance(word.toLowerCase(), name.toLowerCase()) }));
  const best = scored.sort((a, b) => a.distance - b.distance)[0];
  return best && best.distance <= Math.max(2, word.length / 4) && best.distance < word.length ? best.name : undefined;
}

function editDistance(from: string, to: string): number {
  let above = Array.from({ length: to.length + 1 }, (_, index) => index);
  for (let row = 0; row < from.length; row++) {
    const current = [row + 1];
    for (let column = 0; column < to.length; column++) {
      const replaced = (above[column] ?? 0) + (from[row] === to[column] ? 0 : 1);
      current.push(Math.min(replaced, (above[column + 1] ?? 0) + 1, (current[column] ?? 0) + 1));
    }
    above = current;
  }
  return above[to.length] ?? 0;
}

/** A time that no date can hold stays a number. */
export function utcTime(millis: number): string {
  return new Date(millis).toJSON()?.replace(/T(.*)\..*/, " $1 UTC") ?? String(millis);
}
