// lithify behind Paimon's own REST server, beside Java and pypaimon.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { buffer } from "node:stream/consumers";
import { after, test } from "node:test";
import { createTable, listTables, maintain, openTable, restCatalog } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { startCatalogs, TOKEN } from "../rest-catalog/server.js";
import { startOracle } from "../support/oracle.js";
import { sorted } from "../support/rows.js";
import { command, serve } from "../support/servers.js";
import { collect, ROOT, scratch } from "../support/tables.js";
import { append, KEYED, upserts } from "../support/warehouses.js";

const [catalogs, java] = [startCatalogs(), startOracle()];
after(() => [catalogs.stop(), java.stop()]);

const storeAt = ({ address }) => fsStore(address.replace(/^file:/, ""));

async function given(more = {}) {
  const server = await catalogs.serve();
  await java.text("use-catalog", server.uri, TOKEN);
  const catalog = restCatalog({ uri: server.uri, options: { warehouse: "wh", token: TOKEN }, storeAt, ...more });
  const lithify = (...words) => command([...words, ...server.flags], server.env);
  return { ...server, catalog, lithify, folder: join(server.warehouse, "shop.db/t") };
}

/** What the server has summed from the commits' statistics must be what Java finds in the manifests. */
async function assertStatisticsHold({ ask, folder }) {
  const { snapshot: told } = await ask("databases/shop/tables/t/snapshot");
  const files = await java.lines("read", folder, "--system", "files");
  const sum = (column) => files.reduce((total, file) => total + Number(file[column]), 0);
  assert.deepEqual(
    [told.fileCount, told.recordCount, told.fileSizeInBytes],
    [files.length, sum("record_count"), sum("file_size_in_bytes")],
  );
}

test("every command goes through the catalog, and Java carries on", async () => {
  const server = await given();
  const run = async (...words) => {
    const { status, stdout, stderr } = await server.lithify(...words);
    assert.equal(status, 0, stderr);
    return stdout;
  };
  const definition = [
    "--schema",
    "day STRING, id INT, tags MAP<STRING, ARRAY<INT>>",
    "--primary-key",
    "day,id",
    "--partition-by",
    "day",
  ];
  await run("create", "shop.t", ...definition, "--option", "bucket=2", "--option", "write-only=true");
  assert.equal((await server.lithify("create", "shop.t", ...definition)).status, 2);
  const [input, plan, messages] = ["rows.csv", "plan.json", "messages.json"].map((name) => join(scratch(), name));
  writeFileSync(input, "day,id\na/b c,1\na/b c,2\nd,3\n");
  await run("write", "shop.t", input);
  await java.play(server.folder, {
    op: "write",
    rows: [
      { day: "a/b c", id: 1, tags: null },
      { day: "d", id: 4, tags: null },
    ],
  });
  writeFileSync(plan, await run("plan", "shop.t", "--json"));
  writeFileSync(messages, await run("execute", "shop.t", plan, "--jobs", 2));
  await run("commit", "shop.t", messages);
  await java.play(server.folder, { op: "write", rows: [{ day: "d", id: 5, tags: null }] });
  await run("compact", "shop.t", "--verify");
  await java.play(server.folder, { op: "write", rows: [{ day: "d", id: 6, tags: null }] });
  await run("expire", "shop.t", "--retain", 1);
  await run("clean", "shop.t", "--older-than", "0s");
  await run("validate", "shop.t", "--deep");
  const rows = await java.lines("read", server.folder);
  assert.deepEqual(rows.map(({ id }) => id).sort(), [1, 2, 3, 4, 5, 6]);
  assert.deepEqual(
    sorted((await run("read", "shop.t", "--format", "jsonl")).trim().split("\n").map(JSON.parse)),
    sorted(rows),
  );
  await assertStatisticsHold(server);

  await java.play(server.folder, { op: "remove-orphans" });
  const bare = await command(["compact", server.folder]);
  assert.equal(bare.status, 3);
  assert.match(bare.stderr, new RegExp(`belongs to a REST catalog[^]*Name it as shop.t with --catalog ${server.uri}`));
  const refused = await command(["maintain", ...server.flags], { LITHIFY_CATALOG_TOKEN: "wr0ng" });
  assert.deepEqual(
    [refused.status, /credentials \(401\)/.test(refused.stderr), refused.stderr.includes("wr0ng")],
    [5, true, false],
  );
});

for (const legacy of ["true", "false"]) {
  test(`the statistics of a write and a drop are Java's, with partition.legacy-name=${legacy}`, async (t) => {
    const server = await given();
    const sent = [];
    const uri = await serve(t, async (request, response) => {
      const body = request.method === "POST" ? String(await buffer(request)) : undefined;
      if (request.url.endsWith("/commit")) sent.push(JSON.parse(body).statistics);
      const headers = { authorization: request.headers.authorization };
      const reply = await fetch(server.uri + request.url, { method: request.method, headers, body });
      response.writeHead(reply.status).end(await reply.text());
    });
    await java.text("use-catalog", uri, TOKEN);
    const catalog = restCatalog({ uri, options: { warehouse: "wh", token: TOKEN }, storeAt });
    const definition = {
      schema: { dt: "STRING", day: "DATE", id: "INT" },
      partitionKeys: ["dt", "day"],
      options: { "partition.expiration-time": "1 d", "partition.legacy-name": legacy, "write-only": "true" },
    };
    const rows = ["2001-01-01", "2001-01-01", "a/b c=%", null].map((dt, id) => ({ dt, day: "2026-03-01", id }));
    const steps = [{ op: "write", rows }, { op: "expire-partitions" }];
    await java.build({ ...definition, steps }, join(server.warehouse, "shop.db/theirs"));
    await java.build({ ...definition, steps: [] }, server.folder);
    await append(await openTable(catalog.at("shop.t")), rows);
    await maintain(catalog.at("shop.t"));
    const comparable = ({ fileSizeInBytes, lastFileCreationTime, spec, ...counts }) => {
      const isNow = Math.abs(lastFileCreationTime - Date.now()) < 600_000;
      return [spec.dt, spec.day, Object.entries(counts).sort(), Math.sign(fileSizeInBytes), isNow];
    };
    const [theirWrite, theirDrop, ...ours] = sent.map((statistics) => sorted(statistics.map(comparable)));
    assert.deepEqual(ours, [theirWrite, theirDrop]);
    await assertStatisticsHold(server);
  });
}

test("validate finds a snapshot that the server does not know, and nothing expires past it until it is repaired", async () => {
  const server = await given();
  const table = await createTable(server.catalog.at("shop.t"), KEYED);
  for (const rows of upserts(2)) await append(table, rows);
  rmSync(join(server.folder, "_lithify-catalog"));
  await (await openTable(fsStore(server.folder))).compact();
  const { status, stdout } = await server.lithify("validate", "shop.t", "--json");
  assert.deepEqual(
    [status, JSON.parse(stdout).findings.map(({ code, file }) => [code, file])],
    [1, [["snapshot-unknown", "snapshot/snapshot-3"]]],
  );
  await assert.rejects(table.expire({ retain: 1 }), { code: "corrupt", file: "snapshot/snapshot-3" });
  assert.deepEqual(
    (await table.repair()).done.map(({ code }) => code),
    ["unknown-snapshots"],
  );
  assert.equal((await server.ask("databases/shop/tables/t/snapshot")).snapshot.snapshot.id, 3);
  await assertStatisticsHold(server);
  // The snapshot before a recent compaction stays, since the server may yet roll back to it.
  assert.equal((await table.expire({ retain: 1 })).snapshots, 1);
  assert.deepEqual(await java.lines("read", server.folder), upserts(2)[1]);
});

test("a branch is committed to by its own name", async () => {
  const server = await given();
  const write = (n, branch) => ({ op: "write", rows: [{ id: 1, n }], branch });
  const options = { bucket: "1", "write-only": "true", "lithify.compaction": "full" };
  const steps = [
    write(1),
    { op: "tag", name: "fork" },
    { op: "branch", name: "b 1", tag: "fork" },
    write(2),
    write(3, "b 1"),
    write(4, "b 1"),
  ];
  await java.build({ schema: { id: "INT NOT NULL", n: "INT" }, primaryKeys: ["id"], options, steps }, server.folder);
  const { tables } = await maintain(server.catalog);
  assert.deepEqual(
    tables.map(({ name, outcome, done }) => [name, outcome, done.filesCompacted]),
    [["shop.t", "done", 5]],
  );
  const { snapshot } = (await server.ask("databases/shop/tables/t%24branch_b+1/snapshot")).snapshot;
  assert.deepEqual([snapshot.id, snapshot.commitKind], [4, "COMPACT"]);
  await java.play(server.folder, write(5, "b 1"));
  assert.deepEqual(await collect((await openTable(server.catalog.at("shop.t"), { branch: "b 1" })).rows()), [
    { id: 1, n: 5 },
  ]);
  assert.deepEqual(await java.lines("read", server.folder), [{ id: 1, n: 2 }]);
});

test("an external table is committed by its files, as Java commits it", async () => {
  const server = await given();
  const path = join(scratch(), "elsewhere");
  const options = { bucket: "1", "write-only": "true", path: `file:${path}` };
  const steps = upserts(6).map((rows) => ({ op: "write", rows }));
  await java.build(
    { schema: { id: "INT NOT NULL", n: "INT" }, primaryKeys: ["id"], options, steps: [] },
    server.folder,
  );
  // This server writes no schema at such a path.
  await createTable(fsStore(path), { ...KEYED, options: { "write-only": "true" } });
  for (const step of steps) await java.play(server.folder, step);
  const { isExternal, path: told } = await server.ask("databases/shop/tables/t");
  assert.equal((await maintain(server.catalog)).tables[0].done.filesCompacted, 6);
  assert.deepEqual([isExternal, existsSync(join(told.replace(/^file:/, ""), "_lithify-catalog"))], [true, false]);
  assert.deepEqual(
    [await java.lines("read", server.folder), (await java.lines("files", server.folder)).length],
    [upserts(6)[5], 1],
  );
});

test("listings of more than a page are whole", async () => {
  const { catalog, ask } = await given();
  const names = Array.from({ length: 101 }, (_, at) => `t${at}`).sort();
  await ask("databases", { name: "shop", options: {} });
  const schema = { fields: [{ id: 0, name: "id", type: "INT" }], partitionKeys: [], primaryKeys: [], options: {} };
  for (const object of names) await ask("databases/shop/tables", { identifier: { database: "shop", object }, schema });
  assert.deepEqual(
    await listTables(catalog),
    names.map((name) => `shop.${name}`),
  );
});

for (const algorithm of ["default", "openapi"]) {
  test(`DLF's ${algorithm} signature is the one that Paimon's signer gives`, async () => {
    const { uri } = await catalogs.serve(algorithm);
    const keys = { "dlf.access-key-id": "key-id", "dlf.access-key-secret": "key-secret", "dlf.region": "cn-hangzhou" };
    const signing = (more) =>
      restCatalog({
        uri,
        storeAt,
        options: { warehouse: "wh", "token.provider": "dlf", "dlf.signing-algorithm": algorithm, ...keys, ...more },
      });
    for (const [name, more] of [
      ["shop.t", {}],
      ["shop.a b+c=é&d", { "dlf.security-token": "session/+=" }],
    ]) {
      await append(await createTable(signing(more).at(name), KEYED), upserts(1)[0]);
      assert.ok((await listTables(signing(more))).includes(name));
    }
    await assert.rejects(listTables(signing({ "dlf.access-key-secret": "other" })), /credentials \(401\)/);
  });
}

test("beside Java and pypaimon, and with replies lost, every acknowledged row is there once", async (t) => {
  let lost = 0;
  const losing = async (url, init) => {
    const fate = init.method === "POST" ? Math.random() : 1;
    const reply = fate < 0.15 ? undefined : await fetch(url, init);
    if (fate >= 0.4) return reply;
    lost++;
    throw new Error("the connection was reset");
  };
  const server = await given({ fetch: losing });
  const options = {
    "write-only": "true",
    "compaction.min.file-num": "3",
    "snapshot.num-retained.min": "40",
    "snapshot.num-retained.max": "40",
    "commit.max-retries": "200",
    "commit.max-retry-wait": "100 ms",
  };
  await java.build({ schema: { part: "INT", id: "INT" }, partitionKeys: ["part"], options, steps: [] }, server.folder);
  const words = [join(ROOT, "tests/interop/rest_writer.py"), server.uri, TOKEN, "shop.t", 10_000, 40];
  const python = spawn(process.env.LITHIFY_PYTHON, words, { stdio: ["ignore", "pipe", "inherit"] });
  t.after(() => python.kill());
  const acknowledged = [];
  const lines = createInterface({ input: python.stdout }).on("line", (id) => acknowledged.push(Number(id)));
  await once(lines, "line");
  let isRacing = true;
  const ended = once(python, "close").finally(() => (isRacing = false));
  const table = await openTable(server.catalog.at("shop.t"));
  const writing = async (first, commit) => {
    for (let id = first; isRacing || id < first + 20; id++) {
      await commit([{ part: id % 2, id }]);
      acknowledged.push(id);
    }
  };
  const ownCommit = async (rows) => {
    const messages = await table.write(rows);
    // An outcome that stays unknown is settled by committing the same messages again.
    await table.commit(messages).catch(() => table.commit(messages));
  };
  let compacted = 0;
  const maintaining = async () => {
    while (isRacing) {
      const [{ error, done }] = (await maintain(server.catalog)).tables;
      assert.ok(error === null || /may or may not/.test(error.hint), error?.message);
      compacted += done.filesCompacted;
    }
  };
  const [[status]] = await Promise.all([
    ended,
    writing(0, (rows) => java.play(server.folder, { op: "write", rows })),
    writing(20_000, ownCommit),
    maintaining(),
  ]);
  t.diagnostic(`${acknowledged.length} commits, ${lost} lost requests or replies, ${compacted} files compacted`);
  assert.ok(status === 0 && lost > 0 && compacted > 0);
  assert.deepEqual((await java.lines("read", server.folder)).map(({ id }) => id).sort(), acknowledged.sort());
  assert.ok((await table.validate({ deep: true })).ok);
  await assertStatisticsHold(server);
});
