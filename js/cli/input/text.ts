// Turns the bytes of rows, plans and messages into text.

import { usageError } from "../command.js";
import { countLines, inputError } from "./dialect.js";

const BYTE_ORDER_MARKS: [start: string, encoding: string][] = [
  ["efbbbf", "utf-8"],
  ["fffe", "utf-16le"],
  ["feff", "utf-16be"],
];
const HINT = "Save it as UTF-8, or name its encoding, as in --encoding windows-1252 or --encoding utf-16le.";

/** The encoding is that of a byte-order mark in the first piece, or else the one named, or else UTF-8. */
export async function* decode(pieces: AsyncIterable<Buffer>, file: string, named = "utf-8"): AsyncGenerator<string> {
  let decoder = decoderFor(named);
  let isFirst = true;
  let line = 1;
  const step = (piece?: Buffer): string => {
    try {
      return decoder.decode(piece, { stream: piece !== undefined });
    } catch {
      const [valid = ""] = new TextDecoder(decoder.encoding).decode(piece).split("\ufffd", 1);
      const cause = `from here on, some bytes are not valid ${decoder.encoding.toUpperCase()}`;
      throw inputError({ file, line: line + countLines(valid) }, cause, HINT);
    }
  };
  for await (const piece of pieces) {
    if (isFirst) decoder = decoderFor(markedEncoding(piece) ?? named);
    const text = step(piece);
    // Unmarked UTF-16 and UTF-32 can pass for UTF-8, but no header or JSON begins with a NUL.
    if (isFirst && text.slice(0, 2).includes("\0"))
      throw inputError({ file }, `it is not text in ${decoder.encoding.toUpperCase()}`, HINT);
    isFirst = false;
    line += countLines(text);
    yield text;
  }
  step();
}

function markedEncoding(head: Buffer): string | undefined {
  const start = head.toString("hex", 0, 3);
  return BYTE_ORDER_MARKS.find(([mark]) => start.startsWith(mark))?.[1];
}

function decoderFor(encoding: string): TextDecoder {
  try {
    return new TextDecoder(encoding, { fatal: true });
  } catch {
    throw usageError(
      `there is no encoding "${encoding}"`,
      "--encoding takes a name such as windows-1252 or shift_jis.",
    );
  }
}
