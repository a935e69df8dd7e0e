import { LithifyError, messageOf } from "../errors.js";
import { ensureWithin } from "../limit.js";
import { checkOptions } from "../rules.js";
import type { Store, StoreEntry, StoreUpload } from "../store.js";
import { type Attempt, type AttemptOptions, attempts, PassingFailure } from "./shared/attempts.js";
import { conditionalCreate, type Outcome } from "./shared/conditional.js";
import { ATTEMPTS } from "./shared/options.js";
import { namesOf, rootOf } from "./shared/paths.js";

/** What lithify uses of a Worker's `R2Bucket`. */
export interface R2Binding {
  head(key: string): Promise<{ size: number } | null>;
  get(
    key: string,
    options?: { range?: { offset: number; length: number } },
  ): Promise<{ size: number; arrayBuffer(): Promise<ArrayBuffer> } | null>;
  put(key: string, bytes: Uint8Array, options?: { onlyIf?: { etagDoesNotMatch?: string } }): Promise<object | null>;
  delete(key: string): Promise<void>;
  list(options: { prefix: string; delimiter: string; cursor?: string }): Promise<{
    objects: { key: string; size: number; uploaded: Date }[];
    delimitedPrefixes: string[];
    truncated: boolean;
    cursor?: string;
  }>;
  createMultipartUpload(key: string): Promise<{
    uploadPart(partNumber: number, bytes: Uint8Array): Promise<R2Part>;
    complete(parts: R2Part[]): Promise<object>;
    abort(): Promise<void>;
  }>;
}

interface R2Part {
  partNumber: number;
  etag: string;
}

export type R2StoreOptions = AttemptOptions;

/** R2 tells its errors apart only by a number in the message: internal, unavailable, disconnected, too many. */
const PASSING = /\((10001|10043|10054|10058)\)|network connection lost/i;
const NO_SUCH_UPLOAD = "(10024)";

/** A table in an R2 bucket that is bound to a Worker. `path` leads from the bucket to the table's folder. */
export function r2Store(bucket: R2Binding, path: string, options: R2StoreOptions = {}): Store {
  if (typeof bucket?.createMultipartUpload !== "function") {
    throw new LithifyError("invalid-input", "r2Store takes an R2 bucket binding, such as env.BUCKET");
  }
  const root = rootOf(path);
  const attempt = withR2Failures(attempts(checkOptions(options, ATTEMPTS)));
  const keyOf = (path: string): string => [...root, ...namesOf(path)].join("/");

  const size: Store["size"] = (path) => attempt(async () => (await bucket.head(keyOf(path)))?.size);

  const get: Store["get"] = async (path, range, mostBytes) => {
    if (range?.length === 0) return (await size(path)) === undefined ? undefined : new Uint8Array();
    try {
      return await attempt(async () => {
        const object = await bucket.get(keyOf(path), range && { range });
        if (object && !range) ensureWithin(object.size, mostBytes);
        return object ? new Uint8Array(await object.arrayBuffer()) : undefined;
      });
    } catch (error) {
      // R2 fails a range that begins at or past the end, and not always with the same code.
      if (range && !(error instanceof PassingFailure) && range.offset >= ((await size(path)) ?? Infinity)) {
        return new Uint8Array();
      }
      throw error;
    }
  };

  const put: Store["put"] = async (path, bytes) => {
    await attempt(() => bucket.put(keyOf(path), bytes));
  };

  const remove: Store["delete"] = (path) => attempt(() => bucket.delete(keyOf(path)));

  const putIfAbsent = (path: string, bytes: Uint8Array): Promise<Outcome> =>
    attempt(async (failures) => {
      if (await bucket.put(keyOf(path), bytes, { onlyIf: { etagDoesNotMatch: "*" } })) return "created";
      return failures > 0 ? "unsure" : "exists";
    });

  const list = async (path: string): Promise<StoreEntry[]> => {
    const prefix = [...root, ...namesOf(path), ""].join("/");
    const files: StoreEntry[] = [];
    const folders = new Set<string>();
    let cursor: string | undefined;
    do {
      const page = await attempt(() => bucket.list({ prefix, delimiter: "/", cursor }));
      for (const key of page.delimitedPrefixes) folders.add(key.slice(prefix.length, -1));
      for (const { key, size, uploaded } of page.objects) {
        files.push({ name: key.slice(prefix.length), isDirectory: false, bytes: size, modifiedMillis: +uploaded });
      }
      cursor = page.truncated ? page.cursor : undefined;
    } while (cursor);
    // Hadoop marks a folder with an empty object of the folder's own name.
    return [...[...folders].map((name) => ({ name, isDirectory: true })), ...files].filter(({ name }) => name !== "");
  };

  const upload = async (path: string): Promise<StoreUpload> => {
    const multipart = await attempt(() => bucket.createMultipartUpload(keyOf(path)));
    const parts: R2Part[] = [];
    let bytes = 0;
    const abort = (): Promise<void> => attempt(() => multipart.abort());
    return {
      abort,
      async write(part) {
        parts.push(await attempt(() => multipart.uploadPart(parts.length + 1, part)));
        bytes += part.length;
      },
      async complete() {
        if (parts.length === 0) return abort().then(() => put(path, new Uint8Array()));
        try {
          await attempt(() => multipart.complete(parts));
        } catch (error) {
          // An attempt whose reply was lost has used the upload up.
          if (!messageOf(error).includes(NO_SUCH_UPLOAD) || (await size(path)) !== bytes) throw error;
        }
      },
    };
  };

  const conditional = conditionalCreate({ get, delete: remove, putIfAbsent, condition: "If-None-Match" });
  return { ...conditional, get, size, list, put, delete: remove, upload };
}

function withR2Failures(attempt: Attempt): Attempt {
  return (work) =>
    attempt((failures) =>
      work(failures).catch((error: unknown) => {
        throw PASSING.test(messageOf(error)) ? new PassingFailure(messageOf(error)) : error;
      }),
    );
}
