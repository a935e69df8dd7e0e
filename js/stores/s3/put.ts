// Whole files, put freely or only where there is none.

import { type Outcome, unsafeStore } from "../shared/conditional.js";
import type { Call, Client, Refusal } from "./client.js";
import { payloadOf } from "./payload.js";

/** How a server is told not to replace a file. */
export interface Condition {
  name: string;
  headers: Record<string, string>;
  saysExists(refusal: Refusal): boolean;
}

export const IF_NONE_MATCH: Condition = {
  name: "If-None-Match",
  headers: { "if-none-match": "*" },
  saysExists: ({ status }) => status === 412 || status === 304,
};

export const FORBID_OVERWRITE: Condition = {
  name: "x-oss-forbid-overwrite",
  headers: { "x-oss-forbid-overwrite": "true" },
  saysExists: ({ status, code }) => status === 409 && code === "FileAlreadyExists",
};

export async function put(client: Client, path: string, bytes: Uint8Array): Promise<void> {
  await client.send(await callToPut(client, path, bytes), async () => {});
}

export async function putIfAbsent(client: Client, path: string, bytes: Uint8Array): Promise<Outcome> {
  const { name, headers, saysExists } = client.settings.condition;
  return client.send<Outcome>(
    await callToPut(client, path, bytes, headers),
    async () => "created",
    (refusal) => {
      if (refusal.status === 501 || refusal.code === "NotImplemented") throw unsafeStore(`does not implement ${name}`);
      return saysExists(refusal) ? { result: refusal.isRepeat ? "unsure" : "exists" } : undefined;
    },
  );
}

async function callToPut(
  client: Client,
  path: string,
  bytes: Uint8Array,
  condition: Record<string, string> = {},
): Promise<Call> {
  const body = await payloadOf(bytes);
  const headers = { ...client.settings.encryptionHeaders, ...client.checksumHeaders(body), ...condition };
  return { method: "PUT", path, headers, body };
}
