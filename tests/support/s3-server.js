// Enough of S3, in memory, to count requests and round trips. It checks no signature; tests/edge has a real server.

import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/** @typedef {[status: number, body?: string | Uint8Array, headers?: Record<string, string>]} Reply */

/** @type {Reply} */
const NOT_IMPLEMENTED = [400, "<Error><Code>NotImplemented</Code></Error>"];
/** @type {Reply} */
const ALREADY_EXISTS = [409, "<Error><Code>FileAlreadyExists</Code></Error>"];

/**
 * How each vendor refuses a conditional put.
 * @satisfies {Record<string, (headers: import("node:http").IncomingHttpHeaders, exists: boolean) => Reply | undefined>}
 */
const CONDITIONS = {
  amazon: (headers, exists) => (headers["if-none-match"] && exists ? [412] : undefined),
  oss(headers, exists) {
    if (headers["if-none-match"]) return NOT_IMPLEMENTED;
    return headers["x-oss-forbid-overwrite"] === "true" && exists ? ALREADY_EXISTS : undefined;
  },
  ossWithVersioning: (headers) => (headers["if-none-match"] ? NOT_IMPLEMENTED : undefined),
};

/**
 * Serves `files` as the table `s3://bucket/table`. `counts.roundTrips` is the longest chain of requests in which each
 * arrived after the one before was answered.
 * @param {Map<string, Uint8Array>} files
 * @param {{ delayMillis?: number, vendor?: keyof typeof CONDITIONS }} [options]
 */
export async function startS3(files, { delayMillis = 0, vendor = "amazon" } = {}) {
  const counts = { requests: 0, roundTrips: 0 };
  /** @type {Set<string | undefined>} */
  const accessKeys = new Set();
  /** @type {Map<string, Uint8Array[]>} */
  const uploads = new Map();
  const server = createServer(async (request, response) => {
    const depth = counts.roundTrips + 1;
    counts.requests++;
    accessKeys.add(/Credential=([^/]*)/.exec(request.headers.authorization ?? "")?.[1]);
    const [body] = await Promise.all([buffer(request), delayMillis && sleep(delayMillis)]);
    const refusal = request.method === "PUT" && CONDITIONS[vendor](request.headers, files.has(pathOf(request)));
    const [status, reply = "", headers = {}] = refusal || answer(files, uploads, request, body);
    counts.roundTrips = Math.max(counts.roundTrips, depth);
    response.writeHead(status, { ...headers, "content-length": Buffer.byteLength(reply) }).end(reply);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  const env = { AWS_ENDPOINT_URL: `http://127.0.0.1:${port}`, AWS_ACCESS_KEY_ID: "id", AWS_SECRET_ACCESS_KEY: "key" };
  const stop = () => server.close().closeAllConnections();
  return { url: "s3://bucket/table", env, counts, accessKeys, stop };
}

/**
 * @param {Map<string, Uint8Array>} files
 * @param {Map<string, Uint8Array[]>} uploads
 * @param {import("node:http").IncomingMessage} request
 * @param {Uint8Array} body
 * @returns {Reply}
 */
function answer(files, uploads, request, body) {
  const { method, url = "", headers } = request;
  const query = new URL(url, "http://127.0.0.1").searchParams;
  if (query.has("list-type")) return [200, listing(files, query.get("prefix")?.replace("table/", "") ?? "")];
  const path = pathOf(request);
  if (query.has("uploads")) {
    uploads.set(path, []);
    return [200, "<UploadId>1</UploadId>"];
  }
  if (query.has("uploadId")) {
    const parts = uploads.get(path) ?? [];
    if (method === "PUT") return [200, "", { etag: `${parts.push(body)}` }];
    if (method === "POST") files.set(path, Buffer.concat(parts));
    return [200, "<CompleteMultipartUploadResult></CompleteMultipartUploadResult>"];
  }
  if (method === "PUT") {
    files.set(path, body);
    return [200];
  }
  const file = files.get(path);
  if (method === "DELETE") return [files.delete(path) ? 204 : 404];
  if (!file) return [404];
  const [, first, last] = /(\d+)-(\d+)/.exec(headers.range ?? "") ?? [];
  return first ? [206, file.subarray(Number(first), Number(last) + 1)] : [200, file];
}

/** @param {import("node:http").IncomingMessage} request */
function pathOf({ url = "" }) {
  return decodeURIComponent(new URL(url, "http://127.0.0.1").pathname).replace("/bucket/table/", "");
}

/**
 * @param {Map<string, Uint8Array>} files
 * @param {string} prefix
 */
function listing(files, prefix) {
  const entries = [...files].map(([path, { length }]) => {
    if (!path.startsWith(prefix)) return "";
    const end = path.indexOf("/", prefix.length) + 1;
    const key = encodeURIComponent(`table/${path.slice(0, end || undefined)}`);
    return end
      ? `<CommonPrefixes><Prefix>${key}</Prefix></CommonPrefixes>`
      : `<Contents><Key>${key}</Key><Size>${length}</Size></Contents>`;
  });
  return `<ListBucketResult><EncodingType>url</EncodingType>${[...new Set(entries)].join("")}</ListBucketResult>`;
}
