// How a request shows who asks, and Amazon's way to do so.

import { AwsV4Signer } from "aws4fetch";
import { CredentialCache } from "./credential-cache.js";
import { type CredentialSource, checkCredentials } from "./credentials.js";
import { type Payload, payloadOf } from "./payload.js";

export interface UnsignedRequest {
  method: string;
  url: string;
  headers: Record<string, string>;
  body: Payload | undefined;
  region: string;
}

/** The credentials of one attempt. */
export interface Signer {
  /** Gives all the headers to send. */
  sign(request: UnsignedRequest): Promise<HeadersInit>;
  /** What no error may quote. */
  secrets: (string | undefined)[];
  /** Has the next attempt ask for new credentials. Fixed ones have none. */
  discard?: (() => void) | undefined;
}

export const ANONYMOUS: Signer = { sign: async ({ headers }) => headers, secrets: [] };

export function awsSigners(source: CredentialSource): () => Promise<Signer> {
  const cache = new CredentialCache(source, checkCredentials);
  const signingKeys = new Map<string, ArrayBuffer>();
  return async () => {
    const { credentials, discard } = await cache.current();
    if (!credentials) return ANONYMOUS;
    const { accessKeyId, secretAccessKey, sessionToken } = credentials;
    const sign: Signer["sign"] = async ({ method, url, headers, body, region }) => {
      const signer = new AwsV4Signer({
        url,
        method,
        // With the hash signed, a server that checks it refuses a body that was damaged on its way.
        headers: { ...headers, "x-amz-content-sha256": (body ?? (await payloadOf(""))).hex },
        accessKeyId,
        secretAccessKey,
        sessionToken,
        service: "s3",
        region,
        cache: signingKeys,
      });
      return (await signer.sign()).headers;
    };
    return { sign, secrets: [sessionToken, secretAccessKey, accessKeyId], discard };
  };
}
