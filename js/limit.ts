import { LithifyError } from "./errors.js";

/** For the `mostBytes` of `Store.get`. */
export function ensureWithin(bytes: number, mostBytes = Infinity): void {
  if (bytes <= mostBytes) return;
  throw new LithifyError("unsupported", `it is past the limit of ${mostBytes} bytes in a metadata file`);
}
