// What a user may say about a bucket of Google's.

import { OBJECT, TEXT } from "../../rules.js";
import { CREDENTIALS } from "../s3/options.js";
import type { NetworkOptions } from "../shared/network.js";
import { NETWORK } from "../shared/options.js";

export interface GcsHmacKey {
  accessKeyId: string;
  secretAccessKey: string;
  expiration?: Date | undefined;
}

/** An OAuth 2.0 access token. */
export interface GcsAccessToken {
  accessToken: string;
  expiration?: Date | undefined;
}

export type GcsCredentials = GcsHmacKey | GcsAccessToken;

export interface GcsStoreOptions extends NetworkOptions {
  /** The server, without the bucket. The default is `GS_ENDPOINT` or Google's. */
  endpoint?: string | undefined;
  /**
   * The default is `GS_ACCESS_KEY_ID` and `GS_SECRET_ACCESS_KEY`, or else `GOOGLE_OAUTH_ACCESS_TOKEN`. A function is
   * called again when what it gave is about to expire or is turned down.
   */
  credentials?: GcsCredentials | (() => GcsCredentials | Promise<GcsCredentials>) | "anonymous" | undefined;
  /** Where those variables are looked up. The default is `process.env`. */
  env?: object | undefined;
}

export const RULES = { ...NETWORK, endpoint: TEXT, credentials: CREDENTIALS, env: OBJECT } as const;
