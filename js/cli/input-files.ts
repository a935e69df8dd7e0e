// The files and pipes that `write` is given.

import { createReadStream, createWriteStream, readSync } from "node:fs";
import { type FileHandle, mkdtemp, open, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { chunksOfFile } from "../core/input/files.js";
import type { Seekable } from "../core/input/parquet.js";
import { PIECE_BYTES } from "../core/input/pieces.js";
import { refusal } from "../core/input/refusal.js";
import type { Chunk } from "../core/protocol.js";
import { LithifyError, messageOf } from "../errors.js";
import type { WriteOptions } from "../types.js";

export class InputFiles {
  #stream: Readable | undefined;
  #seekable: FileHandle | undefined;
  #spool: string | undefined;

  constructor(private readonly operands: string[]) {}

  async *chunks(options: WriteOptions): AsyncGenerator<Chunk> {
    for (const operand of this.operands) {
      const name = operand === "-" ? "stdin" : operand;
      try {
        await this.#closeFile();
        const seekable = (all: AsyncIterable<Uint8Array>) => this.#openSeekable(operand, all);
        yield* chunksOfFile({ name, pieces: this.#pieces(operand), seekable }, options);
      } catch (error) {
        if (error instanceof LithifyError) throw error;
        const isMissing = (error as NodeJS.ErrnoException).code === "ENOENT";
        throw refusal(name, isMissing ? "there is no such file" : `cannot read it: ${messageOf(error)}`);
      }
    }
  }

  async close(): Promise<void> {
    await this.#closeFile();
    // A copy that stays in the temporary folder is no reason to fail the write.
    if (this.#spool) await rm(this.#spool, { recursive: true, force: true }).catch(() => {});
  }

  async #closeFile(): Promise<void> {
    this.#stream?.destroy();
    await this.#seekable?.close();
  }

  async *#pieces(operand: string): AsyncGenerator<Uint8Array> {
    this.#stream = operand === "-" ? process.stdin : createReadStream(operand, { highWaterMark: PIECE_BYTES });
    yield* this.#stream;
  }

  /** A pipe is first copied to a file. */
  async #openSeekable(operand: string, all: AsyncIterable<Uint8Array>): Promise<Seekable> {
    let path = operand;
    if (operand === "-" || !(await stat(operand)).isFile()) {
      this.#spool ??= await mkdtemp(join(tmpdir(), "lithify-input-"));
      path = join(this.#spool, "input");
      await pipeline(all, createWriteStream(path));
    }
    const file = await open(path);
    this.#seekable = file;
    function read(start: number, end: number): Uint8Array {
      const bytes = new Uint8Array(end - start);
      for (let filled = 0; filled < bytes.length; ) {
        const bytesRead = readSync(file.fd, bytes, filled, bytes.length - filled, start + filled);
        if (bytesRead === 0) throw new Error("it became shorter while it was read");
        filled += bytesRead;
      }
      return bytes;
    }
    return { size: (await file.stat()).size, read };
  }
}
