import type { Store } from "../store.js";
import type { GcsStoreOptions } from "./gcs/options.js";
import { settingsOf } from "./gcs/settings.js";
import { bucketStore } from "./s3/bucket-store.js";

export type { GcsAccessToken, GcsCredentials, GcsHmacKey, GcsStoreOptions } from "./gcs/options.js";

/** A table on Google Cloud Storage. `url` is `gs://BUCKET/PATH`, with nothing escaped. */
export function gcsStore(url: string, options: GcsStoreOptions = {}): Store {
  return { ...bucketStore(settingsOf(url, options), options), address: url, at: (other) => gcsStore(other, options) };
}
