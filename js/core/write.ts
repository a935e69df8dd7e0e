// Feeds chunks to a write.

import type { CommitMessage, WriteOptions } from "../types.js";
import { run } from "./driver.js";
import type { Chunk } from "./protocol.js";
import { type OpenedStore, unlessAborted } from "./stepping.js";

export async function writeChunks(
  opened: OpenedStore,
  chunks: AsyncGenerator<Chunk>,
  options: WriteOptions,
): Promise<CommitMessage[]> {
  const pull = async (): Promise<Chunk> => (await chunks.next()).value ?? { form: "end" };
  try {
    return await run(opened, "write", options, { answer: () => unlessAborted(pull(), options.signal) });
  } finally {
    // Not awaited: a source that has stalled would never answer.
    chunks.return(undefined).catch(() => {});
  }
}
