// Reads the files that one command prints and another takes. The core checks what is in them.

import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { buffer, text } from "node:stream/consumers";
import { type Peeked, PIECE_BYTES, peek } from "../core/input/pieces.js";
import { decode } from "../core/input/text.js";
import { LithifyError, messageOf } from "../errors.js";
import { messagesFromJava } from "../java-messages.js";
import { ensureDocumentWithin } from "../limit.js";
import type { CompactionPlan } from "../plan-types.js";
import type { CommitMessage } from "../types.js";
import { type Flag, usageError } from "./command.js";

export const ENCODING_FLAG: Flag = {
  value: "NAME",
  help: "the encoding of text files that have no byte-order mark (default UTF-8)",
};

export async function readPlan(path: string, encoding: string | undefined): Promise<CompactionPlan> {
  const reader = new DocumentReader("plan", "Make one with lithify plan TABLE --json.", encoding);
  await reader.ensureSmallEnough([path]);
  return reader.parse(path, await peek(reader.pieces(path)));
}

/** Each file holds an array of messages, or one, or Java's binary form. */
export async function readMessages(paths: string[], encoding: string | undefined): Promise<CommitMessage[]> {
  const reader = new DocumentReader("messages", "Make them with lithify execute TABLE PLAN --json.", encoding);
  await reader.ensureSmallEnough(paths);
  const messages: (CommitMessage | CommitMessage[])[] = [];
  for (const path of paths) {
    const file = await peek(reader.pieces(path));
    // Java's form begins with its version, a small number in four bytes.
    const isBinary = file.start.startsWith("0000");
    messages.push(
      isBinary ? await fromJava(path, await buffer(file.all)) : await reader.parse<CommitMessage>(path, file),
    );
  }
  return messages.flat();
}

function fromJava(path: string, bytes: Uint8Array): Promise<CommitMessage[]> {
  return messagesFromJava(bytes).catch(({ code, message }: LithifyError) => {
    throw new LithifyError(code, `${path}: ${message}`);
  });
}

/** The limit on size holds for all that one reader reads together. */
class DocumentReader {
  #bytesRead = 0;

  constructor(
    private readonly what: string,
    private readonly hint: string,
    private readonly encoding: string | undefined,
  ) {}

  /** Refuses files unread. A pipe has no size, and is stopped when it passes the limit. */
  async ensureSmallEnough(paths: string[]): Promise<void> {
    let bytes = 0;
    for (const path of paths) {
      const { size } = await stat(path).catch((error: unknown) => this.#refuse(path, messageOf(error)));
      bytes += size;
      ensureDocumentWithin(bytes, path);
    }
  }

  async *pieces(path: string): AsyncGenerator<Buffer> {
    try {
      for await (const piece of createReadStream(path, { highWaterMark: PIECE_BYTES })) {
        this.#bytesRead += piece.length;
        ensureDocumentWithin(this.#bytesRead, path);
        yield piece;
      }
    } catch (error) {
      if (error instanceof LithifyError) throw error;
      this.#refuse(path, messageOf(error));
    }
  }

  async parse<T>(path: string, file: Peeked): Promise<T> {
    const json = await text(decode(file, path, this.encoding));
    try {
      const parsed = JSON.parse(json);
      if (typeof parsed === "object" && parsed !== null) return parsed;
    } catch {
      // The parser's message quotes the file, which may be anything.
    }
    return this.#refuse(path, "it is not JSON");
  }

  #refuse(path: string, cause: string): never {
    throw usageError(`${path}: cannot read the ${this.what}: ${cause}`, this.hint);
  }
}
