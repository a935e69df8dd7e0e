// Where a cluster is, and who asks.

import { userInfo } from "node:os";
import { LithifyError } from "../../errors.js";
import { atLeast, checkOptions, OBJECT, TEXT } from "../../rules.js";
import type { AttemptOptions } from "../shared/attempts.js";
import { ATTEMPTS } from "../shared/options.js";
import { rootOf } from "../shared/paths.js";

export interface WebHdfsStoreOptions extends AttemptOptions {
  /** Who asks, on a cluster without Kerberos. The default is `HADOOP_USER_NAME`, or this process's user. */
  user?: string | undefined;
  /** A delegation token as a URL string, which is sent in place of the user. The default is `WEBHDFS_DELEGATION_TOKEN`. */
  delegationToken?: string | undefined;
  /** How long one request may take, or one part of a large file. The default is two minutes. */
  timeoutMillis?: number | undefined;
  /** Where those variables are looked up. The default is `process.env`. */
  env?: object | undefined;
}

export interface Settings {
  /** Origins, of which one is active at a time. */
  nameNodes: string[];
  /** The names along the way from the file system's root to the table. */
  root: string[];
  /** The parameters that tell who asks. */
  identity: { delegation?: string; "user.name"?: string };
  timeoutMillis: number;
}

const RULES = { ...ATTEMPTS, user: TEXT, delegationToken: TEXT, timeoutMillis: atLeast(1), env: OBJECT } as const;
const PLAIN = { protocol: "http:", port: "9870" };
const SECURE = { protocol: "https:", port: "9871" };

export function settingsOf(url: string, options: WebHdfsStoreOptions): Settings {
  const { env = process.env, timeoutMillis = 120_000 } = checkOptions(options, RULES);
  // A query could hold a token, which would be printed as part of the table's name.
  const [, secure, authorities, path = ""] = /^(s?)webhdfs:\/\/([^/?]+)(\/[^?]*)?$/i.exec(url) ?? [];
  if (authorities === undefined) throw badAddress();
  const variable = (name: string): string | undefined => (env as Record<string, string>)[name]?.trim() || undefined;
  const delegation = options.delegationToken ?? variable("WEBHDFS_DELEGATION_TOKEN");
  const user = options.user ?? variable("HADOOP_USER_NAME") ?? processUser();
  return {
    nameNodes: authorities.split(",").map((authority) => originOf(authority, secure ? SECURE : PLAIN)),
    root: rootOf(path),
    identity: delegation ? { delegation } : user ? { "user.name": user } : {},
    timeoutMillis,
  };
}

function originOf(authority: string, scheme: typeof PLAIN): string {
  const [, host, port = scheme.port] = /^([\w.-]+|\[[\da-f:.]+\])(?::(\d+))?$/i.exec(authority) ?? [];
  const origin = `${scheme.protocol}//${host}:${port}`;
  if (host === undefined || !URL.canParse(origin)) throw badAddress();
  return origin;
}

function badAddress(): LithifyError {
  const hint = "The user goes in HADOOP_USER_NAME, and a token in WEBHDFS_DELEGATION_TOKEN.";
  return new LithifyError("invalid-input", "a table on HDFS is named webhdfs://HOST:PORT/PATH, with no query", {
    hint,
  });
}

function processUser(): string | undefined {
  try {
    return userInfo().username;
  } catch {
    // A container's user may have no name. The cluster then takes its own default.
    return undefined;
  }
}
