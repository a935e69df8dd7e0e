// A multipart upload.

import type { Store, StoreUpload } from "../../store.js";
import { PassingFailure } from "../shared/attempts.js";
import { received } from "../shared/network.js";
import type { Client } from "./client.js";
import { codeOf } from "./explain.js";
import { payloadOf } from "./payload.js";
import { element, textOf } from "./xml.js";

export async function upload(client: Client, store: Store, path: string): Promise<StoreUpload> {
  const { checksums, encryptionHeaders } = client.settings;
  const headers = { ...encryptionHeaders, ...(checksums && { "x-amz-checksum-algorithm": "SHA256" }) };
  const uploadId = await client.send({ method: "POST", path, query: { uploads: "" }, headers }, (response) =>
    required(response, "UploadId"),
  );
  const parts: string[] = [];
  let bytes = 0;

  const abort = (): Promise<void> =>
    client.send(
      { method: "DELETE", path, query: { uploadId } },
      async () => {},
      ({ status }) => (status === 404 ? { result: undefined } : undefined),
    );

  return {
    abort,
    async write(part) {
      const number = parts.length + 1;
      const query = { partNumber: String(number), uploadId };
      const body = await payloadOf(part);
      const tag = await client.send(
        { method: "PUT", path, query, headers: client.checksumHeaders(body), body },
        async (response) => response.headers.get("etag"),
      );
      if (!tag) throw new Error("the server gave a part no ETag; a page needs Access-Control-Expose-Headers: ETag");
      const checksum = checksums ? element("ChecksumSHA256", body.base64) : "";
      parts.push(`<Part>${element("PartNumber", number)}${element("ETag", tag)}${checksum}</Part>`);
      bytes += part.length;
    },
    async complete() {
      if (parts.length === 0) return abort().then(() => store.put(path, new Uint8Array()));
      const body = await payloadOf(`<CompleteMultipartUpload>${parts.join("")}</CompleteMultipartUpload>`);
      const isConfirmed = await client.send(
        { method: "POST", path, query: { uploadId }, headers: { "content-type": "application/xml" }, body },
        (response) => required(response, "CompleteMultipartUploadResult").then(() => true),
        // An attempt whose reply was lost has used the upload up.
        ({ code, isRepeat }) => (isRepeat && code === "NoSuchUpload" ? { result: false } : undefined),
      );
      if (!isConfirmed && (await store.size(path)) !== bytes) throw new Error("the server has dropped the upload");
    },
  };
}

/** S3 may send its 200 first, and fail afterwards. */
async function required(response: Response, name: string): Promise<string> {
  const xml = await received(response.text());
  const text = textOf(xml, name);
  if (text === undefined) throw new PassingFailure(`the server answered ${codeOf(xml) ?? `without ${name}`}`);
  return text;
}
