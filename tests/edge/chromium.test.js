// The stores in real Chromium. A handle from OPFS stands in for a picked folder. Java reads the results.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { after, test } from "node:test";
import { chromium } from "playwright-core";
import { launch } from "../browser/chromium.js";
import { example } from "../support/manual.js";
import { assertSameRows } from "../support/rows.js";
import { serve, staticFiles } from "../support/servers.js";
import { filesOf, fixture, newest, ROOT } from "../support/tables.js";
import { assertCompacted, javaReads } from "./support/checks.js";

const browser = await launch(chromium);
after(() => browser.close());

const { exports, imports } = JSON.parse(await readFile(join(ROOT, "package.json"), "utf8"));
const named = [...Object.entries(exports), ...Object.entries(imports)].filter(([, target]) => target.default);
const MAP = Object.fromEntries(
  named.map(([name, target]) => [name.replace(/^\./, "lithify"), target.default.slice(1)]),
);
const PAGE = `<!doctype html>
<script type="importmap">${JSON.stringify({ imports: MAP })}</script>
<script type="module">
  for (const name of ["", "/stores/opfs", "/stores/folder", "/stores/http", "/stores/contract"]) {
    Object.assign(globalThis, await import("lithify" + name));
  }
  globalThis.folderAt = async (path) => {
    let folder = await navigator.storage.getDirectory();
    for (const name of path.split("/")) folder = await folder.getDirectoryHandle(name, { create: true });
    return folder;
  };
</script>`;

/** Gives a way to open tabs of one new origin. */
async function site(t) {
  const origin = await serve(t, async (request, response) => {
    if (!/^\/(dist|pkg)\/[\w/-]+(\.\w+)+$/.test(request.url))
      return response.setHeader("content-type", "text/html").end(PAGE);
    const type = request.url.endsWith(".wasm") ? "application/wasm" : "text/javascript";
    response.setHeader("content-type", type).end(await readFile(join(ROOT, request.url)));
  });
  const context = await browser.newContext();
  t.after(() => context.close());
  return async () => {
    const page = await context.newPage();
    await page.goto(origin);
    await page.waitForFunction(() => globalThis.folderAt, undefined, { timeout: 120_000 });
    return page;
  };
}

async function given(page, root, name) {
  const { table, expectedCompacted } = fixture(name);
  const files = filesOf(table);
  const encoded = [...files].map(([path, bytes]) => [`${root}/${path}`, bytes.toString("base64")]);
  await page.evaluate(async (files) => {
    for (const [path, text] of files) {
      const [, folder, name] = /(.*)\/(.*)/s.exec(path);
      const stream = await (await (await folderAt(folder)).getFileHandle(name, { create: true })).createWritable();
      await stream.write(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)));
      await stream.close();
    }
  }, encoded);
  return { files, expected: expectedCompacted, snapshot: newest(files, "snapshot").id };
}

async function download(page, root) {
  const found = await page.evaluate(async (root) => {
    const files = [];
    const walk = async (folder, prefix) => {
      for await (const [name, handle] of folder) {
        if (handle.kind === "directory") await walk(handle, `${prefix}${name}/`);
        else files.push([prefix + name, new Uint8Array(await (await handle.getFile()).arrayBuffer())]);
      }
    };
    await walk(await folderAt(root), "");
    return files;
  }, root);
  return new Map(found.map(([path, bytes]) => [path, Buffer.from(bytes)]));
}

const run = (page, code) =>
  page.evaluate(
    (code) => import(URL.createObjectURL(new Blob([code], { type: "text/javascript" }))).then(() => {}),
    code,
  );

test("OPFS and a folder keep the contract", async (t) => {
  const page = await (await site(t))();
  const passed = await page.evaluate(async () => [
    await checkStore(opfsStore("a/b"), { listedFiles: 150 }),
    await checkStore(folderStore(await folderAt("c"), { exclusive: true }), { listedFiles: 150 }),
  ]);
  for (const names of passed) assert.ok(names.includes("an upload appears when complete"));
});

test("a table in OPFS is compacted", async (t) => {
  const page = await (await site(t))();
  const { expected } = await given(page, "a b/é", "basic/partition-odd-strings");
  await page.evaluate(async () => (await openTable(opfsStore("a b/é"))).compact({ verify: true }));
  await assertCompacted(await download(page, "a b/é"), expected);
});

test("a browser without createWritable is refused by name", async (t) => {
  const page = await (await site(t))();
  await page.evaluate(() => delete FileSystemFileHandle.prototype.createWritable);
  await assert.rejects(run(page, example("stores.md", "opfsStore(")), /cannot write to its private file system/);
});

test("tabs that race to commit lose no row", async (t) => {
  const open = await site(t);
  const tabs = [await open(), await open(), await open()];
  await run(tabs[0], example("stores.md", "opfsStore("));
  const rowsOf = (tab) => [0, 1, 2, 3].map((id) => ({ id, text: `tab ${tab}` }));
  const write = async (rows) => {
    const table = await openTable(opfsStore("shop.db/notes"));
    for (const row of rows) await table.commit(await table.write([row]));
  };
  await Promise.all(tabs.map((page, tab) => page.evaluate(write, rowsOf(tab))));
  const files = await download(tabs[0], "shop.db/notes");
  assert.equal(newest(files, "snapshot").id, 13);
  const expected = [{ id: 1, text: "kept in this browser" }, ...[0, 1, 2].flatMap(rowsOf)];
  assertSameRows(newest(files, "schema"), await javaReads(files), expected);
});

test("a picked folder is compacted only with the user's word and permission", async (t) => {
  const page = await (await site(t))();
  const { files, expected } = await given(page, "picked", "basic/deletes");
  const compact = async (answer, permission) => {
    await page.evaluate((permission) => {
      globalThis.showDirectoryPicker = async () =>
        Object.assign(await folderAt("picked"), permission && { queryPermission: async () => permission });
    }, permission);
    page.once("dialog", (dialog) => dialog[answer]());
    await run(page, example("stores.md", "folderStore("));
  };
  await assert.rejects(compact("dismiss"), /cannot commit to a folder safely/);
  await assert.rejects(compact("accept", "prompt"), /no permission to write/);
  const create = async () => folderStore(await folderAt("picked")).createIfAbsent("file", new Uint8Array(1));
  await assert.rejects(page.evaluate(create), /cannot commit to a folder safely/);
  assert.deepEqual(await download(page, "picked"), files);
  await compact("accept");
  await assertCompacted(await download(page, "picked"), expected);
});

test("a tab that is closed in a commit leaves OPFS whole, and in a folder an empty snapshot with a remedy", async (t) => {
  const open = await site(t);
  const page = await open();
  const closeInCommit = async (root) => {
    const doomed = await open();
    await doomed.evaluate(async (root) => {
      const store = root === "opfs" ? opfsStore(root) : folderStore(await folderAt(root), { exclusive: true });
      await new Promise((stuck) => {
        const createIfAbsent = (path, bytes) => {
          FileSystemWritableFileStream.prototype.close = () => new Promise(() => stuck());
          return store.createIfAbsent(path, bytes);
        };
        openTable({ ...store, createIfAbsent }).then((table) => table.compact());
      });
    }, root);
    await doomed.close();
  };
  const compact = (root) =>
    page.evaluate(async (root) => {
      const compacting = openTable(opfsStore(root)).then((table) => table.compact());
      return compacting.catch(({ code, file, message, hint }) => ({ code, file, message, hint }));
    }, root);

  const { expected, snapshot } = await given(page, "opfs", "basic/deletes");
  await closeInCommit("opfs");
  assert.equal((await compact("opfs")).snapshot, snapshot + 1);

  await given(page, "picked", "basic/deletes");
  await closeInCommit("picked");
  const { code, file, message, hint } = await compact("picked");
  assert.deepEqual([code, file], ["corrupt", `snapshot/snapshot-${snapshot + 1}`]);
  assert.match(`${message} ${hint}`, /empty.*(delete|remove)/is);
  await page.evaluate((file) => opfsStore("picked").delete(file), file);
  assert.equal((await compact("picked")).snapshot, snapshot + 1);
  for (const root of ["opfs", "picked"]) await assertCompacted(await download(page, root), expected);
});

test("a server on another origin is read once it sends the headers that the failure names", async (t) => {
  const page = await (await site(t))();
  const { table, expected } = fixture("basic/deletes");
  const files = filesOf(table);
  const read = async (headers) =>
    page.evaluate(
      async (url) => {
        const store = httpStore(url, { headers: { "x-token": "t" } });
        const rows = await Array.fromAsync((await openTable(store)).rows());
        return { rows, size: await store.size("schema/schema-0") };
      },
      `${await serve(t, staticFiles(files, { headers }))}/table`,
    );
  const { message } = await read({}).catch((error) => error);
  const advice = message.split("\n")[0].matchAll(/(Access-Control-[\w-]+): (.*?)(?=(?:,| and) Access|$)/g);
  const { "Access-Control-Expose-Headers": exposed, ...allowed } = Object.fromEntries(
    [...advice].map((m) => m.slice(1)),
  );
  assert.equal(exposed, "Content-Range");
  for (const headers of [{ ...allowed, "Access-Control-Expose-Headers": exposed }, allowed]) {
    const { rows, size } = await read(headers);
    assertSameRows(newest(files, "schema"), rows, expected);
    assert.equal(size, files.get("schema/schema-0").length);
  }
});
