// Serves the preview page, and a table, a warehouse or a catalog, on loopback, to read only.

import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { extname } from "node:path";
import { pipeline } from "node:stream/promises";
import { messageOf } from "../errors.js";
import { type Places, placesInStore, type ReadableStore, relay } from "./relay.js";

/** A store's files are served too. Those of a catalog's tables are not. */
export type Served = ReadableStore | Places | undefined;

const SECRET_BYTES = 16;
const PIECE_BYTES = 4 << 20;
const CONTENT_TYPES: Record<string, string> = {
  ".css": "text/css; charset=utf-8",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".json": "application/json",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};
const EVERY_ANSWER = {
  "cache-control": "no-store",
  "content-type": "application/octet-stream",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "x-frame-options": "DENY",
};

/** Every user of the machine can reach loopback, so everything lies under a folder whose name only `address` tells. */
export async function serve(site: Map<string, Uint8Array>, served: Served, port: number) {
  const root = `/${randomBytes(SECRET_BYTES).toString("hex")}/`;
  const server: Server = createServer((request, response) => {
    response.setHeaders(new Headers(EVERY_ANSWER));
    const target = targetWithin(root, request.url ?? "");
    if (target === undefined) return refuse(response, 403, "open the whole address that lithify preview printed");
    answer(site, served, target, request, response).catch((thrown) => {
      if (response.headersSent) response.destroy();
      else refuse(response, 500, messageOf(thrown));
    });
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return { server, address: `http://127.0.0.1:${(server.address() as AddressInfo).port}${root}` };
}

/** What follows the root, from its last slash on; `undefined` if the request does not know the root. */
function targetWithin(root: string, target: string): string | undefined {
  const [expected, given] = [Buffer.from(root), Buffer.from(target).subarray(0, root.length)];
  return given.length === expected.length && timingSafeEqual(given, expected)
    ? target.slice(root.length - 1)
    : undefined;
}

async function answer(
  site: Map<string, Uint8Array>,
  served: Served,
  target: string,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  // A site that points a name of its own at loopback could otherwise read the table.
  if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/i.test(request.headers.host ?? "")) {
    return refuse(response, 403, "open this page at 127.0.0.1 or localhost");
  }
  if (request.method !== "GET" && request.method !== "HEAD") {
    return refuse(response.setHeader("allow", "GET, HEAD"), 405, "the preview only reads");
  }
  const names = namesIn(target);
  if (!names) return refuse(response, 400, "not a valid path");
  const [first, path] = [names[0], names.slice(1).join("/")];
  if (served && first === "ask") {
    const places = typeof served === "function" ? served : placesInStore(served);
    return relay(places, new URL(target, "http://localhost").searchParams, response);
  }
  const store = typeof served === "object" ? served : undefined;
  if (store && first === "table" && path) return sendFile(store, path, request, response);
  if (store && first === "list") {
    const listing = JSON.stringify(await store.list(path));
    return void response.setHeader("content-type", "application/json").end(listing);
  }
  const name = names.join("/") || "index.html";
  if (!site.has(name)) return refuse(response, 404, "not found");
  response.setHeader("content-type", CONTENT_TYPES[extname(name)] ?? EVERY_ANSWER["content-type"]).end(site.get(name));
}

/** `undefined` unless each part of the path is one plain name. */
function namesIn(target: string): string[] | undefined {
  try {
    const names = target.replace(/\?.*/s, "").replace(/\/$/, "").split("/").slice(1).map(decodeURIComponent);
    return names.some((name) => /^\.{0,2}$|[/\\\0]/.test(name)) ? undefined : names;
  } catch {
    return undefined;
  }
}

async function sendFile(table: ReadableStore, path: string, request: IncomingMessage, response: ServerResponse) {
  const size = await table.size(path);
  if (size === undefined) return refuse(response, 404, "not found");
  const [, from, to] = /^bytes=(\d+)-(\d*)$/.exec(request.headers.range ?? "") ?? [];
  const [start, end] = [Number(from ?? 0), to ? Math.min(Number(to) + 1, size) : size];
  if (from !== undefined && start >= end) {
    return refuse(response.setHeader("content-range", `bytes */${size}`), 416, "no such range");
  }
  const read = async (offset: number): Promise<Uint8Array> => {
    const length = Math.min(PIECE_BYTES, end - offset);
    const piece = await table.get(path, { offset, length });
    if (piece?.length !== length) throw new Error("the file changed while it was read");
    return piece;
  };
  // Read before the headers, so that a failure still gets its status.
  const first = request.method === "GET" && start < end ? await read(start) : undefined;
  if (from !== undefined) response.setHeader("content-range", `bytes ${start}-${end - 1}/${size}`);
  response.writeHead(from === undefined ? 200 : 206, { "content-length": end - start });
  await pipeline(async function* () {
    if (!first) return;
    yield first;
    for (let offset = start + PIECE_BYTES; offset < end; offset += PIECE_BYTES) yield await read(offset);
  }, response);
}

function refuse(response: ServerResponse, status: number, reason: string): void {
  response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(`${reason}\n`);
}
