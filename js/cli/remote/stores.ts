// The stores behind URLs, with the machine's own credentials and proxy. Local commands never load this.

import type { Store } from "../../store.js";
import { gcsStore } from "../../stores/gcs.js";
import { httpStore } from "../../stores/http.js";
import { s3Store } from "../../stores/s3.js";
import { chainedCredentials } from "./aws-chain.js";
import { proxiedFetch } from "./proxy.js";

export type RemoteKind = "http" | "s3" | "oss" | "gcs" | "webhdfs";

/** Variables by name. The proxy and the AWS SDK's chain always go by the process's own. */
export type RemoteSettings = Record<string, string | undefined>;

export async function remoteStore(url: string, kind: RemoteKind, env: RemoteSettings): Promise<Store> {
  // A cluster is reached directly, as Hadoop's own client does. Other stores need not load Node's HTTP modules.
  if (kind === "webhdfs") return (await import("../../stores/webhdfs.js")).webHdfsStore(url, { env });
  const fetch = await proxiedFetch();
  if (kind === "http") return httpStore(url, { fetch });
  if (kind === "gcs") return gcsStore(url, { fetch, env });
  return s3Store(url, { fetch, env, credentials: kind === "s3" ? await chainedCredentials(env) : undefined });
}
