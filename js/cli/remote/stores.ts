// The stores behind URLs, with the machine's own credentials and proxy. Local commands never load this.

import type { Store } from "../../store.js";
import { httpStore } from "../../stores/http.js";
import { s3Store } from "../../stores/s3.js";
import { chainedCredentials } from "./aws-chain.js";
import { proxiedFetch } from "./proxy.js";

export type RemoteKind = "http" | "s3" | "oss";

export async function remoteStore(url: string, kind: RemoteKind): Promise<Store> {
  const fetch = await proxiedFetch();
  if (kind === "http") return httpStore(url, { fetch });
  return s3Store(url, { fetch, credentials: kind === "s3" ? await chainedCredentials() : undefined });
}
