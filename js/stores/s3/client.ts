// Signed requests to one bucket, and which of their failures may pass.

import { failureOf, Network, type NetworkOptions, type Outgoing, received } from "../shared/network.js";
import { escaped, namesOf } from "../shared/paths.js";
import { codeOf, explain } from "./explain.js";
import type { Payload } from "./payload.js";
import { REGION_NAME, type Settings } from "./settings.js";
import type { Signer } from "./signer.js";
import { textOf } from "./xml.js";

export interface Call {
  method: "GET" | "HEAD" | "PUT" | "POST" | "DELETE";
  /** A file of the table. Without it, the call is to the bucket. */
  path?: string;
  query?: Record<string, string>;
  headers?: Record<string, string>;
  body?: Payload;
}

/** An error reply. It is thrown, and perhaps retried, unless the call makes a result of it. */
export interface Refusal {
  status: number;
  code: string | undefined;
  /** Whether an earlier attempt may have taken effect. */
  isRepeat: boolean;
}

/** What one attempt is signed with. */
interface Signing extends Signer {
  region: string;
}

const PASSING = /^(ConditionalRequestConflict|OperationAborted|RequestTimeout|InternalError|SlowDown|IncompleteBody)$/;
const STALE_CREDENTIALS = /^(ExpiredToken|InvalidToken|TokenRefreshRequired|InvalidAccessKeyId|RequestExpired)$/;
const WRONG_REGION_STATUSES = [301, 307, 400];
const CORS_HEADERS =
  "Access-Control-Allow-Methods: GET, HEAD, PUT, POST, DELETE, Access-Control-Allow-Headers: * " +
  "and Access-Control-Expose-Headers: Content-Range, ETag";

export class Client {
  readonly #network: Network;
  #region: string;

  constructor(
    readonly settings: Settings,
    options: NetworkOptions,
  ) {
    this.#network = new Network(options, () => CORS_HEADERS);
    this.#region = settings.region;
  }

  /** The names along the way from the bucket to a path in the table. */
  namesOf(path: string): string[] {
    return [...this.settings.root, ...namesOf(path)];
  }

  checksumHeaders({ base64 }: Payload): Record<string, string> {
    return this.settings.checksums ? { "x-amz-checksum-sha256": base64 } : {};
  }

  /** `read` takes a 2xx reply, and `excuse` may make a result of another. */
  send<T>(
    call: Call,
    read: (response: Response) => Promise<T>,
    excuse: (refusal: Refusal) => { result: T } | undefined = () => undefined,
  ): Promise<T> {
    let signing: Signing;
    let [hasRenewed, hasMoved] = [false, false];
    const build = async (): Promise<Outgoing> => {
      signing = { ...(await this.settings.signer()), region: this.#region };
      return this.#sign(call, signing);
    };
    return this.#network.exchange(build, async (response, failures) => {
      if (response.ok) return read(response);
      const { status } = response;
      const xml = await received(response.text());
      const code = codeOf(xml);
      const excused = excuse({ status, code, isRepeat: failures > 0 });
      if (excused) return excused.result;

      // Only the region's name is taken. A `Location` could lead a signed request anywhere.
      const movedTo = otherRegion(response, xml, signing.region);
      const moves = movedTo !== undefined && !hasMoved && WRONG_REGION_STATUSES.includes(status);
      if (moves) this.#region = movedTo;
      hasMoved ||= moves;

      // The reply to a HEAD has no body to give a code.
      const isStale = status === 401 || (code ? STALE_CREDENTIALS.test(code) : status === 400 || status === 403);
      const renews = isStale && signing.discard !== undefined && !hasRenewed && !moves;
      if (renews) signing.discard?.();
      hasRenewed ||= renews;

      const passes = moves || renews || PASSING.test(code ?? "") || (status === 409 && call.method === "PUT");
      throw failureOf(response, explain(xml, signing.secrets, this.settings.advice, movedTo), passes);
    });
  }

  async #sign({ method, path, query = {}, body, ...call }: Call, { sign, region }: Signing): Promise<Outgoing> {
    const key = path === undefined ? [] : this.namesOf(path);
    if (path === "") throw new Error("the path names no file");
    const search = Object.entries(query).map(([name, value]) => `${name}=${escaped(value)}`);
    const url =
      [this.settings.bucketUrl(region), ...key.map(escaped)].join("/") + (search.length ? `?${search.join("&")}` : "");
    const headers = { ...this.settings.headers, ...call.headers };
    const signed = await sign({ method, url, headers, body, region });
    return { url, method, headers: signed, body: body?.bytes, redirect: "manual" };
  }
}

/** The bucket's region, if the reply names another than the request did. */
function otherRegion({ headers }: Response, xml: string, asked: string): string | undefined {
  const region = headers.get("x-amz-bucket-region") ?? textOf(xml, "Region") ?? asked;
  return region !== asked && REGION_NAME.test(region) ? region : undefined;
}

export function ifMissing({ status, code }: Refusal): { result: undefined } | undefined {
  return status === 404 && code !== "NoSuchBucket" ? { result: undefined } : undefined;
}
