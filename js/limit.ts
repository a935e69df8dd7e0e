// The limits that a host must check before the core sees the bytes. `docs/limits.md` lists them.

import { LithifyError, messageOf } from "./errors.js";

/** The same as `DOCUMENT_BYTES` in `src/spec/limits.rs`. */
const MOST_DOCUMENT_BYTES = 128 << 20;

/** For the `mostBytes` of `Store.get`. */
export function ensureWithin(bytes: number, mostBytes = Infinity): void {
  if (bytes <= mostBytes) return;
  throw new LithifyError("unsupported", `it is past the limit of ${mostBytes} bytes in a metadata file`);
}

/** For a plan, or the messages of one commit. */
export function ensureDocumentWithin(bytes: number, file?: string): void {
  if (bytes <= MOST_DOCUMENT_BYTES) return;
  const cause = `it is past the limit of ${MOST_DOCUMENT_BYTES} bytes in a plan or in messages`;
  const hint = "If it is the right input, make smaller plans, or commit the messages in parts.";
  throw new LithifyError("unsupported", file === undefined ? cause : `${file}: ${cause}`, { file, hint });
}

/** A plan or messages as JSON. It gives up as soon as the text must pass the limit. */
export function documentJson(document: unknown): string {
  let leastBytes = 0;
  function count(this: unknown, key: string, value: unknown): unknown {
    if (value === undefined && !Array.isArray(this)) return value;
    leastBytes += 1 + (Array.isArray(this) ? 0 : key.length) + (typeof value === "string" ? value.length : 0);
    ensureDocumentWithin(leastBytes);
    return value;
  }
  let json: string;
  try {
    json = JSON.stringify(document ?? null, count);
  } catch (cause) {
    if (cause instanceof LithifyError) throw cause;
    throw new LithifyError("invalid-input", `a plan or messages must be plain JSON: ${messageOf(cause)}`, { cause });
  }
  ensureDocumentWithin(json?.length ?? 0);
  return json ?? "null";
}
