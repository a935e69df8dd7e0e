// Starts the servers that the other suites use too. Each line of input is a call, and gets one line of JSON back.

import { createInterface } from "node:readline";
import { fsStore } from "../../../dist/stores/fs.js";
import { startSeaweed } from "../../edge/support/seaweed.js";
import { startCluster } from "../../hdfs/cluster.js";
import { startCatalogs } from "../../rest-catalog/server.js";
import { startCatalog, TOKEN } from "../../support/catalog-server.js";
import { startOracle } from "../../support/oracle.js";
import { scratch } from "../../support/tables.js";
import { startAzurite } from "./azurite.js";

const stops = [];
const stopped = (server) => {
  stops.push(server.stop);
  return server;
};
let seaweed;
let catalogs;
let java;

const CALLS = {
  async seaweed() {
    seaweed ??= stopped(await startSeaweed("bucket"));
    return seaweed.env;
  },
  azurite: async () => stopped(await startAzurite("container", scratch())).options,
  hdfs: async () => stopped(await startCluster()).rpc,
  async paimonCatalog() {
    catalogs ??= stopped(startCatalogs());
    return catalogs.serve();
  },
  /** The model of a catalog, which lends `token` for the tables in `folder`. */
  async vendingCatalog(folder, address, token) {
    const vend = () => ({ token, expiresAtMillis: Date.now() + 4 * 3_600_000 });
    const config = { overrides: { "data-token.enabled": "true" } };
    const { uri } = await startCatalog({ after: (stop) => stops.push(stop) }, fsStore(folder), {
      address,
      config,
      vend,
    });
    return { uri, "token.provider": "bear", token: TOKEN };
  },
  javaRead(folder) {
    java ??= stopped(startOracle());
    return java.text("read", folder);
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...operands] = JSON.parse(line);
  console.log(JSON.stringify(await CALLS[name](...operands)));
}
for (const stop of stops) await stop();
