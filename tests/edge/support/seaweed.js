// A real S3 server on loopback, which checks signatures.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { openSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { scratch } from "../../support/tables.js";
import { weed } from "./tools.js";

const [ACCESS_KEY, SECRET_KEY] = ["lithify-test", "hush/hush+hush"];

export async function startSeaweed(bucket) {
  const folder = scratch();
  const [config, log] = [join(folder, "s3.json"), join(folder, "log")];
  const credentials = [{ accessKey: ACCESS_KEY, secretKey: SECRET_KEY }];
  writeFileSync(config, JSON.stringify({ identities: [{ name: "test", credentials, actions: ["Admin"] }] }));
  const program = weed();
  const ports = await freePorts(["master", "volume", "filer", "s3"].flatMap((p) => [`${p}.port`, `${p}.port.grpc`]));
  const flags = {
    ...ports,
    ip: "127.0.0.1",
    "ip.bind": "127.0.0.1",
    dir: folder,
    "master.telemetry": false,
    "master.peers": "none",
    "master.volumeSizeLimitMB": 256,
    "volume.max": 30,
    "volume.minFreeSpace": 0,
    "filer.localSocket": join(folder, "filer.sock"),
    s3: true,
    "s3.config": config,
    "s3.port.iceberg": 0,
    "s3.localSocket": join(folder, "s3.sock"),
  };
  const words = ["server", ...Object.entries(flags).map(([name, value]) => `-${name}=${value}`)];
  const output = openSync(log, "w");
  const server = spawn(program, words, { cwd: folder, env: { HOME: folder }, stdio: ["ignore", output, output] });
  const stop = () => server.kill("SIGKILL");
  process.on("exit", stop);

  const endpoint = `http://127.0.0.1:${ports["s3.port"]}`;
  const filer = (path) =>
    `http://127.0.0.1:${ports["filer.port"]}/buckets/${bucket}/${path.split("/").map(encodeURIComponent).join("/")}`;
  const ask = async (url, init) => {
    const response = await fetch(url, init);
    if (!response.ok) throw new Error(`${url}: ${response.status} ${await response.text()}`);
    return response;
  };

  // The server's own file interface, so that lithify's naming of keys is checked against another's.
  const upload = async (root, files) => {
    for (const [path, body] of files) await (await ask(filer(`${root}/${path}`), { method: "PUT", body })).text();
  };
  const download = async (root, prefix = "", files = new Map()) => {
    const listing = await ask(`${filer(`${root}/${prefix}`)}?limit=100000`, {
      headers: { accept: "application/json" },
    });
    for (const { FullPath, Mode } of (await listing.json()).Entries ?? []) {
      const path = prefix + FullPath.split("/").at(-1);
      if (Mode >= 2 ** 31) await download(root, `${path}/`, files);
      else files.set(path, Buffer.from(await (await ask(filer(`${root}/${path}`))).arrayBuffer()));
    }
    return files;
  };

  for (let tries = 0; ; tries++) {
    try {
      await ask(`${endpoint}/status`);
      await upload("ready", [["file", "x"]]);
      break;
    } catch (error) {
      if (server.exitCode !== null || tries === 1200) throw new Error(`${error}\n${readFileSync(log, "utf8")}`);
      await sleep(100);
    }
  }
  const env = { AWS_ENDPOINT_URL: endpoint, AWS_ACCESS_KEY_ID: ACCESS_KEY, AWS_SECRET_ACCESS_KEY: SECRET_KEY };
  return { endpoint, env, upload, download, stop };
}

async function freePorts(names) {
  const servers = names.map(() => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = Object.fromEntries(names.map((name, index) => [name, servers[index].address().port]));
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}
