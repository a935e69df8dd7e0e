// Turns the bytes of rows, plans and messages into text.

import { type Peeked, shortened } from "./pieces.js";
import { refusal } from "./refusal.js";

const BYTE_ORDER_MARKS: [start: string, encoding: string][] = [
  ["efbbbf", "utf-8"],
  ["fffe", "utf-16le"],
  ["feff", "utf-16be"],
];
const hint = "Save it as UTF-8, or name its encoding, as in --encoding windows-1252 or --encoding utf-16le.";

/** The encoding is that of a byte-order mark, or else the one named, or else UTF-8. There is at least one piece. */
export async function* decode(
  { start, all }: Peeked,
  file: string | undefined,
  named = "utf-8",
): AsyncGenerator<string> {
  const asNamed = decoderFor(named);
  const marked = BYTE_ORDER_MARKS.find(([mark]) => start.startsWith(mark));
  const decoder = marked ? decoderFor(marked[1]) : asNamed;
  const encoding = decoder.encoding.toUpperCase();
  let isFirst = true;
  let line = 1;
  const step = (piece?: Uint8Array): string => {
    try {
      return decoder.decode(piece, { stream: piece !== undefined });
    } catch {
      const [valid = ""] = new TextDecoder(decoder.encoding).decode(piece).split("\ufffd", 1);
      throw refusal(file, `line ${line + countLines(valid)}: from here on, some bytes are not valid ${encoding}`, {
        hint,
      });
    }
  };
  for await (const piece of shortened(all)) {
    const text = step(piece);
    // Unmarked UTF-16 and UTF-32 can pass for UTF-8, but no header or JSON begins with a NUL.
    if (isFirst && text.slice(0, 2).includes("\0")) throw refusal(file, `it is not text in ${encoding}`, { hint });
    isFirst = false;
    line += countLines(text);
    yield text;
  }
  yield step();
}

function countLines(text: string): number {
  const count = (part: string): number => {
    let found = 0;
    for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1)) found++;
    return found;
  };
  const returns = count("\r");
  return count("\n") + (returns && returns - count("\r\n"));
}

function decoderFor(encoding: string): TextDecoder {
  try {
    return new TextDecoder(encoding, { fatal: true });
  } catch {
    throw refusal(undefined, `there is no encoding "${encoding}"`, {
      hint: "Use a name such as windows-1252 or shift_jis.",
    });
  }
}
