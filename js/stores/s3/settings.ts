// Where a bucket is and who asks, from options and the environment.

import { LithifyError } from "../../errors.js";
import { checkOptions, FUNCTION, OBJECT, SWITCH, TEXT } from "../../rules.js";
import { httpUrl, type NetworkOptions } from "../shared/network.js";
import { NETWORK } from "../shared/options.js";
import { rootOf } from "../shared/paths.js";

export interface S3Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string | undefined;
  expiration?: Date | undefined;
}

export interface S3StoreOptions extends NetworkOptions {
  /** The server, without the bucket. The default is `AWS_ENDPOINT_URL_S3`, `AWS_ENDPOINT_URL` or Amazon's. */
  endpoint?: string | undefined;
  /** The default is `AWS_REGION`, `AWS_DEFAULT_REGION` or `us-east-1`. */
  region?: string | undefined;
  /**
   * The default is `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and `AWS_SESSION_TOKEN`. A function, such as a
   * provider of the AWS SDK, is called again when what it gave is about to expire or is turned down.
   */
  credentials?: S3Credentials | (() => S3Credentials | Promise<S3Credentials>) | "anonymous" | undefined;
  /** Names the bucket in the path, not the host. The default is true with an endpoint, or a dot in the name. */
  pathStyle?: boolean | undefined;
  /** Where those variables are looked up. The default is `process.env`. */
  env?: object | undefined;
}

export interface Settings {
  /** Without a slash at its end. */
  bucketUrl: string;
  /** The names along the way from the bucket to the table. */
  root: string[];
  region: string;
  credentials: NonNullable<S3StoreOptions["credentials"]>;
}

const RULES = {
  ...NETWORK,
  endpoint: TEXT,
  region: TEXT,
  credentials: [
    'an object, a function or "anonymous"',
    (value: unknown) => OBJECT[1](value) || FUNCTION[1](value) || value === "anonymous",
  ],
  pathStyle: SWITCH,
  env: OBJECT,
} as const;

export function settingsOf(url: string, options: S3StoreOptions): Settings {
  const { env = globalThis.process?.env ?? {} } = checkOptions(options, RULES);
  const variable = (name: string): string | undefined => (env as Record<string, string>)[name]?.trim() || undefined;

  const [, bucket, path = ""] = /^s3[an]?:\/\/(\w[\w.-]*)(\/.*)?$/is.exec(url) ?? [];
  if (bucket === undefined) {
    const hint = "Credentials go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and a server in AWS_ENDPOINT_URL.";
    throw new LithifyError("invalid-input", "a table on S3 is named s3://BUCKET/PATH", { hint });
  }
  const region = options.region ?? variable("AWS_REGION") ?? variable("AWS_DEFAULT_REGION") ?? "us-east-1";
  if (!/^[\w-]+$/.test(region)) throw new LithifyError("invalid-input", "the region is not a name such as eu-west-1");

  const endpoint = options.endpoint ?? variable("AWS_ENDPOINT_URL_S3") ?? variable("AWS_ENDPOINT_URL");
  const amazon = `https://s3.${region}.amazonaws.com${region.startsWith("cn-") ? ".cn" : ""}`;
  const { protocol, host, pathname } = httpUrl(endpoint ?? amazon, "the S3 endpoint");
  const base = host + pathname.replace(/\/$/, "");
  const pathStyle = options.pathStyle ?? (endpoint !== undefined || !/^[a-z0-9-]+$/.test(bucket));
  const bucketUrl = httpUrl(
    `${protocol}//${pathStyle ? `${base}/${bucket}` : `${bucket}.${base}`}`,
    "the bucket's URL",
  );

  const credentials = options.credentials ?? credentialsIn(variable);
  if (typeof credentials === "object") checkCredentials(credentials);
  return { bucketUrl: bucketUrl.href.replace(/\/$/, ""), root: rootOf(path), region, credentials };
}

/** A stray character would otherwise be quoted, with the rest, in the error of a header. */
export function checkCredentials(credentials: S3Credentials): S3Credentials {
  const { accessKeyId, secretAccessKey, sessionToken } = credentials ?? {};
  const fitsHeader = (text: unknown): boolean => typeof text === "string" && /^[ -~]+$/.test(text);
  if (fitsHeader(accessKeyId) && secretAccessKey && (!sessionToken || fitsHeader(sessionToken))) return credentials;
  throw new LithifyError("invalid-input", "S3 credentials need an accessKeyId in plain ASCII and a secretAccessKey");
}

function credentialsIn(variable: (name: string) => string | undefined): S3Credentials | "anonymous" {
  if (variable("AWS_SKIP_SIGNATURE") === "true") return "anonymous";
  const [accessKeyId, secretAccessKey] = [variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY")];
  if (accessKeyId && secretAccessKey)
    return { accessKeyId, secretAccessKey, sessionToken: variable("AWS_SESSION_TOKEN") };
  const hint =
    "For a profile or a role, `aws configure export-credentials --format env` prints them. " +
    "For a public bucket, set AWS_SKIP_SIGNATURE=true.";
  throw new LithifyError("invalid-input", "S3 needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", { hint });
}
