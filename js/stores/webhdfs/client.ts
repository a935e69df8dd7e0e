// Requests to the active name node, and to the data nodes that it redirects to.

import { unescape as unescaped } from "node:querystring";
import { type Attempt, type AttemptOptions, attempts, PassingFailure } from "../shared/attempts.js";
import { escaped, namesOf } from "../shared/paths.js";
import { Exchange, type Reply } from "./exchange.js";
import { errorOf, notWebHdfs, saysStandby } from "./refusal.js";
import type { Settings } from "./settings.js";

export interface Call {
  method: "GET" | "PUT" | "DELETE";
  /** A file or folder of the table. */
  path: string;
  query: { op: string } & Record<string, string>;
  mostBytes?: number | undefined;
}

/** A request to a data node, whose methods reject unless it goes well. */
export interface Transfer {
  write(bytes: Uint8Array): Promise<void>;
  end(): Promise<Reply>;
  cancel(): void;
}

const REDIRECT = 307;

/** Each request is tried once. Callers repeat whole steps with `attempt`, since only they know what is safe to repeat. */
export class Client {
  readonly attempt: Attempt;
  readonly #settings: Settings;
  #active = 0;

  constructor(settings: Settings, options: AttemptOptions) {
    this.#settings = settings;
    this.attempt = attempts(options);
  }

  /** A path in the table, as the cluster names it. */
  absolute(path: string): string {
    return `/${[...this.#settings.root, ...namesOf(path)].join("/")}`;
  }

  /** For what a name node does by itself. */
  async ask(call: Call): Promise<Reply> {
    const asked = this.#active;
    return this.#accepted(await this.#askNameNode(asked, call), asked);
  }

  /** For a file's bytes, which a gateway may send without a redirect. */
  async download(call: Call): Promise<Reply> {
    const asked = this.#active;
    const reply = await this.#askNameNode(asked, call);
    return reply.status === REDIRECT ? this.#follow(reply, asked, call).end() : this.#accepted(reply, asked);
  }

  /** The name node only tells where to send the bytes. */
  async beginUpload(call: Call): Promise<Transfer> {
    const asked = this.#active;
    const reply = await this.#askNameNode(asked, call);
    if (reply.status === REDIRECT) return this.#follow(reply, asked, call);
    this.#accepted(reply, asked);
    throw notWebHdfs();
  }

  async #askNameNode(asked: number, { method, path, query, mostBytes }: Call): Promise<Reply> {
    const { nameNodes, identity, timeoutMillis } = this.#settings;
    const search = Object.entries({ ...query, ...identity }).map(([name, value]) => `${name}=${escaped(value)}`);
    const url = new URL(`${nameNodes[asked]}${this.#urlPathOf(path)}?${search.join("&")}`);
    try {
      return await new Exchange(method, url, { timeoutMillis, mostBytes }).end();
    } catch (error) {
      if (error instanceof PassingFailure) this.#leave(asked);
      throw error;
    }
  }

  #follow({ headers: { location = "" } }: Reply, asked: number, { method, path, mostBytes }: Call): Transfer {
    const { nameNodes, timeoutMillis } = this.#settings;
    if (!/^https?:/.test(location) || !URL.canParse(location)) throw notWebHdfs();
    const url = new URL(location);
    if (url.protocol === "http:" && nameNodes[asked]?.startsWith("https:")) {
      throw new Error("the name node redirects to a data node without TLS");
    }
    // A name node composes the accents in its redirect, which would name another folder. A router's other path is kept.
    if (differOnlyInSpelling(url.pathname, this.#urlPathOf(path))) url.pathname = this.#urlPathOf(path);
    const exchange = new Exchange(method, url, { timeoutMillis, mostBytes });
    return {
      write: async (bytes) => {
        const early = await exchange.write(bytes);
        if (early === undefined) return;
        this.#accepted(early, asked);
        throw new Error("the data node answered before the file had ended");
      },
      end: async () => this.#accepted(await exchange.end(), asked),
      cancel: () => exchange.cancel(),
    };
  }

  #urlPathOf(path: string): string {
    return `/webhdfs/v1${this.absolute(path).split("/").map(escaped).join("/")}`;
  }

  /** A standby redirects a write like the active one, so its refusal may come from the data node. */
  #accepted(reply: Reply, asked: number): Reply {
    if (reply.status === 200 || reply.status === 201) return reply;
    if (saysStandby(reply)) this.#leave(asked);
    throw errorOf(reply, this.#settings);
  }

  /** Another request may have moved on already. */
  #leave(asked: number): void {
    if (this.#active === asked) this.#active = (asked + 1) % this.#settings.nameNodes.length;
  }
}

function differOnlyInSpelling(urlPath: string, other: string): boolean {
  return unescaped(urlPath).normalize() === unescaped(other).normalize();
}
