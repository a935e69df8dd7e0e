// Credentials from wherever the AWS SDK finds them: a profile, SSO, a process, a web identity, a container or an instance.

import { LithifyError } from "../../errors.js";
import type { S3Credentials } from "../../stores/s3.js";

type Provider = () => Promise<S3Credentials>;

const NEEDS_KEYS = "S3 needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";

/** The keys that were found last. A catalog's tables each have a store, and each begins with these. */
let latest: S3Credentials | undefined;

/** Gives nothing where variables decide, which the store reads by itself. */
export async function chainedCredentials(): Promise<Provider | undefined> {
  const { AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_SKIP_SIGNATURE } = process.env;
  if (AWS_ACCESS_KEY_ID || AWS_SECRET_ACCESS_KEY || AWS_SKIP_SIGNATURE?.trim() === "true") return undefined;
  const { defaultProvider } = await import("@aws-sdk/credential-provider-node").catch(refuseWithoutSdk);
  // The store asks only when it needs new keys, so nothing that the SDK remembers will do.
  const provide: Provider = async () => {
    latest = await defaultProvider({ ignoreCache: true })().catch(refuse);
    return latest;
  };
  // Asking now makes a lack of credentials an error of usage, not of the first file that is read.
  const isFresh = (latest?.expiration?.getTime() ?? Infinity) > Date.now();
  const unused = [latest && isFresh ? latest : await provide()];
  return async () => unused.pop() ?? provide();
}

/** It is an optional dependency. */
function refuseWithoutSdk(cause: unknown): never {
  const hint = "To use a profile or a role, run: npm install @aws-sdk/credential-provider-node";
  throw new LithifyError("invalid-input", NEEDS_KEYS, { hint, cause });
}

/** The SDK's error is dropped, since it may quote what a credential process printed. */
function refuse(): never {
  const hint =
    "`aws sts get-caller-identity` tells why a profile or a role fails. For a public bucket, set AWS_SKIP_SIGNATURE=true.";
  throw new LithifyError("invalid-input", `${NEEDS_KEYS}, or a profile or role that gives keys`, { hint });
}
