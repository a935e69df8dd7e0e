// The options that remote stores share. A misspelt `endpoint` must not send a table to Amazon.

import { atLeast, FUNCTION } from "../../rules.js";

export const ATTEMPTS = { concurrency: atLeast(1), retries: atLeast(0) };
export const NETWORK = { ...ATTEMPTS, timeoutMillis: atLeast(1), fetch: FUNCTION };
