// The proxy variables, which Node's own `fetch` ignores.

import { LithifyError } from "../../errors.js";
import type { NetworkOptions } from "../../stores/shared/network.js";

const VARIABLES = ["http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY"];
/** A proxy would take these for itself. */
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Gives nothing if no proxy is named. */
export async function proxiedFetch(): Promise<NetworkOptions["fetch"]> {
  const named = VARIABLES.filter((name) => process.env[name]);
  if (named.length === 0) return undefined;
  for (const name of named) ensureUrlIn(name);
  const undici = await import("undici");
  // Many proxies open tunnels only to the port of HTTPS.
  const dispatcher = new undici.EnvHttpProxyAgent({ proxyTunnel: false });
  // The package has its own copies of the standard's types.
  const through = undici.fetch as unknown as (url: string, init: object) => Promise<Response>;
  return (url, init) =>
    LOOPBACK.test(new URL(url).hostname) ? fetch(url, init) : through(url, { ...init, dispatcher });
}

/** The value is not quoted, since it may hold a password. */
function ensureUrlIn(variable: string): void {
  const url = process.env[variable] ?? "";
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return;
  throw new LithifyError("invalid-input", `${variable} is not a URL such as http://proxy:3128`);
}
