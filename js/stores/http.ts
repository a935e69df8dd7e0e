import { LithifyError } from "../errors.js";
import { checkOptions, FUNCTION, OBJECT, SWITCH } from "../rules.js";
import type { Store } from "../store.js";
import {
  bytesOf,
  failureOf,
  httpUrl,
  Network,
  type NetworkOptions,
  type Outgoing,
  rangeHeader,
  totalOf,
} from "./shared/network.js";
import { NETWORK } from "./shared/options.js";
import { escaped, namesOf } from "./shared/paths.js";

type HeaderValues = Record<string, string>;

export interface HttpStoreOptions extends NetworkOptions {
  /** Sent with every request. A function is called for each, so it can renew a token. */
  headers?: HeaderValues | (() => HeaderValues | Promise<HeaderValues>) | undefined;
  /** Gives the URL to request in place of a file's plain one. */
  signUrl?: ((url: string, method: "GET" | "HEAD") => string | URL | Promise<string | URL>) | undefined;
  /** Takes 403 to mean that there is no such file, as S3 does for those who may not list the bucket. */
  forbiddenIsMissing?: boolean | undefined;
}

const RULES = {
  ...NETWORK,
  headers: ["an object or a function", (value: unknown) => OBJECT[1](value) || FUNCTION[1](value)],
  signUrl: FUNCTION,
  forbiddenIsMissing: SWITCH,
} as const;
const FORBIDDEN_ADVICE =
  "; if that is its answer for missing files, let it answer 404 (on S3, allow s3:ListBucket) or set forbiddenIsMissing";

/** A table on a web server, to read only. The URL's query, such as a signature, is sent with every request. */
export function httpStore(url: string | URL, options: HttpStoreOptions = {}): Store {
  const root = httpUrl(url, "the table's URL");
  const login = basicLogin(root);
  const network = new Network(checkOptions(options, RULES), corsHeaders);

  const request = async (method: "GET" | "HEAD", path: string, range?: string): Promise<Outgoing> => {
    const folder = root.origin + root.pathname.replace(/\/$/, "");
    const plain = [folder, ...namesOf(path).map(escaped)].join("/") + root.search;
    const own = typeof options.headers === "function" ? await options.headers() : options.headers;
    const headers = headersOf(login, own ?? {}, range ? { range } : {});
    const signed = options.signUrl && httpUrl(await options.signUrl(plain, method), "what signUrl gave");
    return { method, url: signed?.href ?? plain, headers };
  };

  const ask = <T>(build: () => Promise<Outgoing>, read: (response: Response) => Promise<T>): Promise<T | undefined> =>
    network.exchange(build, async (response) => {
      const { status } = response;
      if (status === 404 || status === 410 || (status === 403 && options.forbiddenIsMissing)) return undefined;
      if (status === 403) throw failureOf(response, FORBIDDEN_ADVICE);
      if (!response.ok && status !== 416) throw failureOf(response);
      await refuseWebPage(response);
      return read(response);
    });

  return {
    capabilities: { list: false, write: false },
    async get(path, range, mostBytes) {
      return ask(
        () => request("GET", path, range && rangeHeader(range)),
        (response) => bytesOf(response, range, mostBytes),
      );
    },
    async size(path) {
      // Asking for a range keeps the server from compressing, which would change the length.
      const measure = (method: "GET" | "HEAD", range: string) =>
        ask(
          () => request(method, path, range),
          async (response) => sizeOf(response, method),
        );
      const told = await measure("GET", "bytes=0-0");
      const size = told === "untold" ? await measure("HEAD", "bytes=0-") : told;
      return size === "untold" ? (await this.get(path))?.length : size;
    },
    list: () => refuse("listed"),
    put: () => refuse("written"),
    createIfAbsent: () => refuse("written"),
    delete: () => refuse("written"),
  };
}

function sizeOf(response: Response, method: "GET" | "HEAD"): number | "untold" {
  if (response.status === 416) return 0;
  const isWhole = (response.status === 200 || method === "HEAD") && !response.headers.has("content-encoding");
  const length = isWhole ? response.headers.get("content-length") : null;
  return totalOf(response) ?? (length === null ? "untold" : Number(length));
}

/** A server that answers every path with a page would seem to hold endless snapshots. */
async function refuseWebPage(response: Response): Promise<void> {
  if (!response.ok || !response.headers.get("content-type")?.startsWith("text/html")) return;
  const [first] = await bytesOf(new Response(response.clone().body), { offset: 0, length: 1 });
  const isStart = response.status === 200 || / 0-/.test(response.headers.get("content-range") ?? "");
  if (isStart && first !== undefined && /[<\s]/.test(String.fromCharCode(first))) {
    throw new Error("the server sent a web page; it must send the file, or 404 if there is none");
  }
}

/** `fetch` refuses a URL with a password, in an error that quotes it. */
function basicLogin({ username, password }: URL): HeaderValues {
  if (!username && !password) return {};
  const bytes = `${username}:${password}`.replace(/%([0-9a-f]{2})/gi, (_, hex) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  );
  return { authorization: `Basic ${btoa(bytes)}` };
}

function headersOf(...groups: HeaderValues[]): Headers {
  const headers = new Headers();
  try {
    for (const group of groups) {
      new Headers(group).forEach((value, name) => {
        headers.set(name, value);
      });
    }
  } catch {
    // The original quotes the value.
    throw new Error("a header's name or value is not valid");
  }
  return headers;
}

function corsHeaders(request: Outgoing): string {
  const names = new Set(["range"]);
  new Headers(request.headers).forEach((_, name) => {
    names.add(name);
  });
  const allowed = `Access-Control-Allow-Methods: GET, HEAD, Access-Control-Allow-Headers: ${[...names].join(", ")}`;
  return `${allowed} and Access-Control-Expose-Headers: Content-Range`;
}

async function refuse(done: string): Promise<never> {
  throw new LithifyError("unsupported", `a table on a web server cannot be ${done}`);
}
