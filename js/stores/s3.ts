import type { Store } from "../store.js";
import { Client, ifMissing } from "./s3/client.js";
import { list } from "./s3/list.js";
import type { S3StoreOptions } from "./s3/options.js";
import { conditionOf, put, putIfAbsent } from "./s3/put.js";
import { remover } from "./s3/remove.js";
import { settingsOf } from "./s3/settings.js";
import { upload } from "./s3/upload.js";
import { conditionalCreate } from "./shared/conditional.js";
import { bytesOf, rangeHeader } from "./shared/network.js";

export type { S3Credentials, S3StoreOptions } from "./s3/options.js";

/**
 * A table on Amazon S3 or a server that speaks its protocol. `url` is `s3://BUCKET/PATH`, or `oss://BUCKET/PATH` for
 * Alibaba's, with nothing escaped.
 */
export function s3Store(url: string, options: S3StoreOptions = {}): Store {
  const client = new Client(settingsOf(url, options), options);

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
      condition: conditionOf(client).name,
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
