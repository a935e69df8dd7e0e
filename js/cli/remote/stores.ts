// The stores behind URLs, with the machine's own credentials and proxy. Local commands never load this.

import type { StoreAccess } from "../../catalog.js";
import type { Store } from "../../store.js";
import { gcsStore } from "../../stores/gcs.js";
import { httpStore } from "../../stores/http.js";
import { s3OptionsOf, s3Store } from "../../stores/s3.js";
import { chainedCredentials } from "./aws-chain.js";
import { proxiedFetch } from "./proxy.js";

export type RemoteKind = "http" | "s3" | "oss" | "gcs" | "webhdfs";

// A catalog's tables each have a store, and all share their connections.
let sharedFetch: ReturnType<typeof proxiedFetch> | undefined;

export function remoteFetch(): ReturnType<typeof proxiedFetch> {
  sharedFetch ??= proxiedFetch();
  return sharedFetch;
}

/** `access` is what a catalog says of the table's store, which comes before the machine's settings. */
export async function remoteStore(url: string, kind: RemoteKind, access?: StoreAccess): Promise<Store> {
  // A cluster is reached directly, as Hadoop's own client does. Other stores need not load Node's HTTP modules.
  if (kind === "webhdfs") return (await import("../../stores/webhdfs.js")).webHdfsStore(url);
  const fetch = await remoteFetch();
  if (kind === "http") return httpStore(url, { fetch });
  if (kind === "gcs") return gcsStore(url, { fetch });
  const named = access ? s3OptionsOf(access) : {};
  if (kind === "oss" || named.credentials) return s3Store(url, { fetch, ...named });
  return s3Store(url, { fetch, ...named, credentials: await chainedCredentials() });
}
