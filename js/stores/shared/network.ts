// HTTP requests with time limits and retries, whose failures never quote a URL or a header.

import { LithifyError, messageOf } from "../../errors.js";
import { ensureWithin } from "../../limit.js";
import { type Attempt, type AttemptOptions, attempts, PassingFailure } from "./attempts.js";

export interface NetworkOptions extends AttemptOptions {
  /** Used in place of the global `fetch`. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
  /** How long one attempt may take, with its body. The default is two minutes. */
  timeoutMillis?: number | undefined;
}

export interface Outgoing extends RequestInit {
  url: string;
}

export interface Range {
  offset: number;
  length: number;
}

export const LONGEST_TIMER_MILLIS = 2 ** 31 - 1;

export class Network {
  readonly #attempt: Attempt;
  readonly #fetch: NetworkOptions["fetch"];
  readonly #timeoutMillis: number;
  readonly #corsHeaders: (request: Outgoing) => string;
  #hasAnswered = false;

  /** `corsHeaders` tells what the server must send to a page, beside `Access-Control-Allow-Origin`. */
  constructor(options: NetworkOptions, corsHeaders: (request: Outgoing) => string) {
    this.#attempt = attempts(options);
    this.#fetch = options.fetch;
    this.#timeoutMillis = options.timeoutMillis ?? 120_000;
    this.#corsHeaders = corsHeaders;
  }

  /** `build` runs for each attempt, so signatures are fresh. `read` belongs to the attempt, so a cut body is retried. */
  exchange<T>(build: () => Promise<Outgoing>, read: (response: Response, failures: number) => Promise<T>): Promise<T> {
    return this.#attempt(async (failures) => {
      const request = await build();
      const stop = new AbortController();
      const expire = (): void => stop.abort(new Error(`timed out after ${this.#timeoutMillis} ms`));
      const timer = setTimeout(expire, Math.min(this.#timeoutMillis, LONGEST_TIMER_MILLIS));
      let response: Response | undefined;
      try {
        response = await this.#send(request, stop.signal, failures);
        return await read(response, failures);
      } finally {
        clearTimeout(timer);
        // An unread body would hold its connection.
        if (!response?.bodyUsed) void response?.body?.cancel().catch(() => {});
      }
    });
  }

  async #send(request: Outgoing, signal: AbortSignal, failures: number): Promise<Response> {
    const { url, ...init } = request;
    try {
      // A cached "not found" would hide a new snapshot.
      const response = await (this.#fetch ?? fetch)(url, { ...init, cache: "no-store", signal } as RequestInit);
      this.#hasAnswered = true;
      return response;
    } catch (thrown) {
      const { origin, host } = new URL(url);
      const failure = `no answer from ${host} (${reasonOf(thrown)})`;
      const page = globalThis.location?.origin;
      if (page === undefined || page === origin || signal.aborted) throw new PassingFailure(failure);
      // A browser does not tell a missing CORS header from a broken connection.
      const headers = `Access-Control-Allow-Origin: ${page}, ${this.#corsHeaders(request)}`;
      const advice = `${failure}. If it is up, it must send these CORS headers, also with a 404: ${headers}`;
      throw this.#hasAnswered || failures === 0 ? new PassingFailure(advice) : new Error(advice);
    }
  }
}

/** The error for an unwelcome status, which passes if the status says so. */
export function failureOf(response: Response, detail = "", passes = false): Error {
  const { status, headers } = response;
  const message = `the server answered ${status}${detail}`;
  if (!passes && !statusPasses(status)) return new Error(message);
  const after = headers.get("retry-after") ?? "";
  return new PassingFailure(message, Number(after) * 1000 || Date.parse(after) - Date.now() || 0);
}

export function statusPasses(status: number): boolean {
  return status === 408 || status === 429 || (status >= 500 && status !== 501);
}

export function rangeHeader({ offset, length }: Range): string {
  // HTTP has no empty range.
  return `bytes=${offset}-${offset + Math.max(length, 1) - 1}`;
}

/** The size of the whole file, if a reply to a range request tells it. */
export function totalOf(response: Response): number | undefined {
  const total = /\/(\d+)$/.exec(response.headers.get("content-range") ?? "")?.[1];
  return total === undefined ? undefined : Number(total);
}

/** The bytes that a GET asked for, also from a server that ignores ranges. */
export async function bytesOf(response: Response, range?: Range, mostBytes?: number): Promise<Uint8Array> {
  if (range && response.status === 416) return new Uint8Array();
  if (response.status !== 200 && !(range && response.status === 206)) throw failureOf(response);
  if (!range) return wholeOf(response, mostBytes);
  if (response.status === 200) return sliceOf(response, range);
  const bytes = new Uint8Array(await received(response.arrayBuffer())).subarray(0, range.length);
  const start = Number(/(\d+)-/.exec(response.headers.get("content-range") ?? "")?.[1] ?? range.offset);
  const total = totalOf(response);
  if (start !== range.offset || (total !== undefined && bytes.length !== Math.min(range.length, total - start))) {
    throw new PassingFailure("the server sent other bytes than were asked for");
  }
  return bytes;
}

/** Waits for a body, or a piece of one. */
export async function received<T>(reading: Promise<T>): Promise<T> {
  try {
    return await reading;
  } catch (thrown) {
    throw new PassingFailure(`the answer was cut short (${reasonOf(thrown)})`);
  }
}

export function httpUrl(url: string | URL, what: string): URL {
  try {
    const parsed = new URL(url, globalThis.location?.href);
    if (/^https?:$/.test(parsed.protocol)) return parsed;
  } catch {
    // The parser's error quotes the URL.
  }
  throw new LithifyError("invalid-input", `${what} is not a valid http:// or https:// URL`);
}

export async function wholeOf(response: Response, mostBytes = Infinity): Promise<Uint8Array> {
  const told = response.headers.has("content-encoding") ? null : response.headers.get("content-length");
  if (told === null) return sliceOf(response, { offset: 0, length: mostBytes + 1 });
  ensureWithin(Number(told), mostBytes);
  return new Uint8Array(await received(response.arrayBuffer()));
}

/** Holds no more than the range, and stops the download at its end. */
async function sliceOf(response: Response, { offset, length }: Range): Promise<Uint8Array> {
  const reader = response.body?.getReader();
  const pieces: BlobPart[] = [];
  for (let position = 0; reader && position < offset + length; ) {
    const { value } = await received(reader.read());
    if (!value) break;
    if (position + value.length > offset) {
      pieces.push(value.subarray(Math.max(offset - position, 0), offset + length - position));
    }
    position += value.length;
  }
  void reader?.cancel().catch(() => {});
  return new Uint8Array(await new Blob(pieces).arrayBuffer());
}

/** Why a request failed, without any URL. */
export function reasonOf(thrown: unknown): string {
  const cause = thrown instanceof Error && thrown.cause instanceof Error ? thrown.cause : thrown;
  const code = (cause as { code?: unknown } | undefined)?.code;
  return (messageOf(cause) || String(code)).replace(/\w+:\/\/\S+/g, "URL");
}
