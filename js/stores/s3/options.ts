// What a user may say about a bucket, in options or in the environment.

import { LithifyError } from "../../errors.js";
import { FUNCTION, OBJECT, type Rule, SWITCH, TEXT } from "../../rules.js";
import type { NetworkOptions } from "../shared/network.js";
import { NETWORK } from "../shared/options.js";

export interface S3Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string | undefined;
  expiration?: Date | undefined;
}

/** The defaults are those for `s3://`. An `oss://` address reads only variables that begin with `OSS_`. */
export interface S3StoreOptions extends NetworkOptions {
  /** The server, without the bucket. The default is `AWS_ENDPOINT_URL_S3`, `AWS_ENDPOINT_URL` or Amazon's. */
  endpoint?: string | undefined;
  /** The default is `AWS_REGION`, `AWS_DEFAULT_REGION` or `us-east-1`. A server's redirect to another is followed. */
  region?: string | undefined;
  /**
   * The default is `AWS_ACCESS_KEY_ID`, `AWS_SECRET_ACCESS_KEY` and `AWS_SESSION_TOKEN`. A function, such as a
   * provider of the AWS SDK, is called again when what it gave is about to expire or is turned down.
   */
  credentials?: S3Credentials | (() => S3Credentials | Promise<S3Credentials>) | "anonymous" | undefined;
  /**
   * Names the bucket in the path, not the host. The default is the opposite of `AWS_VIRTUAL_HOSTED_STYLE_REQUEST`.
   * Without that it is true with a dot in the name, or with an endpoint other than Alibaba's, Tencent's or Huawei's.
   */
  pathStyle?: boolean | undefined;
  /** How the server encrypts new files. The default is `AWS_SERVER_SIDE_ENCRYPTION`, or the bucket's own way. */
  serverSideEncryption?: "AES256" | "aws:kms" | "aws:kms:dsse" | undefined;
  /** The key for that. The default is `AWS_SSE_KMS_KEY_ID`. */
  kmsKeyId?: string | undefined;
  /** Accepts the charges of a bucket whose requester pays. The default is `AWS_REQUEST_PAYER`. */
  requesterPays?: boolean | undefined;
  /**
   * Sends SHA-256 checksums, which Object Lock and deleting in batches need. The default is true on Amazon, or where
   * `AWS_CHECKSUM_ALGORITHM` is `sha256`.
   */
  checksums?: boolean | undefined;
  /** Where those variables are looked up. The default is `process.env`. */
  env?: object | undefined;
}

export const CREDENTIALS: Rule = [
  'an object, a function or "anonymous"',
  (value) => OBJECT[1](value) || FUNCTION[1](value) || value === "anonymous",
];

export const RULES = {
  ...NETWORK,
  endpoint: TEXT,
  region: TEXT,
  credentials: CREDENTIALS,
  pathStyle: SWITCH,
  serverSideEncryption: TEXT,
  kmsKeyId: TEXT,
  requesterPays: SWITCH,
  checksums: SWITCH,
  env: OBJECT,
} as const;

/** The variables of one vendor. Another's are out of reach, so that its keys and tables go nowhere else. */
export class Variables {
  constructor(
    private readonly env: object,
    private readonly prefix: "AWS_" | "OSS_" | "GS_" | "GOOGLE_",
  ) {}

  /** An empty variable counts as unset. */
  text(name: string): string | undefined {
    return name.startsWith(this.prefix) ? (this.env as Record<string, string>)[name]?.trim() || undefined : undefined;
  }

  /** What the variable's word means, whatever its case. */
  choice<T>(name: string, meanings: Record<string, T>): T | undefined {
    const word = this.text(name)?.toLowerCase();
    if (word === undefined) return undefined;
    if (Object.hasOwn(meanings, word)) return meanings[word];
    throw new LithifyError("invalid-input", `${name} must be ${Object.keys(meanings).join(" or ")}`);
  }
}
