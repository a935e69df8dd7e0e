import type { Store } from "../store.js";
import { conditionalCreate } from "./shared/conditional.js";
import { Client } from "./webhdfs/client.js";
import { get, list, statusOf } from "./webhdfs/read.js";
import { remove } from "./webhdfs/remove.js";
import { settingsOf, type WebHdfsStoreOptions } from "./webhdfs/settings.js";
import { put, putIfAbsent, upload } from "./webhdfs/write.js";

export type { WebHdfsStoreOptions } from "./webhdfs/settings.js";

/**
 * A table on HDFS, from Node. `url` is `webhdfs://HOST:PORT/PATH`, or `swebhdfs://…` for TLS, with nothing escaped.
 * Several name nodes are separated by commas.
 */
export function webHdfsStore(url: string, options: WebHdfsStoreOptions = {}): Store {
  const client = new Client(settingsOf(url, options), options);
  const files: Pick<Store, "get" | "delete"> = {
    get: (path, range, mostBytes) => client.attempt(() => get(client, path, range, mostBytes)),
    delete: (path) => client.attempt(() => remove(client, path)),
  };
  return {
    ...files,
    ...conditionalCreate({
      ...files,
      putIfAbsent: (path, bytes) => putIfAbsent(client, path, bytes),
      condition: "that a rename must not replace",
    }),
    address: url,
    at: (other) => webHdfsStore(other, options),
    deleteFolder: files.delete,
    size: async (path) => (await client.attempt(() => statusOf(client, path)))?.length,
    list: (path) => client.attempt(() => list(client, path)),
    put: (path, bytes) => put(client, path, bytes),
    upload: async (path) => upload(client, path),
  };
}
