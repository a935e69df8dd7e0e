// Feeds chunks to a write.

import type { Edited, OverwriteOptions } from "../edit-types.js";
import { checkOptions, FUNCTION, type Rules } from "../rules.js";
import type { CommitMessage, WriteOptions } from "../types.js";
import { run } from "./driver.js";
import { partitionsAsText, plainOptions } from "./options.js";
import type { Chunk, Results } from "./protocol.js";
import { type OpenedStore, unlessAborted } from "./stepping.js";

const HOST_RULES: Rules = {
  parquet: ['the export of "lithify/parquet"', (value) => FUNCTION[1]((value as { source?: unknown } | null)?.source)],
};

export async function writeChunks(
  opened: OpenedStore,
  chunks: AsyncGenerator<Chunk>,
  options: WriteOptions,
): Promise<CommitMessage[]> {
  const { onNotes, ...rest } = plainOptions(options);
  checkOptions({ onNotes }, { onNotes: FUNCTION });
  const { messages, notes } = await feed(opened, "write", chunks, rest);
  if (notes.length > 0) onNotes?.(notes);
  return messages;
}

export async function overwriteWith(
  opened: OpenedStore,
  chunks: AsyncGenerator<Chunk>,
  options: OverwriteOptions,
): Promise<Edited> {
  const { partitions, dryRun, signal, onProgress, timeZone, jdk, parquet, ...input } = plainOptions(options);
  const grouped = {
    input,
    partitions: partitionsAsText(partitions),
    dryRun,
    signal,
    onProgress,
    timeZone,
    jdk,
    parquet,
  };
  return feed(opened, "overwrite", chunks, grouped);
}

/** `chunks` is first pulled after the core has checked the options. */
export async function feed<Name extends "write" | "writeDryRun" | "overwrite">(
  opened: OpenedStore,
  name: Name,
  chunks: AsyncGenerator<Chunk>,
  options: Omit<WriteOptions, "onNotes">,
): Promise<Results[Name]> {
  const { parquet, ...rest } = plainOptions(options);
  checkOptions({ parquet }, HOST_RULES);
  const pull = async (): Promise<Chunk> => (await chunks.next()).value ?? { form: "end" };
  try {
    return await run(opened, name, rest, { answer: () => unlessAborted(pull(), rest.signal) });
  } finally {
    // Not awaited: a source that has stalled would never answer.
    chunks.return(undefined).catch(() => {});
  }
}
