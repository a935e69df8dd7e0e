// Feeds chunks to a write.

import { checkOptions, FUNCTION, type Rules } from "../rules.js";
import type { CommitMessage, WriteOptions } from "../types.js";
import { run } from "./driver.js";
import { plainOptions } from "./options.js";
import type { Chunk } from "./protocol.js";
import { type OpenedStore, unlessAborted } from "./stepping.js";

const HOST_RULES: Rules = {
  onNotes: FUNCTION,
  parquet: ['the export of "lithify/parquet"', (value) => FUNCTION[1]((value as { source?: unknown } | null)?.source)],
};

/** `chunks` is first pulled after the core has checked the options. */
export async function writeChunks(
  opened: OpenedStore,
  chunks: AsyncGenerator<Chunk>,
  options: WriteOptions,
): Promise<CommitMessage[]> {
  const { onNotes, parquet, ...rest } = plainOptions(options);
  checkOptions({ onNotes, parquet }, HOST_RULES);
  const pull = async (): Promise<Chunk> => (await chunks.next()).value ?? { form: "end" };
  try {
    const { messages, notes } = await run(opened, "write", rest, { answer: () => unlessAborted(pull(), rest.signal) });
    if (notes.length > 0) onNotes?.(notes);
    return messages;
  } finally {
    // Not awaited: a source that has stalled would never answer.
    chunks.return(undefined).catch(() => {});
  }
}
