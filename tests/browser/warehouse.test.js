// The overview of a warehouse: dropped, served, or behind a catalog.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openTable } from "../../dist/index.js";
import { serve } from "../../dist/preview/server.js";
import { siteFiles } from "../../dist/preview/site.js";
import { fsStore } from "../../dist/stores/fs.js";
import { memoryStore } from "../../dist/stores/memory.js";
import { size } from "../../dist/wording.js";
import { startCatalog, TOKEN } from "../support/catalog-server.js";
import { assertSameRows } from "../support/rows.js";
import { collect, filesOf, fixture, newest } from "../support/tables.js";
import { warehouse, watched, within } from "../support/warehouses.js";
import { LAKE, sampleLake } from "./lake.js";
import { button, drawn, drop, figures, filesIn, newPage, offerFolder, pageAt, preview, runJob } from "./preview.js";

const CROWDED = fixture(LAKE["shop.db/crowded"]);

/** The cells of each table's row. */
async function rowsOf(page) {
  await page.getByText("Tables, by need").waitFor();
  const read = (rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent));
  return page.locator(".table-list tbody tr").evaluateAll(read);
}

async function assertListed(page) {
  const rows = await rowsOf(page);
  assert.deepEqual(
    rows.map(([name, health]) => [name, health]),
    [
      ["web.lacking", "Damaged"],
      ["web.refused", "Unsupported"],
      ["shop.crowded", "Due for maintenance"],
      ["shop.branched", "Due for maintenance"],
      ["shop.rare codecs #1", "Due for maintenance"],
      ["shop.empty", "Healthy"],
    ],
  );
  const data = [...filesOf(CROWDED.table)].filter(([path]) => path.startsWith("bucket-"));
  const bytes = size(data.reduce((sum, [, file]) => sum + file.length, 0));
  assert.deepEqual(rows[2].slice(2, 5), [bytes, "40", `Compact ${bytes}, expire 30 snapshots.`]);
  assert.match(rows[0][4], /^bucket-0\/data-\S+: the table needs this file/);
  assert.match(rows[1][4], /commit\.callbacks/);
  assert.match(rows[3][4], /On the branch dev, compact/);
}

async function assertOpens(page, name, { facts }) {
  await button(page, name).click();
  assert.match((await figures(page))["Data files"], new RegExp(`^${facts.stored.files.length} → `));
  await page.getByText("The metadata is sound.").waitFor();
}

test("a dropped warehouse lists its tables by need, and a click opens one", async (t) => {
  const page = await pageAt(t, await preview(t));
  await button(page, "Choose a folder").waitFor();
  await drop(page, sampleLake());
  await assertListed(page);
  await page.getByLabel("Filter tables").fill("CROWD");
  assert.equal((await rowsOf(page)).length, 1);
  await assertOpens(page, "shop.crowded", CROWDED);

  await button(page, "All tables of lake").click();
  assert.equal((await rowsOf(page)).length, 1);
  assert.ok(await button(page, "shop.crowded").evaluate((node) => node === document.activeElement));
});

test("a served warehouse has an address for each table, and Back and Forward follow", async (t) => {
  const home = await preview(t, sampleLake());
  const page = await pageAt(t, home);
  await assertListed(page);
  await page.getByText("server only reads").waitFor();
  assert.equal(await button(page, "Maintain…").count(), 0);
  await assertOpens(page, "shop.rare codecs #1", fixture(LAKE["shop.db/rare codecs #1"]));
  const link = `${home}?${new URLSearchParams({ path: "shop.db/rare codecs #1" })}`;
  await page.waitForURL(link);

  await page.goBack();
  await assertListed(page);
  await page.goForward();
  await page.getByRole("heading", { name: "shop.db/rare codecs #1" }).waitFor();
  await page.reload();
  await drawn(page);
  await page.getByRole("button", { name: /^All tables of/ }).click();
  await assertListed(page);
  await page.waitForURL(home);

  await page.goto(`${home}?path=..`);
  await page.getByRole("alert").waitFor();
});

test("a database is listed too", async (t) => {
  const page = await pageAt(t, await preview(t, `${sampleLake()}/web.db`));
  assert.deepEqual(
    (await rowsOf(page)).map(([name]) => name),
    ["web.lacking", "web.refused"],
  );
  await button(page, "web.lacking").click();
  await page.getByText("Its newest snapshot is not whole").waitFor();
});

test("a folder is maintained on the user's word, frees what was promised, and keeps its rows", async (t) => {
  const page = await pageAt(t, await preview(t));
  const before = filesOf(sampleLake());
  await offerFolder(page, before);
  await button(page, "Choose a folder").click();
  const promised = (await rowsOf(page)).find(([name]) => name === "shop.crowded")[5];
  await button(page, "Maintain…").click();
  assert.ok(await button(page, "Start").isDisabled());
  await button(page, "Not now").click();

  const report = await runJob(page, "Maintain…");
  assert.match(report, /Failed\s+2 tables\s+Done\s+3 tables\s+Nothing to do\s+1 table/);
  assert.match(report, /shop\.crowded\s+40 files compacted into 1/);
  await page.getByText("4 healthy").waitFor();
  const after = await filesIn(page);
  const gone = [...before].filter(([path]) => path.startsWith("shop.db/crowded/") && !after.has(path));
  assert.match(promised, /^[\d.]+ KiB$/);
  assert.ok(gone.reduce((sum, [, bytes]) => sum + bytes.length, 0) / 1024 >= Number.parseFloat(promised));
  for (const [folder, name] of Object.entries(LAKE).filter(([folder]) => folder !== "web.db/lacking")) {
    const rows = await collect((await openTable(within(memoryStore(after), folder))).rows());
    assertSameRows(newest(filesOf(fixture(name).table), "schema"), rows, fixture(name).expected);
  }
});

test("a table that is compacted from the overview is healthier on the way back", async (t) => {
  const page = await pageAt(t, await preview(t));
  await offerFolder(page, filesOf(sampleLake()));
  await button(page, "Choose a folder").click();
  await assertOpens(page, "shop.crowded", CROWDED);
  await runJob(page, "Compact…");
  await page.getByText("This strategy finds nothing to do.").waitFor();
  await button(page, "All tables of picked").click();
  assert.equal((await rowsOf(page)).find(([name]) => name === "shop.crowded")[3], "1");
});

test("many tables are counted while they are read, and shown a page at a time", async (t) => {
  const lake = warehouse();
  for (let number = 0; number < 60; number++) await lake.create(`a.t${number}`, { schema: "id INT" });
  const page = await newPage(t);
  const counted = page.getByText("Reading 48 of 60 tables…").waitFor();
  const store = watched(lake.store, (_, path) => path === "a.db/t9" && counted);
  const { server, address } = await serve(await siteFiles({ name: "lake", canList: true }), store, 0);
  t.after(() => server.close().closeAllConnections());
  await page.goto(address);
  await counted;
  assert.equal((await rowsOf(page)).length, 50);
  await button(page, "Show more (10 left)").click();
  assert.equal((await rowsOf(page)).length, 60);
});

async function catalogOf(t) {
  const lake = sampleLake();
  const catalog = await startCatalog(t, fsStore(lake), { address: `file://${lake}` });
  return { lake, catalog, flags: ["--catalog", catalog.uri, "--catalog-option", `token=${TOKEN}`] };
}

test("a catalog is listed and its tables open, with no token in the browser and nothing written", async (t) => {
  const { lake, catalog, flags } = await catalogOf(t);
  const [before, page, bodies] = [filesOf(lake), await newPage(t), []];
  await page.context().route(/ask|site\.json/, async (route) => {
    const response = await route.fetch();
    bodies.push(await response.text());
    await route.fulfill({ response });
  });
  await page.goto(await preview(t, ...flags));
  await assertListed(page);
  await assertOpens(page, "shop.branched", fixture(LAKE["shop.db/branched"]));
  await page.getByRole("button", { name: /^branch dev/ }).click();
  await page.getByText("Snapshot 5 (newest)").waitFor();
  await page.getByText("The metadata is sound.").waitFor();
  await page.getByRole("button", { name: /^branch main/ }).waitFor();
  await drawn(page);
  assert.ok(bodies.length > 5 && !bodies.some((body) => body.includes(TOKEN)));
  assert.ok(catalog.exchanges.every(({ method }) => method === "GET"));
  assert.deepEqual(filesOf(lake), before);
});

test("a plan is for the snapshot that is shown, although the catalog's table moves on", async (t) => {
  const { lake, flags } = await catalogOf(t);
  const page = await pageAt(t, await preview(t, "shop.crowded", ...flags));
  assert.match((await figures(page))["Data files"], /^40 → /);
  await (await openTable(fsStore(`${lake}/shop.db/crowded`))).compact();
  await page.getByRole("radio", { name: /^tiered/ }).check();
  assert.match((await figures(page))["Data files"], /^40 → /);
  await button(page, "Reload").click();
  await page.getByText("Snapshot 41 (newest)").waitFor();
});

test("the server answers only questions that read, about what it was asked to show", async (t) => {
  const { lake, flags } = await catalogOf(t);
  const [before, home] = [filesOf(lake), await preview(t, "shop", ...flags)];
  const ask = async (table, question) => {
    const response = await fetch(`${home}ask?${new URLSearchParams({ table, question })}`);
    return JSON.parse((await response.text()).trim().split("\n").at(-1));
  };
  const question = (name) => JSON.stringify({ name, options: {}, setting: {} });
  assert.equal((await ask("shop.crowded", question("info"))).value.files, 40);
  for (const name of ["compact", "expire", "rows", "constructor"]) {
    assert.equal((await ask("shop.crowded", question(name))).failure.message, "the preview only reads");
  }
  for (const table of ["web.refused", "shopping.t", ""]) {
    assert.equal((await ask(table, question("status"))).failure.message, "this preview shows only shop");
  }
  for (const text of ["{", "null", "{}"]) assert.ok((await ask("shop.crowded", text)).failure, text);
  assert.equal((await fetch(`${home}table/shop.db/crowded/schema/schema-0`)).status, 404);
  assert.deepEqual(filesOf(lake), before);
});
