import type { Store } from "../store.js";
import { bucketStore } from "./s3/bucket-store.js";
import type { S3StoreOptions } from "./s3/options.js";
import { settingsOf } from "./s3/settings.js";

export type { S3Credentials, S3StoreOptions } from "./s3/options.js";
export { s3OptionsOf } from "./s3/vended.js";

/**
 * A table on Amazon S3 or a server that speaks its protocol. `url` is `s3://BUCKET/PATH`, or `oss://BUCKET/PATH` for
 * Alibaba's, with nothing escaped.
 */
export function s3Store(url: string, options: S3StoreOptions = {}): Store {
  return { ...bucketStore(settingsOf(url, options), options), address: url, at: (other) => s3Store(other, options) };
}
