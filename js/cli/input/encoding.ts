// Decodes a text file as whatever saved it meant.

import { createReadStream } from "node:fs";
import { usageError } from "../command.js";
import { countLines, inputError } from "./dialect.js";

export const PIECE_BYTES = 256 << 10;

/** `head` is the file's first bytes. Without a byte-order mark, the whole file is looked at. */
export async function detectEncoding(path: string, file: string, head: Buffer): Promise<string> {
  const mark = head.subarray(0, 4).toString("hex");
  if (mark === "fffe0000" || mark === "0000feff") throw inputError({ file }, "UTF-32 is not read", "Save it as UTF-8.");
  if (/^(fffe|(?!00)..00(?!00)..00)/.test(mark)) return "utf-16le";
  if (/^(feff|00(?!00)..00(?!00))/.test(mark)) return "utf-16be";
  const [strict, lossy] = [new TextDecoder("utf-8", { fatal: true }), new TextDecoder("utf-8", { ignoreBOM: true })];
  let [line, hasMultibyte] = [1, false];
  let firstInvalid: number | undefined;
  const look = (piece?: Buffer): void => {
    const options = { stream: piece !== undefined };
    const text = lossy.decode(piece, options);
    hasMultibyte ||= /[\u0080-\ufffc]/.test(text);
    try {
      if (firstInvalid === undefined) strict.decode(piece, options);
    } catch {
      firstInvalid = line + countLines(text.slice(0, text.indexOf("\ufffd")));
    }
    line += countLines(text);
  };
  for await (const piece of createReadStream(path, { highWaterMark: PIECE_BYTES })) look(piece);
  look();
  if (firstInvalid === undefined) return "utf-8";
  if (!hasMultibyte) return "windows-1252";
  throw inputError(
    { file, line: firstInvalid },
    "it is not valid UTF-8, although other parts of the file are",
    "Mend it, or give --encoding.",
  );
}

export async function* decode(path: string, file: string, encoding: string): AsyncGenerator<string> {
  const decoder = decoderFor(encoding);
  let line = 1;
  const step = (piece?: Buffer): string => {
    try {
      return decoder.decode(piece, { stream: piece !== undefined });
    } catch {
      throw inputError({ file }, `from line ${line} on, some bytes are not valid ${decoder.encoding}`);
    }
  };
  for await (const piece of createReadStream(path, { highWaterMark: PIECE_BYTES })) {
    const text = step(piece);
    line += countLines(text);
    yield text;
  }
  step();
}

function decoderFor(encoding: string): TextDecoder {
  try {
    return new TextDecoder(encoding, { fatal: true });
  } catch {
    throw usageError(`there is no encoding "${encoding}"`);
  }
}
