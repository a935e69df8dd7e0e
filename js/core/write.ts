// Feeds chunks to a write.

import type { Store } from "../store.js";
import type { CommitMessage, WriteOptions } from "../types.js";
import { run } from "./driver.js";
import type { Chunk } from "./protocol.js";

export async function writeChunks(
  store: Store,
  chunks: AsyncGenerator<Chunk>,
  options: WriteOptions,
): Promise<CommitMessage[]> {
  const pull = async (): Promise<Chunk> => (await chunks.next()).value ?? { form: "end" };
  try {
    return await run(store, "write", { memoryBytes: options.memoryBytes }, { ...options, pull });
  } finally {
    // Not awaited: a source that has stalled would never answer.
    chunks.return(undefined).catch(() => {});
  }
}
