// Where a bucket of Google's is, and how its XML API differs from S3.

import { LithifyError } from "../../errors.js";
import { checkOptions } from "../../rules.js";
import type { Advice } from "../s3/explain.js";
import { Variables } from "../s3/options.js";
import type { Condition } from "../s3/put.js";
import { type Settings, urlOf } from "../s3/settings.js";
import { httpUrl } from "../shared/network.js";
import { rootOf } from "../shared/paths.js";
import { checkCredentials, credentialsIn } from "./credentials.js";
import { type GcsStoreOptions, RULES } from "./options.js";
import { googleSigners } from "./signer.js";

const GOOGLE = "https://storage.googleapis.com";

/** Generation 0 matches only where there is no live object, so it also holds in a bucket with versioning. */
const NO_GENERATION: Condition = {
  name: "x-goog-if-generation-match",
  headers: { "x-goog-if-generation-match": "0" },
  saysExists: ({ status }) => status === 412,
};

const ADVICE: Advice = new Map([
  ["AuthenticationRequired", "the access token is wrong or has expired"],
  ["InvalidAccessKeyId", "check the access key"],
  ["InvalidSecurity", "check the access key"],
  ["SignatureDoesNotMatch", "check the secret key"],
  ["RequestTimeTooSkewed", "check this machine's clock"],
  ["NoSuchBucket", "there is no such bucket"],
  ["AccessDenied", "lithify needs the role Storage Object Viewer, and to write Storage Object User"],
]);

export function settingsOf(url: string, options: GcsStoreOptions): Settings {
  const { env = globalThis.process?.env ?? {} } = checkOptions(options, RULES);
  const [, bucket, path = ""] = /^gs:\/\/(\w[\w.-]*)(\/.*)?$/is.exec(url) ?? [];
  if (bucket === undefined) {
    const hint = "Credentials go in variables, such as GOOGLE_OAUTH_ACCESS_TOKEN.";
    throw new LithifyError("invalid-input", "a table on Cloud Storage is named gs://BUCKET/PATH", { hint });
  }
  const endpoint = options.endpoint ?? new Variables(env, "GS_").text("GS_ENDPOINT") ?? GOOGLE;
  const bucketUrl = urlOf(bucket, httpUrl(endpoint, "the Cloud Storage endpoint"), true);
  const credentials = options.credentials ?? credentialsIn(env);
  if (typeof credentials === "object") checkCredentials(credentials);
  return {
    bucketUrl: () => bucketUrl,
    root: rootOf(path),
    region: "auto",
    signer: googleSigners(credentials),
    condition: NO_GENERATION,
    advice: ADVICE,
    // Plain keys read the same however a server marks escaped ones, and Google's keys hold no line breaks.
    escapesListings: false,
    // Checksums are x-amz headers. Without them, files are also deleted one by one.
    checksums: false,
    headers: {},
    encryptionHeaders: {},
  };
}
