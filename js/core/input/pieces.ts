// Bytes that are read once, piece by piece.

export const PIECE_BYTES = 256 << 10;
/** Enough for a format's signature, or a byte-order mark. */
const START_BYTES = 8;

export interface Peeked {
  /** The first eight bytes, or as many as there are, in hexadecimal. */
  start: string;
  /** Every piece, the first included. The first has at least those bytes. */
  all: AsyncIterable<Uint8Array>;
}

export async function peek(pieces: AsyncGenerator<Uint8Array>): Promise<Peeked> {
  let first: Uint8Array = new Uint8Array();
  while (first.length < START_BYTES) {
    const next = await pieces.next();
    if (next.done) break;
    first = first.length === 0 ? next.value : joined([first, next.value]);
  }
  async function* all(): AsyncGenerator<Uint8Array> {
    yield first;
    yield* pieces;
  }
  return { start: hexOf(first.subarray(0, START_BYTES)), all: all() };
}

/** No piece is longer than `PIECE_BYTES`, which bounds the work of a step. */
export async function* shortened(pieces: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  for await (const piece of pieces) {
    for (let at = 0; at < piece.length; at += PIECE_BYTES) yield piece.subarray(at, at + PIECE_BYTES);
  }
}

export function joined(pieces: Uint8Array[]): Uint8Array {
  if (pieces[0] && pieces.length === 1) return pieces[0];
  const bytes = new Uint8Array(pieces.reduce((length, piece) => length + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    bytes.set(piece, at);
    at += piece.length;
  }
  return bytes;
}

export function hexOf(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
