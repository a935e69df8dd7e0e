// ListObjectsV2, page by page.

import type { StoreEntry } from "../../store.js";
import { PassingFailure } from "../shared/attempts.js";
import { received } from "../shared/network.js";
import type { Client } from "./client.js";
import { elements, textOf } from "./xml.js";

export async function list(client: Client, path: string): Promise<StoreEntry[]> {
  const prefix = [...client.namesOf(path), ""].join("/");
  const query: Record<string, string> = { "list-type": "2", prefix, delimiter: "/" };
  if (client.settings.escapesListings) query["encoding-type"] = "url";
  const entries = new Map<string, StoreEntry>();
  for (;;) {
    const page = await client.send({ method: "GET", query }, pageOf);
    for (const entry of entriesOf(page, prefix)) entries.set(`${entry.isDirectory}${entry.name}`, entry);
    if (textOf(page, "IsTruncated") !== "true") return [...entries.values()];
    const token = textOf(page, "NextContinuationToken");
    if (!token || token === query["continuation-token"]) throw new Error("the server does not continue its listing");
    query["continuation-token"] = token;
  }
}

/** Anything but a whole page would pass for a shorter listing. */
async function pageOf(response: Response): Promise<string> {
  const xml = await received(response.text());
  const [page] = elements(xml, "ListBucketResult");
  if (page !== undefined) return page;
  if (xml.includes("<ListBucketResult")) throw new PassingFailure("the listing was cut short");
  throw new Error("the server's answer is not an S3 listing; check the endpoint");
}

function entriesOf(page: string, prefix: string): StoreEntry[] {
  const isEncoded = textOf(page, "EncodingType") === "url";
  const nameOf = (text = ""): string => {
    const key = isEncoded ? decodeURIComponent(text.replaceAll("+", " ")) : text;
    if (!key.startsWith(prefix)) throw new Error("the server listed a key outside the folder");
    return key.slice(prefix.length).replace(/\/$/, "");
  };
  const folders = elements(page, "CommonPrefixes").map((xml) => ({
    name: nameOf(textOf(xml, "Prefix")),
    isDirectory: true,
  }));
  const files = elements(page, "Contents").map((xml) => {
    const [key, size] = [textOf(xml, "Key"), textOf(xml, "Size")];
    const modifiedMillis = Date.parse(textOf(xml, "LastModified") ?? "") || undefined;
    return { name: nameOf(key), isDirectory: false, bytes: size ? Number(size) : undefined, modifiedMillis };
  });
  // Hadoop marks a folder with an empty object of the folder's own name.
  return [...folders, ...files].filter(({ name }) => name !== "");
}
