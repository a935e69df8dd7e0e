// What the process exits with after each kind of error.

import type { ErrorCode } from "../errors.js";

export const EXIT_STATUS: Record<ErrorCode, number> = {
  corrupt: 1,
  "invalid-input": 2,
  "not-a-table": 2,
  "memory-limit": 2,
  unsupported: 3,
  conflict: 4,
  storage: 5,
  internal: 70,
  aborted: 130,
};

/** What most needs a person comes first. */
const WORST_FIRST: ErrorCode[] = [
  "internal",
  "corrupt",
  "storage",
  "unsupported",
  "memory-limit",
  "invalid-input",
  "not-a-table",
  "conflict",
  "aborted",
];

/** Zero if there is no error. */
export function statusOfWorst(codes: ErrorCode[]): number {
  const worst = WORST_FIRST.find((code) => codes.includes(code));
  return worst === undefined ? 0 : EXIT_STATUS[worst];
}
