// Carries out one operation's requests on a store.

import { Catalog } from "../catalog.js";
import { LithifyError, messageOf } from "../errors.js";
import type { StoreAccess } from "../generated.js";
import { ensureWithin } from "../limit.js";
import type { Store, StoreUpload } from "../store.js";
import { CatalogHost, type Renewal } from "./catalog-host.js";
import type { Answer, Request, Response } from "./protocol.js";

/** Stays well inside any limit on open files or connections. */
const MOST_IN_FLIGHT = 64;
/** Only metadata is fetched whole. */
const MOST_METADATA_BYTES = 256 << 20;
const READS: readonly Request["kind"][] = ["get", "getRange", "size", "list"];

/** What an operation that writes asks of its store. */
export interface Writing {
  /** It needs `createIfAbsent`. */
  commits: boolean;
}

/** Rejects if the store cannot serve such an operation. */
export async function ensureWritable(store: Store, writing: Writing): Promise<void> {
  try {
    await store.prepare?.(writing);
  } catch (cause) {
    throw cause instanceof LithifyError ? cause : new LithifyError("storage", messageOf(cause), { cause });
  }
  if (store.capabilities?.write !== false) return;
  throw new LithifyError("unsupported", "the store is read-only", { hint: "Open the table in a store that writes." });
}

export class RequestServer {
  /** The core routes each request, and names an external store by its index here. */
  readonly externalAddresses: string[];
  readonly #place: Store | CatalogHost;
  readonly #externalStores: Store[];
  /** Those that `open` has asked for, by slot. */
  readonly #opened: Store[] = [];
  readonly #thrown = new Map<number, unknown>();
  readonly #queued: Request[] = [];
  readonly #uploads = new Map<string, StoreUpload>();
  #answers: Answer[] = [];
  #inFlight = 0;
  #wake: (() => void) | undefined;
  #prepared: Promise<void> | undefined;
  #refusal: LithifyError | undefined;

  constructor(place: Store | Catalog, renew: Renewal) {
    const { external } = place instanceof Catalog ? place.connection() : place;
    this.#place = place instanceof Catalog ? new CatalogHost(place, renew) : place;
    this.externalAddresses = Object.keys(external ?? {});
    this.#externalStores = Object.values(external ?? {});
  }

  /** For an operation that writes. The store is prepared while the table is read, and writes wait for that. */
  prepare(writing: Writing): void {
    this.#prepared = ensureWritable(this.#storeFor({}), writing).catch((refusal: LithifyError) => {
      this.#refusal = refusal;
    });
  }

  /** What the store threw for that request, to become the cause of the error that the core makes of it. */
  thrownBy(request: number): unknown {
    return this.#thrown.get(request);
  }

  /** Rejects if the operation writes and the store does not allow it. That outranks the operation's own outcome. */
  async ensureAllowed(): Promise<void> {
    await this.#prepared;
    if (this.#refusal) throw this.#refusal;
  }

  submit(requests: Request[]): void {
    for (const request of requests) this.#queued.push(request);
    while (this.#inFlight < MOST_IN_FLIGHT) {
      const request = this.#queued.shift();
      if (!request) break;
      void this.#start(request);
    }
  }

  takeAnswers(): Answer[] {
    const answers = this.#answers;
    this.#answers = [];
    return answers;
  }

  /** Resolves once there is an answer to take. */
  async nextAnswer(): Promise<void> {
    if (this.#answers.length > 0) return;
    if (this.#inFlight === 0) throw new Error("the operation waits for nothing");
    await new Promise<void>((resolve) => {
      this.#wake = resolve;
    });
  }

  /** Lets running requests end, starts no more, and abandons unfinished uploads. */
  async close(): Promise<void> {
    this.#queued.length = 0;
    await this.#prepared;
    while (this.#inFlight > 0) {
      this.takeAnswers();
      await this.nextAnswer();
    }
    await Promise.allSettled([...this.#uploads.values()].map((upload) => upload.abort()));
  }

  async #start(request: Request): Promise<void> {
    this.#inFlight++;
    const response = await this.#serve(request).catch((thrown: unknown): Response => {
      this.#thrown.set(request.id, thrown);
      const refuses = thrown instanceof LithifyError && thrown.code === "unsupported";
      return { kind: refuses ? "unsupported" : "failed", value: messageOf(thrown) };
    });
    this.#answers.push([request.id, response]);
    this.#inFlight--;
    this.submit([]);
    this.#wake?.();
  }

  async #serve(request: Request): Promise<Response> {
    if (request.kind === "http") return (this.#place as CatalogHost).send(request);
    if (request.kind === "open") return this.#open(request.slot, request.access);
    const { path, external, slot } = request;
    const store = this.#storeFor(request);
    const uploadKey = `${external}:${slot}:${path}`;
    if (this.#refusal || (this.#prepared && !READS.includes(request.kind))) await this.ensureAllowed();
    switch (request.kind) {
      case "get": {
        const bytes = await store.get(path, undefined, MOST_METADATA_BYTES);
        ensureWithin(bytes?.length ?? 0, MOST_METADATA_BYTES);
        return bytes ?? { kind: "notFound" };
      }
      case "getRange":
        return (await store.get(path, { offset: request.offset, length: request.length })) ?? { kind: "notFound" };
      case "size": {
        const size = (await store.size(path)) ?? undefined;
        return size === undefined ? { kind: "notFound" } : { kind: "size", value: size };
      }
      case "list": {
        if (store.capabilities?.list === false) return { kind: "unsupported", value: "the store cannot list folders" };
        const entries = await store.list(path);
        return {
          kind: "entries",
          value: entries.map((entry) => [entry.name, entry.isDirectory, entry.bytes, entry.modifiedMillis]),
        };
      }
      case "createIfAbsent":
        return { kind: (await store.createIfAbsent(path, request.bytes)) === true ? "done" : "alreadyExists" };
      case "put":
        await store.put(path, request.bytes);
        break;
      case "putPart":
        await (await this.#upload(uploadKey, store, path)).write(request.bytes);
        break;
      case "complete":
      case "abort":
        await this.#uploads.get(uploadKey)?.[request.kind]();
        this.#uploads.delete(uploadKey);
        break;
      case "delete":
        await store.delete(path);
        break;
      case "deleteFolder":
        await store.deleteFolder?.(path);
        break;
      case "prepare":
        await ensureWritable(store, { commits: request.commits });
        break;

      case "wait":
        await new Promise((resolve) => setTimeout(resolve, request.millis));
    }
    return { kind: "done" };
  }

  async #open(slot: number, access: StoreAccess): Promise<Response> {
    const store =
      this.#place instanceof CatalogHost ? await this.#place.open(access) : this.#place.at?.(access.address);
    if (!store) return { kind: "unsupported", value: "the store cannot reach the folders beside it" };
    this.#opened[slot] = store;
    return { kind: "done" };
  }

  #storeFor({ external, slot }: Pick<Request, "external" | "slot">): Store {
    if (external !== undefined) return this.#externalStores[external] as Store;
    return (slot === undefined ? this.#place : this.#opened[slot]) as Store;
  }

  async #upload(key: string, store: Store, path: string): Promise<StoreUpload> {
    const upload = this.#uploads.get(key) ?? (await store.upload?.(path)) ?? gatheredUpload(store, path);
    this.#uploads.set(key, upload);
    return upload;
  }
}

function gatheredUpload(store: Store, path: string): StoreUpload {
  const parts: Uint8Array[] = [];
  return {
    async write(part) {
      parts.push(part);
    },
    async complete() {
      const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
      let offset = 0;
      for (const part of parts.splice(0)) {
        whole.set(part, offset);
        offset += part.length;
      }
      await store.put(path, whole);
    },
    async abort() {},
  };
}
