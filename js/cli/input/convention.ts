// Holds each column to one way of spelling, where a value could have been meant in the other way.

import { inputError, type Place } from "./dialect.js";

export interface Example {
  place: Place;
  text: string;
}

/** A choice that each column makes once, such as its decimal mark. */
export class Convention<Choice extends string> {
  /** By column: the first value that showed its choice. */
  readonly #settled = new Map<string | undefined, Example & { choice: Choice }>();

  constructor(
    private readonly descriptions: Record<Choice, string>,
    private readonly hint: string,
  ) {}

  /** Refuses a value that contradicts an earlier one of its column. */
  observe(choice: Choice, { place, text }: Example): void {
    const first = this.#settled.get(place.column);
    if (!first) {
      this.#settled.set(place.column, { choice, place, text });
    } else if (first.choice !== choice) {
      const where = `line ${first.place.line}${first.place.file === place.file ? "" : ` of ${first.place.file}`}`;
      const earlier = `"${first.text}" on ${where} was read with ${this.descriptions[first.choice]}`;
      throw inputError(place, `"${text}" has ${this.descriptions[choice]}, but ${earlier}`, this.hint);
    }
  }
}
