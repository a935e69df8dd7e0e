// Turns a user's Parquet file into Arrow IPC, in a WebAssembly module of its own that is loaded on first use.

import { loadBuild } from "#parquet-loader";
import { LithifyError, messageOf } from "../../errors.js";
import { type Build, compile } from "../wasm.js";
import { refusal } from "./refusal.js";

/** A file that the decoder reads a page at a time. It cannot wait in the middle of a page. */
export interface Seekable {
  size: number;
  /** Called before `read` asks for anything within these bytes, so that a file that has to wait can fetch them. */
  prepare?(start: number, end: number): Promise<void>;
  read(start: number, end: number): Uint8Array;
}

/** The decoder of Parquet files, as `lithify/parquet` exports it. */
export type ParquetBuild = Build<{
  ParquetDecoder: new (read: Seekable["read"], size: number) => RawDecoder;
  onPanic(report: (reason: string) => void): void;
}>;

/** `crates/parquet-input/src/wasm.rs` */
interface RawDecoder {
  step(): [start: number, end: number] | Uint8Array | undefined;
  free(): void;
}

const modules = new WeakMap<ParquetBuild, WebAssembly.Module>();

/** Each file has its own instance, so a trap touches nothing else, and the memory goes with the file. */
export async function* decodeParquet(
  file: Seekable,
  name: string | undefined,
  given: ParquetBuild | undefined,
): AsyncGenerator<Uint8Array> {
  const { ParquetDecoder, onPanic } = await instantiate(name, given);
  let panic: string | undefined;
  onPanic((reason) => {
    panic = reason;
  });
  let failedRead: { cause: unknown } | undefined;
  const decoder = new ParquetDecoder((start, end) => {
    try {
      return file.read(start, end);
    } catch (cause) {
      failedRead = { cause };
      throw cause;
    }
  }, file.size);
  const next = () => {
    try {
      return decoder.step();
    } catch (error) {
      if (failedRead) throw failedRead.cause;
      const { code } = error as { code?: unknown };
      if (code === "invalid-input" || code === "unsupported") throw refusal(name, messageOf(error), { code });
      throw refusal(name, `damaged Parquet, or too large to decode: ${panic ?? messageOf(error)}`);
    }
  };
  try {
    for (let step = next(); step; step = next()) {
      if (Array.isArray(step)) await file.prepare?.(...step);
      else yield step;
    }
  } finally {
    try {
      decoder.free();
    } catch {
      // After a trap it is still borrowed. The attempt has kept a finalizer from throwing the same later.
    }
  }
}

async function instantiate(name: string | undefined, given: ParquetBuild | undefined) {
  try {
    const build = given ?? (await loadBuild());
    if (build) {
      const module = modules.get(build) ?? (await compile(await build.source()));
      modules.set(build, module);
      return build.instantiate(module);
    }
  } catch (cause) {
    throw new LithifyError("internal", `cannot load lithify's decoder of Parquet: ${messageOf(cause)}`, { cause });
  }
  throw refusal(name, "this bundle lacks the decoder of Parquet files", {
    code: "unsupported",
    hint: 'Add import { parquet } from "lithify/parquet", and call write(file, { parquet }).',
  });
}
