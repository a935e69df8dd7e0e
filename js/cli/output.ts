// Results go to stdout, everything else to stderr.

import { LithifyError } from "../errors.js";
import { printable } from "../wording.js";

// Each write reports its own failure.
process.stdout.on("error", () => {});
process.stderr.on("error", () => {});

/** Resolves once the chunk is taken, so that a slow reader holds us back. */
export function write(chunk: string | Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => {
    const done = (error?: NodeJS.ErrnoException | null): void => {
      // The reader, such as `head`, has all it wants.
      if (error?.code === "EPIPE") process.exit();
      if (error) reject(new LithifyError("storage", `cannot write the output: ${error.message}`));
      else resolve();
    };
    try {
      process.stdout.write(chunk, done);
    } catch (error) {
      done(error as Error);
    }
  });
}

export function print(lines: string[]): Promise<void> {
  return write(asText(lines));
}

export function printJson(value: unknown): Promise<void> {
  const escaped = (character: string): string => `\\u00${character.charCodeAt(0).toString(16)}`;
  return write(`${JSON.stringify(value, null, 2).replace(/[\x7f-\x9f]/g, escaped)}\n`);
}

export function warn(lines: string[]): void {
  process.stderr.write(asText(lines));
}

/** Resolves once stderr has taken, or refused, all that it was given. */
export function flushWarnings(): Promise<void> {
  return new Promise((resolve) => process.stderr.write("", () => resolve()));
}

function asText(lines: string[]): string {
  return lines.map((line) => `${printable(line)}\n`).join("");
}
