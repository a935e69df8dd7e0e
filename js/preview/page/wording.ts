// Numbers and sentences as the page shows them.

export { count, plural, printable, size } from "../../wording.js";

const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function short(value: number): string {
  return value < 100_000 ? value.toLocaleString("en") : SHORT.format(value);
}

export function moment(millis: number): string {
  return new Date(millis).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** The core's messages follow "lithify: " on a terminal. One that begins with a name or a path keeps its case. */
export function sentence(text: string): string {
  const begun = text.replace(/^(?!lithify)[a-z](?=[a-z]*[ ,])/, (letter) => letter.toUpperCase());
  return /[.?]$/.test(begun) ? begun : `${begun}.`;
}
