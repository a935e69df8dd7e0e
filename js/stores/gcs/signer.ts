// Google's ways to show who asks: a bearer token, or its own V4 signature.
// Amazon's signature will not do: it needs x-amz headers, which Google refuses beside the x-goog header of a commit.

import { CredentialCache } from "../s3/credential-cache.js";
import { hexOf, payloadOf } from "../s3/payload.js";
import { ANONYMOUS, type Signer, type UnsignedRequest } from "../s3/signer.js";
import { escaped } from "../shared/paths.js";
import { checkCredentials, isToken } from "./credentials.js";
import type { GcsCredentials, GcsHmacKey, GcsStoreOptions } from "./options.js";

const ALGORITHM = "GOOG4-HMAC-SHA256";

export function googleSigners(source: NonNullable<GcsStoreOptions["credentials"]>): () => Promise<Signer> {
  const cache = new CredentialCache<GcsCredentials>(source, checkCredentials);
  return async () => {
    const { credentials, discard } = await cache.current();
    if (!credentials) return ANONYMOUS;
    if (isToken(credentials)) {
      const authorization = `Bearer ${credentials.accessToken}`;
      const sign: Signer["sign"] = async ({ headers }) => ({ ...headers, authorization });
      return { sign, secrets: [credentials.accessToken], discard };
    }
    const secrets = [credentials.secretAccessKey, credentials.accessKeyId];
    return { sign: (request) => signedHeaders(request, credentials), secrets, discard };
  };
}

async function signedHeaders(request: UnsignedRequest, key: GcsHmacKey): Promise<HeadersInit> {
  const { host, pathname, searchParams } = new URL(request.url);
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  const bodyHash = (request.body ?? (await payloadOf(""))).hex;
  const headers = { ...request.headers, "x-goog-content-sha256": bodyHash, "x-goog-date": time };

  // A cache on the way may change a range, so only the headers that must be signed are.
  const covered = [...new Headers(headers)].filter(([name]) => name === "content-type" || name.startsWith("x-goog-"));
  const signed = [...covered, ["host", host] as const].sort(([one], [other]) => (one < other ? -1 : 1));
  const names = signed.map(([name]) => name).join(";");
  searchParams.sort();
  const canonicalRequest = [
    request.method,
    pathname,
    [...searchParams].map(([name, value]) => `${escaped(name)}=${escaped(value)}`).join("&"),
    signed.map(([name, value]) => `${name}:${value}\n`).join(""),
    names,
    bodyHash,
  ].join("\n");

  const scope = [time.slice(0, "YYYYMMDD".length), request.region, "storage", "goog4_request"];
  let signingKey = new TextEncoder().encode(`GOOG4${key.secretAccessKey}`);
  for (const part of scope) signingKey = await hmac(signingKey, part);
  const stringToSign = [ALGORITHM, time, scope.join("/"), (await payloadOf(canonicalRequest)).hex].join("\n");
  const signature = hexOf(await hmac(signingKey, stringToSign));
  const credential = [key.accessKeyId, ...scope].join("/");
  const authorization = `${ALGORITHM} Credential=${credential}, SignedHeaders=${names}, Signature=${signature}`;
  return { ...headers, authorization };
}

async function hmac(secret: Uint8Array<ArrayBuffer>, text: string): Promise<Uint8Array<ArrayBuffer>> {
  const key = await crypto.subtle.importKey("raw", secret, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  return new Uint8Array(await crypto.subtle.sign("HMAC", key, new TextEncoder().encode(text)));
}
