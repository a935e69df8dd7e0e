// Cloud Storage's XML API in memory, as Google's reference describes it. It shares no code with the store's signer.

import { createHash, createHmac, randomUUID } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { serve } from "./servers.js";

export const HMAC_KEY = { accessKeyId: "GOOG1ETESTKEY", secretAccessKey: "hush/hush+hush" };

const ROOT = "table/";
const PAGE_ENTRIES = 1000;
const LEAST_PART_BYTES = 5 << 20;
const MOST_SKEW_MILLIS = 15 * 60_000;
const AUTHORIZATION =
  /^GOOG4-HMAC-SHA256 Credential=(\w+)\/((\d{8})\/(\w+)\/storage\/goog4_request), ?SignedHeaders=([^,]+), ?Signature=(\w+)$/;

const sha256 = (data) => createHash("sha256").update(data).digest("hex");
const hmac = (key, text) => createHmac("sha256", key).update(text).digest();
const tag = (name, text) => `<${name}>${String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;")}</${name}>`;
const refusal = (status, code, message = "") => [
  status,
  `<Error>${tag("Code", code)}${tag("Message", message)}</Error>`,
];

/** Serves `files` as `gs://bucket/table`. `tokens` holds the valid access tokens, and `requests` all that arrived. */
export async function startGcs(t, files, { ignoresConditions = false, isPublic = false } = {}) {
  const bucket = { files, uploads: new Map(), written: new Map(), ignoresConditions };
  const [tokens, requests] = [new Set(), []];
  const endpoint = await serve(t, async (request, response) => {
    const body = await buffer(request);
    requests.push(request);
    const isOpen = isPublic && ["GET", "HEAD"].includes(request.method) && !request.headers.authorization;
    const refused = isOpen ? undefined : (malformed(request) ?? unauthorized(request, body, tokens));
    const [status, reply = "", headers = {}] = refused ?? answer(bucket, request, body);
    response.writeHead(status, { ...headers, "content-length": Buffer.byteLength(reply) }).end(reply);
  });
  const env = {
    GS_ENDPOINT: endpoint,
    GS_ACCESS_KEY_ID: HMAC_KEY.accessKeyId,
    GS_SECRET_ACCESS_KEY: HMAC_KEY.secretAccessKey,
  };
  return { url: "gs://bucket/table", endpoint, env, tokens, requests };
}

function malformed({ method, headers }) {
  const has = (family) => Object.keys(headers).some((name) => name.startsWith(family));
  if (has("x-amz-") && has("x-goog-")) return refusal(400, "ExcessHeaderValues", "The two families are mixed.");
  const isSized = "content-length" in headers || "transfer-encoding" in headers;
  return ["PUT", "POST"].includes(method) && !isSized ? refusal(411, "MissingContentLength") : undefined;
}

function unauthorized(request, body, tokens) {
  const { authorization, "x-goog-date": time = "" } = request.headers;
  if (!authorization) return refusal(403, "AccessDenied", "Anonymous caller.");
  if (authorization.startsWith("Bearer ")) {
    // The message quotes the token, to show that the store does not.
    return tokens.has(authorization.slice(7)) ? undefined : refusal(401, "AuthenticationRequired", authorization);
  }
  const [, keyId, scope, day, location, names, signature] = AUTHORIZATION.exec(authorization) ?? [];
  if (!keyId || !time.startsWith(day)) return refusal(400, "MalformedSecurityHeader");
  if (keyId !== HMAC_KEY.accessKeyId) return refusal(403, "InvalidAccessKeyId", keyId);
  const millis = Date.parse(time.replace(/^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z$/, "$1-$2-$3T$4:$5:$6Z"));
  if (!(Math.abs(millis - Date.now()) < MOST_SKEW_MILLIS)) return refusal(403, "RequestTimeTooSkewed");
  const signed = names.split(";").sort();
  const required = Object.keys(request.headers).filter((name) => /^(host$|content-type$|x-goog-)/.test(name));
  if (!required.every((name) => signed.includes(name))) return refusal(400, "MalformedSecurityHeader");
  if (request.headers["x-goog-content-sha256"] !== sha256(body)) return refusal(400, "BadDigest");
  const dayKey = hmac(`GOOG4${HMAC_KEY.secretAccessKey}`, day);
  const key = hmac(hmac(hmac(dayKey, location), "storage"), "goog4_request");
  const text = `GOOG4-HMAC-SHA256\n${time}\n${scope}\n${sha256(canonicalRequest(request, signed, body))}`;
  return hmac(key, text).toString("hex") === signature ? undefined : refusal(403, "SignatureDoesNotMatch");
}

/** The path and the query are decoded and encoded again, so a client that escapes them otherwise fails. */
function canonicalRequest({ method, url, headers }, signed, body) {
  const encodeByte = (byte) =>
    /[\w.~-]/.test(String.fromCharCode(byte))
      ? String.fromCharCode(byte)
      : `%${byte.toString(16).toUpperCase().padStart(2, "0")}`;
  const encode = (text) => Array.from(Buffer.from(decodeURIComponent(text)), encodeByte).join("");
  const [path, query] = url.split("?");
  const pairs = (query?.split("&") ?? []).map((pair) => pair.split("=")).sort(([a], [b]) => (a < b ? -1 : 1));
  return [
    method,
    path.split("/").map(encode).join("/"),
    pairs.map(([name, value = ""]) => `${encode(name)}=${encode(value)}`).join("&"),
    ...signed.map((name) => `${name}:${headers[name]}`),
    "",
    signed.join(";"),
    sha256(body),
  ].join("\n");
}

function answer(bucket, { method, url, headers }, body) {
  const { pathname, searchParams: query } = new URL(url, "http://127.0.0.1");
  const [, name, ...key] = pathname.split("/").map(decodeURIComponent);
  if (name !== "bucket") return refusal(404, "NoSuchBucket");
  if (key.length === 0) return method === "GET" ? [200, listing(bucket, query)] : refusal(400, "InvalidArgument");
  const path = key.join("/").slice(ROOT.length);
  if (query.has("uploads") || query.has("uploadId")) return multipart(bucket, method, path, query, body);
  const file = bucket.files.get(path);
  if (method === "PUT") {
    const forbids = headers["x-goog-if-generation-match"] === "0" && !bucket.ignoresConditions;
    return file && forbids ? refusal(412, "PreconditionFailed") : write(bucket, path, body);
  }
  if (!file) return refusal(404, "NoSuchKey");
  if (method === "DELETE") return bucket.files.delete(path) && [204];
  const [, first, last] = /^bytes=(\d+)-(\d+)$/.exec(headers.range)?.map(Number) ?? [];
  if (first === undefined) return [200, file];
  if (first >= file.length) return refusal(416, "InvalidRange");
  const part = file.subarray(first, last + 1);
  return [206, part, { "content-range": `bytes ${first}-${first + part.length - 1}/${file.length}` }];
}

function write({ files, written }, path, bytes) {
  files.set(path, bytes);
  written.set(path, new Date());
  return [200];
}

function multipart(bucket, method, path, query, body) {
  if (query.has("uploads")) {
    const id = `${randomUUID()}+/=`;
    bucket.uploads.set(id, []);
    return [200, `<InitiateMultipartUploadResult>${tag("UploadId", id)}</InitiateMultipartUploadResult>`];
  }
  const parts = bucket.uploads.get(query.get("uploadId"));
  if (!parts) return refusal(404, "NoSuchUpload");
  if (method === "PUT") {
    parts[query.get("partNumber")] = body;
    return [200, "", { etag: `"${sha256(body)}"` }];
  }
  bucket.uploads.delete(query.get("uploadId"));
  if (method === "DELETE") return [204];
  const named = [...`${body}`.matchAll(/<PartNumber>(\d+)<\/PartNumber><ETag>"(\w+)"<\/ETag>/g)];
  if (named.some(([, number, etag]) => sha256(parts[number] ?? "") !== etag)) return refusal(400, "InvalidPart");
  const chosen = named.map(([, number]) => parts[number]);
  if (chosen.slice(0, -1).some(({ length }) => length < LEAST_PART_BYTES)) return refusal(400, "InvalidArgument");
  write(bucket, path, Buffer.concat(chosen));
  return [200, `<CompleteMultipartUploadResult>${tag("Key", ROOT + path)}</CompleteMultipartUploadResult>`];
}

function listing({ files, written }, query) {
  const [prefix, after] = [
    query.get("prefix"),
    Buffer.from(query.get("continuation-token") ?? "", "base64").toString(),
  ];
  const keys = [...files.keys()].map((path) => ROOT + path).filter((key) => key.startsWith(prefix));
  const grouped = keys.map((key) => key.slice(0, key.indexOf(query.get("delimiter"), prefix.length) + 1 || undefined));
  const remaining = [...new Set(grouped)].sort().filter((key) => key > after);
  const page = remaining.slice(0, PAGE_ENTRIES);
  const entries = page.map((key) => {
    if (key.endsWith("/")) return `<CommonPrefixes>${tag("Prefix", key)}</CommonPrefixes>`;
    const path = key.slice(ROOT.length);
    const modified = tag("LastModified", (written.get(path) ?? new Date("2020-01-01")).toISOString());
    return `<Contents>${tag("Key", key)}${modified}${tag("Size", files.get(path).length)}</Contents>`;
  });
  const isTruncated = remaining.length > page.length;
  const token = isTruncated ? tag("NextContinuationToken", Buffer.from(page.at(-1)).toString("base64")) : "";
  const content = `${tag("Prefix", prefix)}${token}${tag("IsTruncated", isTruncated)}${entries.join("")}`;
  return `<ListBucketResult xmlns='http://doc.s3.amazonaws.com/2006-03-01'>${content}</ListBucketResult>`;
}
