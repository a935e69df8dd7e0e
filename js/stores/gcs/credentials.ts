// Who asks: a key or a token from the environment, and their check.

import { LithifyError } from "../../errors.js";
import { fitsHeader } from "../s3/credentials.js";
import { Variables } from "../s3/options.js";
import type { GcsAccessToken, GcsCredentials } from "./options.js";

export function credentialsIn(env: object): GcsCredentials | "anonymous" {
  const variables = new Variables(env, "GS_");
  if (variables.choice("GS_SKIP_SIGNATURE", { true: true, false: false })) return "anonymous";
  const [accessKeyId, secretAccessKey] = [variables.text("GS_ACCESS_KEY_ID"), variables.text("GS_SECRET_ACCESS_KEY")];
  if (accessKeyId && secretAccessKey) return { accessKeyId, secretAccessKey };
  const accessToken = new Variables(env, "GOOGLE_").text("GOOGLE_OAUTH_ACCESS_TOKEN");
  // Half a key is a mistake, and a token may stand for someone else.
  if (accessToken && !accessKeyId && !secretAccessKey) return { accessToken };
  const message =
    "Cloud Storage needs both GS_ACCESS_KEY_ID and GS_SECRET_ACCESS_KEY, or only GOOGLE_OAUTH_ACCESS_TOKEN";
  const hint = "`gcloud auth print-access-token` prints a token. For a public bucket, set GS_SKIP_SIGNATURE=true.";
  throw new LithifyError("invalid-input", message, { hint });
}

/** A stray character would otherwise be quoted, with the rest, in the error of a header. */
export function checkCredentials(credentials: GcsCredentials): GcsCredentials {
  if (typeof credentials === "object" && credentials !== null) {
    const texts = isToken(credentials)
      ? [credentials.accessToken]
      : [credentials.accessKeyId, credentials.secretAccessKey];
    if (texts.every(fitsHeader)) return credentials;
  }
  const message =
    "Cloud Storage credentials need an accessToken, or an accessKeyId and a secretAccessKey, in plain ASCII";
  throw new LithifyError("invalid-input", message);
}

export function isToken(credentials: GcsCredentials): credentials is GcsAccessToken {
  return "accessToken" in credentials;
}
