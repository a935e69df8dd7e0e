// Commit messages in Java's binary form.

import { run } from "./core/driver.js";
import { LithifyError } from "./errors.js";
import { documentJson, ensureDocumentWithin } from "./limit.js";
import { memoryStore } from "./stores/memory.js";
import type { CommitMessage } from "./types.js";

/**
 * Reads messages that Java or pypaimon serialized, in versions 12 to 14: the version and the number of messages as
 * big-endian 32-bit integers, then each message's bytes.
 */
export async function messagesFromJava(bytes: Uint8Array): Promise<CommitMessage[]> {
  if (!(bytes instanceof Uint8Array)) throw new LithifyError("invalid-input", "expected a Uint8Array");
  ensureDocumentWithin(bytes.length);
  return run({ store: memoryStore(), setting: {} }, "fromJava", {}, { operand: bytes });
}

/**
 * The reverse. Java 2.0.0 reads version 12, the default, and pypaimon 2.1 version 14. None has the `origin`, and before 14
 * the snapshot that the work began from is dropped too; anything else that the version lacks is refused.
 */
export async function messagesToJava(
  messages: readonly CommitMessage[],
  options: { version?: 12 | 13 | 14 | undefined } = {},
): Promise<Uint8Array> {
  return run({ store: memoryStore(), setting: {} }, "toJava", options, { operand: documentJson(messages) });
}
