// A server in front of a name node and its data node, which sees each request and may spoil it.

import { once } from "node:events";
import { createServer, request as send } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { buffer } from "node:stream/consumers";

const DATA_NODE = "via-data-node";

/**
 * Gives the gate's host and port. `meddle` gets `{ op, url, isData }` and may change the URL. It may also name a fault:
 * "lose reply" lets the request take effect, "cut reply" and "cut request" pass half of a body and then break the
 * connection, and "shorten request" passes half of a body as the whole.
 */
export async function startGate(t, nameNode, meddle, tls = undefined) {
  const handle = async (request, response) => {
    const url = new URL(request.url, `http://${nameNode}`);
    const dataNode = url.searchParams.get(DATA_NODE);
    if (dataNode) url.host = dataNode;
    const fault = meddle({ op: url.searchParams.get("op"), url, isData: dataNode !== null });
    const body = await buffer(request);
    const forwarded = send(url, { method: request.method, headers: { "content-type": "application/octet-stream" } });
    if (fault === "cut request") {
      forwarded.on("error", () => {}).write(halfOf(body));
      await once(forwarded, "continue");
      forwarded.destroy();
      return response.destroy();
    }
    const [answer] = await once(forwarded.end(fault === "shorten request" ? halfOf(body) : body), "response");
    const reply = await buffer(answer);
    if (fault === "lose reply") return response.destroy();
    const headers = { "content-length": reply.length };
    if (answer.statusCode === 307) {
      const { host, pathname, search } = new URL(answer.headers.location);
      headers.location = `${tls ? "https" : "http"}://${request.headers.host}${pathname}${search}&${DATA_NODE}=${host}`;
    }
    response.writeHead(answer.statusCode, headers);
    if (fault === "cut reply") response.write(halfOf(reply), () => response.destroy());
    else response.end(reply);
  };
  const server = (tls ? createSecureServer(tls, handle) : createServer(handle)).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

function halfOf(bytes) {
  return bytes.subarray(0, bytes.length >> 1);
}
