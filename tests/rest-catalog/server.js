// Paimon's own test REST catalog, any number of them in one JVM.

import { startJvm } from "../support/jvm.js";
import { scratch } from "../support/tables.js";

export const TOKEN = "test-token";

export function startCatalogs() {
  const flags = ["-Xmx512m", "-Djava.net.preferIPv4Stack=true"];
  const { child, nextLine } = startJvm("tests/rest-catalog/Serve.java", { flags });
  return {
    /** A catalog with an empty warehouse. `auth` is `bear`, or one of DLF's ways to sign. */
    async serve(auth = "bear") {
      const warehouse = scratch();
      child.stdin.write(`${auth} ${warehouse}\n`);
      const uri = await nextLine();
      const ask = async (path, body) => {
        const init = { method: body ? "POST" : "GET", body: JSON.stringify(body) };
        const reply = await fetch(`${uri}/v1/paimon/${path}`, {
          ...init,
          headers: { authorization: `Bearer ${TOKEN}` },
        });
        if (!reply.ok) throw new Error(`${path}: ${reply.status} ${await reply.text()}`);
        return JSON.parse((await reply.text()) || "null");
      };
      const flags = ["--catalog", uri, "--catalog-option", "warehouse=wh"];
      return { uri, warehouse, ask, flags, env: { LITHIFY_CATALOG_TOKEN: TOKEN } };
    },
    stop: () => child.stdin.end(),
  };
}
