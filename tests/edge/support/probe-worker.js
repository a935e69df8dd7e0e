// Runs the stores inside workerd for worker.test.js.

import { openTable } from "lithify";
import { checkStore } from "lithify/stores/contract";
import { gcsStore } from "lithify/stores/gcs";
import { httpStore } from "lithify/stores/http";
import { r2Store } from "lithify/stores/r2";
import { s3Store } from "lithify/stores/s3";

function overriding(bucket, methods) {
  const names = ["head", "get", "put", "delete", "list", "createMultipartUpload"];
  return Object.fromEntries(names.map((name) => [name, methods(name, (...words) => bucket[name](...words))]));
}

const TRIALS = {
  contract: ({ BUCKET }) => checkStore(r2Store(BUCKET, "contract")),

  /** Each call's first reply is lost, although the call took effect. */
  async stormy({ BUCKET }) {
    const seen = new Set();
    const losing =
      (name, call) =>
      async (...words) => {
        const [result, key] = [await call(...words), name + JSON.stringify(words[0])];
        if (seen.has(key)) return result;
        seen.add(key);
        throw new Error(
          seen.size % 2 ? "Network connection lost." : `${name}: We encountered an internal error. (10001)`,
        );
      };
    return (await openTable(r2Store(overriding(BUCKET, losing), "stormy"))).compact();
  },

  async careless({ BUCKET }) {
    const dropping = (name, call) => (name === "put" ? (key, bytes) => call(key, bytes) : call);
    return (await openTable(r2Store(overriding(BUCKET, dropping), "careless"))).compact();
  },

  s3: async (env) => (await openTable(s3Store("s3://lake/table", { env }))).compact(),
  gcs: (env) => checkStore(gcsStore("gs://bucket/table", { env }), { listedFiles: 3 }),
  http: async (env) => (await openTable(httpStore(env.TABLE_URL))).info(),
};

export default {
  async fetch(request, env) {
    const trial = TRIALS[new URL(request.url).pathname.slice(1)];
    return Response.json(await trial(env).catch(({ code, message }) => ({ code, message })));
  },
};
