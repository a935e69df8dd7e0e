// Who asks: keys from the environment, and their check.

import { LithifyError } from "../../errors.js";
import type { S3Credentials, S3StoreOptions, Variables } from "./options.js";

export type CredentialSource = NonNullable<S3StoreOptions["credentials"]>;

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
