// Who asks: keys from the environment, their check, and their renewal.

import { LithifyError } from "../../errors.js";
import type { S3Credentials, S3StoreOptions, Variables } from "./options.js";

export type CredentialSource = NonNullable<S3StoreOptions["credentials"]>;

const RENEWAL_MARGIN_MILLIS = 60_000;

export function awsCredentials(variables: Variables): S3Credentials | "anonymous" {
  if (variables.text("AWS_SKIP_SIGNATURE") === "true") return "anonymous";
  const [accessKeyId, secretAccessKey] = [variables.text("AWS_ACCESS_KEY_ID"), variables.text("AWS_SECRET_ACCESS_KEY")];
  if (accessKeyId && secretAccessKey) {
    return { accessKeyId, secretAccessKey, sessionToken: variables.text("AWS_SESSION_TOKEN") };
  }
  const hint =
    "For a profile or a role, `aws configure export-credentials --format env` prints them. " +
    "For a public bucket, set AWS_SKIP_SIGNATURE=true.";
  throw new LithifyError("invalid-input", "S3 needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", { hint });
}

export function ossCredentials(variables: Variables): S3Credentials {
  const [accessKeyId, secretAccessKey] = [variables.text("OSS_ACCESS_KEY_ID"), variables.text("OSS_ACCESS_KEY_SECRET")];
  if (accessKeyId && secretAccessKey) {
    return { accessKeyId, secretAccessKey, sessionToken: variables.text("OSS_SESSION_TOKEN") };
  }
  throw new LithifyError("invalid-input", "OSS needs OSS_ACCESS_KEY_ID and OSS_ACCESS_KEY_SECRET");
}

/** A stray character would otherwise be quoted, with the rest, in the error of a header. */
export function checkCredentials(credentials: S3Credentials): S3Credentials {
  const { accessKeyId, secretAccessKey, sessionToken } = credentials ?? {};
  if (fitsHeader(accessKeyId) && secretAccessKey && (!sessionToken || fitsHeader(sessionToken))) return credentials;
  throw new LithifyError("invalid-input", "S3 credentials need an accessKeyId in plain ASCII and a secretAccessKey");
}

export function fitsHeader(text: unknown): boolean {
  return typeof text === "string" && /^[ -~]+$/.test(text);
}

/** Holds what a provider gave, so that concurrent requests share one renewal. */
export class CredentialCache {
  #provided: Promise<S3Credentials> | undefined;

  constructor(private readonly source: CredentialSource) {}

  /** `discard` has the next request ask the provider again. Fixed keys have none. */
  async current(): Promise<{ credentials?: S3Credentials; discard?: () => void }> {
    const { source } = this;
    if (typeof source !== "function") return source === "anonymous" ? {} : { credentials: source };
    const held = this.#provided;
    const expiration = (await held)?.expiration;
    const isOld = expiration !== undefined && new Date(expiration).getTime() < Date.now() + RENEWAL_MARGIN_MILLIS;
    if (isOld) this.#discard(held);
    this.#provided ??= Promise.resolve()
      .then(source)
      .then(checkCredentials)
      .catch((error: unknown) => {
        this.#provided = undefined;
        throw error;
      });
    const provided = this.#provided;
    return { credentials: await provided, discard: () => this.#discard(provided) };
  }

  /** Another request may have replaced them already. */
  #discard(provided: Promise<S3Credentials> | undefined): void {
    if (this.#provided === provided) this.#provided = undefined;
  }
}
