import type { Store } from "../store.js";
import { Client, type Refusal } from "./s3/client.js";
import { list } from "./s3/list.js";
import { type S3StoreOptions, settingsOf } from "./s3/settings.js";
import { upload } from "./s3/upload.js";
import { conditionalCreate, type Outcome, unsafeStore } from "./shared/conditional.js";
import { bytesOf, rangeHeader } from "./shared/network.js";

export type { S3Credentials, S3StoreOptions } from "./s3/settings.js";

/** A table on Amazon S3 or a server that speaks its protocol. `url` is `s3://BUCKET/PATH`, with nothing escaped. */
export function s3Store(url: string, options: S3StoreOptions = {}): Store {
  const client = new Client(settingsOf(url, options), options);

  const get: Store["get"] = (path, range, mostBytes) =>
    client.send<Uint8Array | undefined>(
      { method: "GET", path, headers: range && { range: rangeHeader(range) } },
      (response) => bytesOf(response, range, mostBytes),
      (refusal) => (refusal.status === 416 ? { result: new Uint8Array() } : ifMissing(refusal)),
    );

  const remove: Store["delete"] = (path) => client.send({ method: "DELETE", path }, async () => {}, ifMissing);

  const putIfAbsent = (path: string, body: Uint8Array): Promise<Outcome> =>
    client.send<Outcome>(
      { method: "PUT", path, body, headers: { "if-none-match": "*" } },
      async () => "created",
      ({ status, code, isRepeat }) => {
        if (status === 501 || code === "NotImplemented") throw unsafeStore("does not implement If-None-Match");
        return status === 412 || status === 304 ? { result: isRepeat ? "unsure" : "exists" } : undefined;
      },
    );

  const store: Store = {
    ...conditionalCreate({ get, delete: remove, putIfAbsent }),
    get,
    size: (path) => client.send<number | undefined>({ method: "HEAD", path }, lengthOf, ifMissing),
    list: (path) => list(client, path),
    put: (path, body) => client.send({ method: "PUT", path, body }, async () => {}),
    delete: remove,
    upload: (path) => upload(client, store, path),
  };
  return store;
}

function ifMissing({ status, code }: Refusal): { result: undefined } | undefined {
  return status === 404 && code !== "NoSuchBucket" ? { result: undefined } : undefined;
}

async function lengthOf({ headers }: Response): Promise<number> {
  const length = headers.get("content-length");
  if (length === null) throw new Error("the server did not tell the file's size");
  return Number(length);
}
