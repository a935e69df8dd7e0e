// Signed requests to one bucket, and what their failures mean.

import { AwsV4Signer } from "aws4fetch";
import { failureOf, Network, type NetworkOptions, type Outgoing, received } from "../shared/network.js";
import { escaped, namesOf } from "../shared/paths.js";
import { checkCredentials, type S3Credentials, type Settings } from "./settings.js";
import { textOf } from "./xml.js";

export interface Call {
  method: "GET" | "HEAD" | "PUT" | "POST" | "DELETE";
  /** A file of the table. Without it, the call is to the bucket. */
  path?: string;
  query?: Record<string, string>;
  headers?: Record<string, string>;
  body?: Uint8Array;
}

/** An error reply. It is thrown, and perhaps retried, unless the call makes a result of it. */
export interface Refusal {
  status: number;
  code: string | undefined;
  /** Whether an earlier attempt may have taken effect. */
  isRepeat: boolean;
}

const RENEWAL_MARGIN_MILLIS = 60_000;
const PASSING = /^(ConditionalRequestConflict|OperationAborted|RequestTimeout|InternalError|SlowDown|IncompleteBody)$/;
const STALE_CREDENTIALS = /^(ExpiredToken|InvalidToken|TokenRefreshRequired|InvalidAccessKeyId|RequestExpired)$/;
const CORS_HEADERS =
  "Access-Control-Allow-Methods: GET, HEAD, PUT, POST, DELETE, Access-Control-Allow-Headers: * " +
  "and Access-Control-Expose-Headers: Content-Range, ETag";
const ADVICE: Record<string, string> = {
  InvalidAccessKeyId: "check the access key",
  SignatureDoesNotMatch: "check the secret key",
  ExpiredToken: "the credentials have expired",
  RequestTimeTooSkewed: "check this machine's clock",
  NoSuchBucket: "there is no such bucket",
  AccessDenied: "lithify needs s3:GetObject and s3:ListBucket, and to write s3:PutObject and s3:DeleteObject",
};

export class Client {
  readonly #settings: Settings;
  readonly #network: Network;
  readonly #signingKeys = new Map<string, ArrayBuffer>();
  #provided: Promise<S3Credentials> | undefined;

  constructor(settings: Settings, options: NetworkOptions) {
    this.#settings = settings;
    this.#network = new Network(options, () => CORS_HEADERS);
  }

  /** The names along the way from the bucket to a path in the table. */
  namesOf(path: string): string[] {
    return [...this.#settings.root, ...namesOf(path)];
  }

  /** `read` takes a 2xx reply, and `excuse` may make a result of another. */
  send<T>(
    call: Call,
    read: (response: Response) => Promise<T>,
    excuse: (refusal: Refusal) => { result: T } | undefined = () => undefined,
  ): Promise<T> {
    let signedWith: Promise<S3Credentials> | undefined;
    let hasRenewed = false;
    const build = async (): Promise<Outgoing> => {
      const credentials = await this.#credentials();
      signedWith = this.#provided;
      return this.#sign(call, credentials);
    };
    return this.#network.exchange(build, async (response, failures) => {
      if (response.ok) return read(response);
      const { status } = response;
      const xml = await received(response.text());
      const code = codeOf(xml);
      const excused = excuse({ status, code, isRepeat: failures > 0 });
      if (excused) return excused.result;
      // The reply to a HEAD has no body to give a code.
      const isStale = code ? STALE_CREDENTIALS.test(code) : status === 400 || status === 403;
      const renews = isStale && signedWith !== undefined && !hasRenewed;
      if (renews && this.#provided === signedWith) this.#provided = undefined;
      hasRenewed ||= renews;
      const passes = renews || PASSING.test(code ?? "") || (status === 409 && call.method === "PUT");
      throw failureOf(response, this.#explain(response, xml), passes);
    });
  }

  /** The server's own message is left out, since it may quote the request. */
  #explain({ headers }: Response, xml: string): string {
    const code = codeOf(xml);
    const region = headers.get("x-amz-bucket-region") ?? textOf(xml, "Region") ?? this.#settings.region;
    const isElsewhere = region !== this.#settings.region && /^[\w-]+$/.test(region);
    const advice = isElsewhere ? `the bucket is in ${region}; set AWS_REGION` : code && ADVICE[code];
    return `${code ? ` ${code}` : ""}${typeof advice === "string" ? `: ${advice}` : ""}`;
  }

  async #sign({ method, path, query = {}, headers = {}, body }: Call, credentials?: S3Credentials): Promise<Outgoing> {
    const key = path === undefined ? [] : this.namesOf(path);
    if (path === "") throw new Error("the path names no file");
    const search = Object.entries(query).map(([name, value]) => `${name}=${escaped(value)}`);
    const url =
      [this.#settings.bucketUrl, ...key.map(escaped)].join("/") + (search.length ? `?${search.join("&")}` : "");
    const bytes = body as Uint8Array<ArrayBuffer> | undefined;
    const request = { url, method, headers, body: bytes, redirect: "manual" } as const;
    if (!credentials) return request;
    const { accessKeyId, secretAccessKey, sessionToken } = credentials;
    const signer = new AwsV4Signer({
      url,
      method,
      // With the hash signed, a server that checks it refuses a body that was damaged on its way.
      headers: { ...headers, "x-amz-content-sha256": await sha256(bytes ?? new Uint8Array()) },
      accessKeyId,
      secretAccessKey,
      sessionToken,
      service: "s3",
      region: this.#settings.region,
      cache: this.#signingKeys,
    });
    return { ...request, headers: (await signer.sign()).headers };
  }

  async #credentials(): Promise<S3Credentials | undefined> {
    const { credentials } = this.#settings;
    if (typeof credentials !== "function") return credentials === "anonymous" ? undefined : credentials;
    const held = this.#provided;
    const expiration = (await held)?.expiration;
    const isOld = expiration !== undefined && new Date(expiration).getTime() < Date.now() + RENEWAL_MARGIN_MILLIS;
    if (isOld && this.#provided === held) this.#provided = undefined;
    this.#provided ??= Promise.resolve()
      .then(credentials)
      .then(checkCredentials)
      .catch((error: unknown) => {
        this.#provided = undefined;
        throw error;
      });
    return this.#provided;
  }
}

export function codeOf(xml: string): string | undefined {
  return /^[\w.]{1,64}$/.exec(textOf(xml, "Code") ?? "")?.[0];
}

async function sha256(bytes: Uint8Array<ArrayBuffer>): Promise<string> {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
