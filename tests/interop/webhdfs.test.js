// The WebHDFS store against Hadoop's own cluster, beside Java Paimon on the same files.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { createTable, openTable } from "lithify";
import { checkStore } from "lithify/stores/contract";
import { webHdfsStore } from "lithify/stores/webhdfs";
import { startCluster } from "../hdfs/cluster.js";
import { startGate } from "../hdfs/gate.js";
import { PEERS } from "../race/peers.js";
import { race } from "../race/race.js";
import { example } from "../support/manual.js";
import { assertSameRows } from "../support/rows.js";
import { command, node } from "../support/servers.js";
import { collect, filesOf, fixture, newest, ROOT, scratch } from "../support/tables.js";

const cluster = await startCluster();
const java = PEERS.java();
after(async () => {
  java.stop();
  await cluster.stop();
});

const PART_BYTES = 5 << 20;
let tables = 0;

/** A new folder, with its address for lithify and for Java. `through` reaches it by other name nodes. */
function newFolder() {
  const path = `/lake/table-${++tables}`;
  const url = `webhdfs://${cluster.active}${path}`;
  const through = (nameNodes, options) => webHdfsStore(`webhdfs://${nameNodes}${path}`, options);
  return { path, url, store: webHdfsStore(url), location: `hdfs://${cluster.rpc}${path}`, through };
}

async function javaTable() {
  const [folder, files] = [newFolder(), filesOf(fixture("basic/deletes").table)];
  await Promise.all([...files].map(([path, bytes]) => folder.store.put(path, bytes)));
  return { ...folder, files };
}

async function lithify(words, env) {
  const { status, stdout, stderr } = await command(words, env);
  assert.equal(status, 0, stderr);
  return stdout;
}

/** A gate that spoils the next request that `matches`, each time it is armed. */
async function faultyGate(t) {
  let armed;
  const address = await startGate(t, cluster.active, (request) => {
    if (!armed?.matches(request)) return undefined;
    const { fault } = armed;
    armed = undefined;
    return fault;
  });
  const during = async (fault, matches, work) => {
    armed = { fault, matches };
    const result = await work();
    assert.equal(armed, undefined, `nothing met the fault: ${fault}`);
    return result;
  };
  return { address, during };
}

const isRename = ({ op }) => op === "RENAME";
const isData = (request) => request.isData;
const namesIn = async (store, folder) => (await store.list(folder)).map(({ name }) => name).sort();
const assertHolds = async (store, path, bytes) => assert.ok(bytes.equals(await store.get(path)), `${path} differs`);

test("the contract holds, and no file is left", async () => {
  const { path, store } = newFolder();
  assert.ok((await checkStore(store)).includes("an upload appears when complete"));
  const summary = await fetch(`http://${cluster.active}/webhdfs/v1${path}?op=GETCONTENTSUMMARY`);
  assert.equal((await summary.json()).ContentSummary.fileCount, 0);
});

test("listings tell ages, and a folder is no file", async () => {
  const [{ store }, began] = [newFolder(), Date.now()];
  await store.put("folder/file", Uint8Array.of(1));
  const [{ modifiedMillis }] = await store.list("folder");
  assert.ok(began <= modifiedMillis && modifiedMillis <= Date.now());
  assert.deepEqual([await store.get("folder"), await store.size("folder")], [undefined, undefined]);
  assert.deepEqual(await store.list("folder/file"), []);
  await assert.rejects(store.createIfAbsent("folder", Uint8Array.of(2)));
  await assert.rejects(store.delete("folder"), /PathIsNotEmptyDirectoryException/);
  assert.deepEqual([await namesIn(store, ""), await namesIn(store, "folder")], [["folder"], ["file"]]);
  await assert.rejects(store.get("folder/file", undefined, 0), { code: "unsupported" });
});

test("the command line compacts, expires and cleans a table of Java's", async () => {
  const { url, store, files } = await javaTable();
  const orphans = ["bucket-0/data-orphan.parquet", `bucket-0/.${crypto.randomUUID()}.tmp`];
  for (const path of orphans) await store.put(path, Uint8Array.of(1));
  await lithify(["compact", url, "--verify"]);
  await lithify(["expire", url, "--retain", "1"]);
  assert.deepEqual(JSON.parse(await lithify(["clean", url, "--json"])).paths, []);
  await lithify(["clean", url, "--older-than", "0s"]);
  for (const path of orphans) assert.equal(await store.size(path), undefined);
  const snapshot = `snapshot-${newest(files, "snapshot").id + 1}`;
  assert.deepEqual(await namesIn(store, "snapshot"), ["EARLIEST", "LATEST", snapshot]);
  await lithify(["validate", url, "--deep"]);
  const rows = await lithify(["read", url, "--format", "jsonl"]);
  assertSameRows(newest(files, "schema"), rows, fixture("basic/deletes").expectedCompacted);
});

test("two writers and two compactors race, each in its own process", async () => {
  const { url, store, location } = newFolder();
  const options = ["--primary-key", "id", "--option", "commit.max-retries=50"];
  await lithify(["create", url, "--schema", "id INT", ...options]);
  const ids = [0, 1].map((writer) => Array.from({ length: 8 }, (_, round) => 2 * round + writer));
  let [writing, compactions] = [2, 0];
  const write = async (own) => {
    const file = join(scratch(), "rows.jsonl");
    for (const id of own) {
      writeFileSync(file, JSON.stringify({ id }));
      await lithify(["write", url, file]);
    }
  };
  const compact = async () => {
    while (writing > 0) {
      const { status, stdout, stderr } = await command(["compact", url, "--json"]);
      assert.ok(status === 0 || status === 4, stderr);
      if (status === 0 && JSON.parse(stdout).committed) compactions++;
    }
  };
  await Promise.all([...ids.map((own) => write(own).finally(() => writing--)), compact(), compact()]);
  assert.ok(compactions > 0);
  assert.equal((await (await openTable(store)).info()).snapshot, ids.flat().length + compactions);
  await java.open(location, []);
  assert.deepEqual((await java.read()).sort(), ids.flat().sort());
});

test("no commit is lost, doubled or replaced beside Java", async () => {
  const place = { newTable: () => ({ ...newFolder(), peerDelays: [] }) };
  assert.equal((await race(place, java, { count: 10 })).replaced, 0);
});

test("Java finds partitions with odd names, and a file of several parts", async () => {
  const { store, location } = newFolder();
  const values = [
    "a b",
    "a+b",
    "a%20b",
    "100%",
    "é日本🦀",
    "e\u0301",
    "a&b;c#d?e",
    "a/b:c",
    "{a}[b]",
    "a,b=c@d$",
    '"<|>\\^`',
    " ",
  ];
  const table = await createTable(store, { schema: "id INT, k STRING, b BYTES", partitionKeys: ["k"] });
  const rows = values.map((k, id) => ({ id, k, b: randomBytes(id === 0 ? 2 * PART_BYTES + 1 : 1) }));
  await table.commit(await table.write(rows));
  await java.open(location, []);
  assert.deepEqual((await java.read()).sort(), rows.map(({ id }) => id).sort());
  const [first] = (await collect(table.rows())).filter(({ id }) => id === 0);
  assert.ok(rows[0].b.equals(first.b));
  assert.deepEqual((await table.clean({ olderThanMillis: 0 })).paths, []);
});

test("lost replies and cut bodies do no harm", async (t) => {
  const [{ address, during }, folder] = [await faultyGate(t), newFolder()];
  const store = folder.through(address);
  const [first, second] = [randomBytes(100_000), randomBytes(100_000)];
  await store.prepare();
  assert.equal(await during("lose reply", isRename, () => store.createIfAbsent("a", first)), true);
  assert.equal(await during("lose reply", isRename, () => store.createIfAbsent("a", second)), false);
  await during("cut reply", isData, () => assertHolds(store, "a", first));
  await during("lose reply", isRename, () => store.put("a", second));
  await assertHolds(store, "a", second);
  for (const fault of ["lose reply", "cut request"]) {
    assert.equal(await during(fault, isData, () => store.createIfAbsent(fault, first)), true);
    await assertHolds(store, fault, first);
  }
  const list = () => namesIn(store, "");
  const published = (await during("cut reply", ({ op }) => op === "LISTSTATUS", list)).filter(
    (name) => name[0] !== ".",
  );
  assert.deepEqual(published, ["a", "cut request", "lose reply"]);
  await during(
    "lose reply",
    ({ op }) => op === "DELETE",
    () => store.delete("a"),
  );
  assert.equal(await store.size("a"), undefined);
});

test("part of a file is never published", async (t) => {
  const [{ address, during }, folder] = [await faultyGate(t), newFolder()];
  const store = folder.through(address);
  await during("shorten request", isData, () => assert.rejects(store.put("a", randomBytes(10)), /5 of the 10 bytes/));
  assert.deepEqual(await namesIn(store, ""), []);
  await during("cut request", isData, async () => {
    const upload = await store.upload("a");
    await upload.write(randomBytes(PART_BYTES));
    await assert.rejects(upload.complete(), /no answer/);
  });
  assert.equal(await store.size("a"), undefined);
});

test("a server that ignores a rename's options still commits, and one that always replaces is refused", async (t) => {
  const setting = (options) =>
    startGate(
      t,
      cluster.active,
      ({ op, url }) => void (op === "RENAME" && url.searchParams.set("renameoptions", options)),
    );
  const plain = newFolder().through(await setting(""));
  const create = (byte) => plain.createIfAbsent("a", Uint8Array.of(byte));
  assert.deepEqual([await create(1), await create(2)], [true, false]);
  await assert.rejects(plain.put("a", Uint8Array.of(3)), /did not rename/);
  assert.deepEqual([await plain.get("a"), await namesIn(plain, "")], [Uint8Array.of(1), ["a"]]);
  const replacing = newFolder().through(await setting("OVERWRITE"));
  await assert.rejects(replacing.prepare(), { code: "unsupported", message: /a rename must not replace/ });
});

test("HADOOP_USER_NAME says who asks", async () => {
  const { url, through } = await javaTable();
  const env = { HADOOP_USER_NAME: "guest" };
  await lithify(["info", url], env);
  const { status, stderr } = await command(["compact", url], env);
  assert.equal(status, 5);
  assert.match(stderr, /403 AccessControlException \(Permission denied: user=guest.*HADOOP_USER_NAME/);
  assert.doesNotMatch(stderr, /at org\.apache/);
  const upload = await through(cluster.active, { env }).upload("large");
  await assert.rejects(upload.write(randomBytes(PART_BYTES)).then(upload.complete), /user=guest/);
});

test("swebhdfs:// speaks TLS, and checks the certificate", async (t) => {
  const [key, cert] = [join(scratch(), "key.pem"), join(scratch(), "cert.pem")];
  const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"];
  const words = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", cert, ...subject];
  execFileSync("openssl", words, { stdio: "pipe" });
  const gate = await startGate(t, cluster.active, () => {}, { key: readFileSync(key), cert: readFileSync(cert) });
  const url = `swebhdfs://${gate}${(await javaTable()).path}`;
  await assert.rejects(webHdfsStore(url, { retries: 0 }).list(""), /self.signed/);
  assert.ok(JSON.parse(await lithify(["compact", url, "--json"], { NODE_EXTRA_CA_CERTS: cert })).committed);
});

test("the manual's example runs", async () => {
  const { url, store, files } = await javaTable();
  const code = example("stores.md", "webHdfsStore(").replace(/webhdfs:[^"]*/, url);
  const { status, stderr } = await node(["--input-type=module", "-e", code], {}, ROOT);
  assert.equal(status, 0, stderr);
  assert.equal((await (await openTable(store)).info()).snapshot, newest(files, "snapshot").id + 1);
});

test("a standby alone is explained, and of several name nodes the active one is found", async () => {
  const { through } = newFolder();
  const advice = /StandbyException.*name the active name node/;
  await assert.rejects(through(cluster.standby).get("a"), advice);
  await assert.rejects(through(cluster.standby).put("a", Uint8Array.of(1)), advice);
  const table = await createTable(through(`${cluster.standby},${cluster.active}`), { schema: "id INT" });
  await table.commit(await table.write([{ id: 1 }]));
  const messages = await table.write([{ id: 2 }]);
  await cluster.failOver();
  await table.commit(messages);
  assert.deepEqual(await collect(table.rows()), [{ id: 1 }, { id: 2 }]);
  const [upload, part] = [
    await through(`${cluster.standby},${cluster.active}`).upload("large"),
    randomBytes(PART_BYTES),
  ];
  await upload.write(part);
  await upload.complete();
  await assertHolds(through(cluster.active), "large", part);
});
