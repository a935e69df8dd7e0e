// Paimon's own test REST catalog, any number of them in one JVM.

import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { classPathOf } from "../support/maven.js";
import { ROOT, scratch } from "../support/tables.js";

const HERE = join(ROOT, "tests/rest-catalog");
const JAVA_OPTIONS = ["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djava.net.preferIPv4Stack=true"];
export const TOKEN = "test-token";

export function startCatalogs() {
  const words = [...JAVA_OPTIONS, "-cp", classPathOf(HERE), join(HERE, "Serve.java")];
  const child = spawn("java", words, { env: { ...process.env, LC_ALL: "C.UTF-8" } });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let log = "";
  child.stderr.on("data", (text) => {
    log = (log + text).slice(-20_000);
  });
  return {
    /** A catalog with an empty warehouse. `auth` is `bear`, or one of DLF's ways to sign. */
    async serve(auth = "bear") {
      const warehouse = scratch();
      child.stdin.write(`${auth} ${warehouse}\n`);
      const { value: uri, done } = await lines.next();
      if (done) throw new Error(`the catalog has ended:\n${log}`);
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
