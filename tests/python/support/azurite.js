// Microsoft's emulator of Blob Storage, on loopback.

import { spawn } from "node:child_process";
import { createHmac } from "node:crypto";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const PROGRAM = fileURLToPath(new URL("../node_modules/azurite/dist/src/blob/main.js", import.meta.url));
const [ACCOUNT, KEY] = ["lithify", btoa("hush-hush-hush")];

export async function startAzurite(container, folder) {
  const flags = ["--blobHost=127.0.0.1", "--blobPort=0", "--silent", "--disableTelemetry", "--skipApiVersionCheck"];
  const server = spawn(process.execPath, [PROGRAM, ...flags], {
    cwd: folder,
    env: { AZURITE_ACCOUNTS: `${ACCOUNT}:${KEY}` },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const stop = () => server.kill("SIGKILL");
  process.on("exit", stop);
  for await (const line of createInterface({ input: server.stdout })) {
    const origin = /listens on (http:\S+)/.exec(line)?.[1];
    if (!origin) continue;
    await createContainer(origin, container);
    return { options: { account_name: ACCOUNT, account_key: KEY, azure_endpoint: `${origin}/${ACCOUNT}` }, stop };
  }
  throw new Error("Azurite has ended");
}

async function createContainer(origin, container) {
  const headers = { "x-ms-date": new Date().toUTCString(), "x-ms-version": "2023-11-03" };
  const signed = Object.entries(headers).map(([name, value]) => `${name}:${value}`);
  const resource = `/${ACCOUNT}/${ACCOUNT}/${container}\nrestype:container`;
  const text = ["PUT", ...Array(11).fill(""), ...signed, resource].join("\n");
  const signature = createHmac("sha256", Buffer.from(KEY, "base64")).update(text).digest("base64");
  const response = await fetch(`${origin}/${ACCOUNT}/${container}?restype=container`, {
    method: "PUT",
    headers: { ...headers, authorization: `SharedKey ${ACCOUNT}:${signature}` },
  });
  if (!response.ok) throw new Error(`Azurite: ${response.status} ${await response.text()}`);
}
