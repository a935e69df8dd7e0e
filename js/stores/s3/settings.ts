// Where a bucket is, who asks, and what its server expects.

import { LithifyError } from "../../errors.js";
import { checkOptions } from "../../rules.js";
import { httpUrl } from "../shared/network.js";
import { rootOf } from "../shared/paths.js";
import { awsCredentials, checkCredentials, fitsHeader, ossCredentials } from "./credentials.js";
import { type Advice, S3_ADVICE } from "./explain.js";
import { RULES, type S3StoreOptions, Variables } from "./options.js";
import { type Condition, FORBID_OVERWRITE, IF_NONE_MATCH } from "./put.js";
import { awsSigners, type Signer } from "./signer.js";

export interface Settings {
  /** Without a slash at its end. Only Amazon's depends on the region. */
  bucketUrl(region: string): string;
  /** The names along the way from the bucket to the table. */
  root: string[];
  region: string;
  /** Asked for each attempt. */
  signer(): Promise<Signer>;
  condition: Condition;
  advice: Advice;
  /** Asks for escaped keys in listings, since XML cannot hold every character that a key can. */
  escapesListings: boolean;
  checksums: boolean;
  /** For every request. */
  headers: Record<string, string>;
  /** For requests that begin a file. Servers refuse them on others. */
  encryptionHeaders: Record<string, string>;
}

export const REGION_NAME = /^[\w-]+$/;
const AMAZON_HOST = /\.amazonaws\.com(\.cn)?$/;
const OSS_HOST = /\.aliyuncs\.com$/;
const IP_ADDRESS = /^([\d.]+|\[.*\])$/;
const COS_OR_OBS_HOST = /\.(myqcloud\.com|myhuaweicloud\.(com|eu))$/;
const ENCRYPTIONS = ["AES256", "aws:kms", "aws:kms:dsse"];

export function settingsOf(url: string, options: S3StoreOptions): Settings {
  const { env = globalThis.process?.env ?? {} } = checkOptions(options, RULES);
  const [, scheme = "", bucket, path = ""] = /^(s3[an]?|oss):\/\/(\w[\w.-]*)(\/.*)?$/is.exec(url) ?? [];
  if (bucket === undefined) {
    const hint = "Credentials and the server go in variables, such as AWS_ACCESS_KEY_ID and AWS_ENDPOINT_URL.";
    throw new LithifyError("invalid-input", "a table in a bucket is named s3://BUCKET/PATH or oss://BUCKET/PATH", {
      hint,
    });
  }
  const isOssAddress = scheme.toLowerCase() === "oss";
  const variables = new Variables(env, isOssAddress ? "OSS_" : "AWS_");

  const named = options.endpoint ?? (isOssAddress ? ossEndpoint(variables) : awsEndpoint(variables));
  const endpoint = named === undefined ? undefined : httpUrl(named, "the S3 endpoint");
  const isOss = isOssAddress || OSS_HOST.test(endpoint?.hostname ?? "");
  const pathStyle = options.pathStyle ?? defaultPathStyle(bucket, endpoint, isOss, variables);
  const bucketUrl = (region: string): string => urlOf(bucket, endpoint ?? amazonIn(region), pathStyle);
  const region = options.region ?? defaultRegion(endpoint, variables);
  if (!REGION_NAME.test(region)) throw new LithifyError("invalid-input", "the region is not a name such as eu-west-1");
  // A name that makes no host is refused now, not at the first request.
  bucketUrl(region);

  const credentials = options.credentials ?? (isOssAddress ? ossCredentials(variables) : awsCredentials(variables));
  if (typeof credentials === "object") checkCredentials(credentials);
  const isAmazon = endpoint === undefined || AMAZON_HOST.test(endpoint.hostname);
  const requesterPays =
    options.requesterPays ?? variables.choice("AWS_REQUEST_PAYER", { requester: true, true: true, false: false });
  return {
    bucketUrl,
    root: rootOf(path),
    region,
    signer: awsSigners(credentials),
    condition: isOss ? FORBID_OVERWRITE : IF_NONE_MATCH,
    advice: S3_ADVICE,
    escapesListings: true,
    checksums:
      options.checksums ?? variables.choice("AWS_CHECKSUM_ALGORITHM", { sha256: true, none: false }) ?? isAmazon,
    headers: requesterPays ? { "x-amz-request-payer": "requester" } : {},
    encryptionHeaders: encryptionHeaders(options, variables),
  };
}

function awsEndpoint(variables: Variables): string | undefined {
  return variables.text("AWS_ENDPOINT_URL_S3") ?? variables.text("AWS_ENDPOINT_URL");
}

function ossEndpoint(variables: Variables): string {
  const endpoint = variables.text("OSS_ENDPOINT");
  if (!endpoint)
    throw new LithifyError("invalid-input", "OSS needs OSS_ENDPOINT, such as oss-cn-hangzhou.aliyuncs.com");
  // Paimon's `fs.oss.endpoint` is commonly a bare host.
  return endpoint.includes("://") ? endpoint : `https://${endpoint}`;
}

function amazonIn(region: string): URL {
  return new URL(`https://s3.${region}.amazonaws.com${region.startsWith("cn-") ? ".cn" : ""}`);
}

function defaultRegion(endpoint: URL | undefined, variables: Variables): string {
  const named = variables.text("AWS_REGION") ?? variables.text("AWS_DEFAULT_REGION") ?? variables.text("OSS_REGION");
  const inOssHost = /(?:^|\.)oss-([\w-]+?)(?:-internal)?\.aliyuncs\.com$/.exec(endpoint?.hostname ?? "")?.[1];
  return named ?? inOssHost ?? "us-east-1";
}

function defaultPathStyle(bucket: string, endpoint: URL | undefined, isOss: boolean, variables: Variables): boolean {
  const isVirtual = variables.choice("AWS_VIRTUAL_HOSTED_STYLE_REQUEST", { true: true, false: false });
  if (isVirtual !== undefined) return !isVirtual;
  // No certificate covers a host with a further dot.
  if (!endpoint) return !/^[a-z0-9-]+$/.test(bucket);
  // OSS, Tencent's COS and Huawei's OBS refuse a bucket's name in the path.
  const needsHost = isOss || COS_OR_OBS_HOST.test(endpoint.hostname);
  return !needsHost || IP_ADDRESS.test(endpoint.hostname);
}

export function urlOf(bucket: string, { protocol, host, pathname }: URL, pathStyle: boolean): string {
  const base = host + pathname.replace(/\/$/, "");
  const url = httpUrl(`${protocol}//${pathStyle ? `${base}/${bucket}` : `${bucket}.${base}`}`, "the bucket's URL");
  return url.href.replace(/\/$/, "");
}

function encryptionHeaders(options: S3StoreOptions, variables: Variables): Record<string, string> {
  const keyId = options.kmsKeyId ?? variables.text("AWS_SSE_KMS_KEY_ID");
  const named = options.serverSideEncryption ?? variables.text("AWS_SERVER_SIDE_ENCRYPTION");
  const encryption = named ?? (keyId === undefined ? undefined : "aws:kms");
  if (encryption === undefined) return {};
  if (!ENCRYPTIONS.includes(encryption)) {
    throw new LithifyError("invalid-input", `server-side encryption must be one of ${ENCRYPTIONS.join(", ")}`);
  }
  if (keyId === undefined) return { "x-amz-server-side-encryption": encryption };
  if (encryption === "AES256") throw new LithifyError("invalid-input", "encryption by AES256 takes no KMS key");
  if (!fitsHeader(keyId)) throw new LithifyError("invalid-input", "the KMS key's id must be plain ASCII");
  return { "x-amz-server-side-encryption": encryption, "x-amz-server-side-encryption-aws-kms-key-id": keyId };
}
