// Web servers on loopback, and the command line run beside them.

import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { devNull } from "node:os";
import { CLI } from "./tables.js";

/** Serves until the test ends, and gives the origin. */
export async function serve(t, handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

/** A handler for the files in a map, under `/table/`. */
export function staticFiles(files, { ranges = true, headers = {} } = {}) {
  return (request, response) => {
    const bytes = files.get(decodeURIComponent(request.url.split("?")[0]).replace(/^\/table\//, ""));
    const send = (status, body = "", more = {}) =>
      response.writeHead(status, { ...headers, ...more, "content-length": body.length }).end(body);
    if (request.method === "OPTIONS") return send(204);
    if (!bytes) return send(404);
    const [, first, last] = (ranges && /^bytes=(\d+)-(\d*)$/.exec(request.headers.range)) || [];
    if (first === undefined) return send(200, bytes);
    if (first >= bytes.length) return send(416, "", { "content-range": `bytes */${bytes.length}` });
    const part = bytes.subarray(Number(first), last ? Number(last) + 1 : undefined);
    send(206, part, { "content-range": `bytes ${first}-${Number(first) + part.length - 1}/${bytes.length}` });
  };
}

/** The AWS SDK would otherwise read this machine's profiles, and ask its metadata service. */
const NO_OWN_KEYS = {
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_CONFIG_FILE: devNull,
  AWS_SHARED_CREDENTIALS_FILE: devNull,
};

/** Runs Node without blocking this process's servers, and without this machine's cloud settings or proxy. */
export function node(words, env = {}, cwd = undefined) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(AWS_|OSS_|GS_|GOOGLE_|HADOOP_|WEBHDFS_|NODE_TEST)|_PROXY$/i.test(name),
  );
  const options = { env: { ...Object.fromEntries(inherited), ...NO_OWN_KEYS, ...env }, cwd, maxBuffer: 1 << 30 };
  return new Promise((resolve) => {
    execFile(process.execPath, words.map(String), options, (error, stdout, stderr) => {
      resolve({ status: error ? error.code : 0, stdout, stderr });
    });
  });
}

export function command(words, env) {
  return node([CLI, ...words], env);
}
