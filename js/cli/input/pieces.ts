// Reads a file or a pipe once, piece by piece.

export const PIECE_BYTES = 256 << 10;

export interface Peeked<Piece> {
  /** `undefined` if there are no pieces. */
  first: Piece | undefined;
  /** Every piece, the first included. */
  all: AsyncIterable<Piece>;
}

/** Every piece but the last has at least `PIECE_BYTES`, however little a pipe gives at a time. */
export async function* piecesOf(stream: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const parts: Buffer[] = [];
  let bytes = 0;
  for await (const part of stream) {
    parts.push(part);
    bytes += part.length;
    if (bytes < PIECE_BYTES) continue;
    yield Buffer.concat(parts.splice(0));
    bytes = 0;
  }
  if (bytes > 0) yield Buffer.concat(parts);
}

export async function peek<Piece>(pieces: AsyncGenerator<Piece>): Promise<Peeked<Piece>> {
  const next = await pieces.next();
  const first = next.done ? undefined : next.value;
  async function* all(): AsyncGenerator<Piece> {
    if (first !== undefined) yield first;
    yield* pieces;
  }
  return { first, all: all() };
}
