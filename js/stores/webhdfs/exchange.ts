// One HTTP request, whose body may be sent in parts, and its whole reply.
// A data node begins each write with "100 Continue", unasked. Node's `fetch` takes that for a broken connection.

import { type ClientRequest, request as http, type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import { request as https } from "node:https";
import { LithifyError } from "../../errors.js";
import { ensureWithin } from "../../limit.js";
import { PassingFailure } from "../shared/attempts.js";
import { LONGEST_TIMER_MILLIS, reasonOf } from "../shared/network.js";

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  body: Uint8Array;
}

export interface Limits {
  /** For each part, and for the reply. */
  timeoutMillis: number;
  /** For the body of a 200. */
  mostBytes?: number | undefined;
}

export class Exchange {
  readonly #request: ClientRequest;
  readonly #reply: Promise<Reply>;
  readonly #timeoutMillis: number;

  constructor(method: string, url: URL, { timeoutMillis, mostBytes }: Limits) {
    const headers = method === "PUT" ? { "content-type": "application/octet-stream" } : {};
    this.#timeoutMillis = timeoutMillis;
    this.#request = (url.protocol === "https:" ? https : http)(url, { method, headers });
    this.#reply = new Promise<Reply>((resolve, reject) => {
      this.#request
        .on("error", reject)
        .on("response", (incoming) => replyOf(incoming, mostBytes).then(resolve, reject));
    }).catch((thrown: unknown) => {
      throw thrown instanceof LithifyError
        ? thrown
        : new PassingFailure(`no answer from ${url.host} (${reasonOf(thrown)})`);
    });
    // A failure between two parts is reported by the next call.
    this.#reply.catch(() => {});
  }

  /** Resolves once the bytes have left. Gives the reply if the server did not wait for the end. */
  write(bytes: Uint8Array): Promise<Reply | undefined> {
    // A failed write also fails the reply, or comes after it.
    const sent = new Promise<undefined>((resolve) =>
      this.#request.write(bytes, (error) => error || resolve(undefined)),
    );
    return this.#inTime(Promise.race([this.#reply, sent]));
  }

  end(): Promise<Reply> {
    this.#request.end();
    return this.#inTime(this.#reply);
  }

  cancel(): void {
    this.#request.destroy();
  }

  async #inTime<T>(step: Promise<T>): Promise<T> {
    const expire = (): unknown => this.#request.destroy(new Error(`timed out after ${this.#timeoutMillis} ms`));
    const timer = setTimeout(expire, Math.min(this.#timeoutMillis, LONGEST_TIMER_MILLIS));
    return step.finally(() => clearTimeout(timer));
  }
}

/** Node fails a body that ends before its declared length or its last chunk. */
async function replyOf(incoming: IncomingMessage, mostBytes: number | undefined): Promise<Reply> {
  const { statusCode: status = 0, headers } = incoming;
  const pieces: Uint8Array[] = [];
  let bytes = 0;
  for await (const piece of incoming as AsyncIterable<Uint8Array>) {
    pieces.push(piece);
    bytes += piece.length;
    if (status === 200) ensureWithin(Math.max(bytes, Number(headers["content-length"] ?? 0)), mostBytes);
  }
  // A small `Buffer` would share its memory with others, which a caller may transfer to a thread.
  const body = new Uint8Array(bytes);
  let offset = 0;
  for (const piece of pieces) {
    body.set(piece, offset);
    offset += piece.length;
  }
  return { status, headers, body };
}
