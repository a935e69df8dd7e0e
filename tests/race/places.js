// Where the races are run. `newTable(delays)` gives a location, its store, and the delays that the peer must make itself.

import { once } from "node:events";
import { createServer, request as send } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { fsStore } from "lithify/stores/fs";
import { s3Store } from "lithify/stores/s3";
import { startSeaweed } from "../edge/support/seaweed.js";
import { scratch } from "../support/tables.js";

export const PLACES = {
  disk: async () => ({
    newTable(delays) {
      const location = scratch();
      return { location, store: fsStore(location), peerDelays: delays };
    },
    stop() {},
  }),

  // There a rename is a check, a copy and a delete. The peer's requests pass a proxy, which holds up the copy.
  async s3() {
    const server = await startSeaweed("race");
    let [tables, delays] = [0, []];
    const proxy = createServer(async (request, response) => {
      const { method, url, headers } = request;
      if (headers["x-amz-copy-source"] && /\/snapshot-\d+(\?|$)/.test(url)) await sleep(delays.shift() ?? 0);
      const forwarded = send(server.endpoint, { method, path: url, headers }, (answer) =>
        answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
      );
      request.pipe(forwarded.on("error", () => response.destroy()));
    }).listen(0, "127.0.0.1");
    await once(proxy, "listening");
    return {
      peerEnv: { ...server.env, AWS_ENDPOINT_URL: `http://127.0.0.1:${proxy.address().port}` },
      newTable(wanted) {
        const location = `s3://race/table-${++tables}`;
        delays = [...wanted];
        return { location, store: s3Store(location, { env: server.env }), peerDelays: [] };
      },
      stop() {
        proxy.close();
        proxy.closeAllConnections();
        server.stop();
      },
    };
  },
};
