// The store over a bucket, for each server that speaks S3's XML protocol.

import type { Store } from "../../store.js";
import { conditionalCreate } from "../shared/conditional.js";
import { bytesOf, type NetworkOptions, rangeHeader } from "../shared/network.js";
import { Client, ifMissing } from "./client.js";
import { list } from "./list.js";
import { put, putIfAbsent } from "./put.js";
import { remover } from "./remove.js";
import type { Settings } from "./settings.js";
import { upload } from "./upload.js";

export function bucketStore(settings: Settings, options: NetworkOptions): Store {
  const client = new Client(settings, options);

  const get: Store["get"] = (path, range, mostBytes) =>
    client.send<Uint8Array | undefined>(
      { method: "GET", path, headers: range && { range: rangeHeader(range) } },
      (response) => bytesOf(response, range, mostBytes),
      (refusal) => (refusal.status === 416 ? { result: new Uint8Array() } : ifMissing(refusal)),
    );
  const remove = remover(client);

  const store: Store = {
    ...conditionalCreate({
      get,
      delete: remove,
      putIfAbsent: (path, bytes) => putIfAbsent(client, path, bytes),
      condition: settings.condition.name,
    }),
    get,
    size: (path) => client.send<number | undefined>({ method: "HEAD", path }, lengthOf, ifMissing),
    list: (path) => list(client, path),
    put: (path, bytes) => put(client, path, bytes),
    delete: remove,
    upload: (path) => upload(client, store, path),
  };
  return store;
}

async function lengthOf({ headers }: Response): Promise<number> {
  const length = headers.get("content-length");
  if (length === null) throw new Error("the server did not tell the file's size");
  return Number(length);
}
