// Deletes, of which those that are asked for together share a request.

import type { Store } from "../../store.js";
import { received } from "../shared/network.js";
import { type Client, ifMissing } from "./client.js";
import { payloadOf } from "./payload.js";
import { element, elements, textOf } from "./xml.js";

/** The protocol's limit. */
const MOST_KEYS = 1000;
/** XML cannot hold these, or its reader may change them, and so name another file. */
const UNFIT_FOR_XML = /[\p{C}\u2028\u2029]|^\s|\s$/u;

interface Batch {
  keys: Set<string>;
  /** The keys that the server says are gone. */
  deleted: Promise<Set<string>>;
}

export function remover(client: Client): Store["delete"] {
  let open: Batch | undefined;
  const begin = (): Batch => {
    const keys = new Set<string>();
    const deleted = new Promise((resolve) => setTimeout(resolve)).then(() => {
      if (open?.keys === keys) open = undefined;
      return keys.size > 1 ? deleteAll(client, keys) : new Set<string>();
    });
    return { keys, deleted };
  };

  return async (path) => {
    const key = client.namesOf(path).join("/");
    // Servers take no batch without a checksum.
    if (client.settings.checksums && path !== "" && !UNFIT_FOR_XML.test(key)) {
      if (!open || open.keys.size === MOST_KEYS) open = begin();
      open.keys.add(key);
      if ((await open.deleted).has(key)) return;
    }
    // A file that its batch failed to delete thus gets its own retries and its own error.
    await client.send({ method: "DELETE", path }, async () => {}, ifMissing);
  };
}

async function deleteAll(client: Client, keys: Set<string>): Promise<Set<string>> {
  const objects = [...keys].map((key) => `<Object>${element("Key", key)}</Object>`);
  const body = await payloadOf(`<Delete>${objects.join("")}</Delete>`);
  const headers = {
    "content-type": "application/xml",
    "x-amz-sdk-checksum-algorithm": "SHA256",
    ...client.checksumHeaders(body),
  };
  const xml = await client.send({ method: "POST", query: { delete: "" }, headers, body }, (response) =>
    received(response.text()),
  );
  return new Set(elements(xml, "Deleted").flatMap((deleted) => textOf(deleted, "Key") ?? []));
}
