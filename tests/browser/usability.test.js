// The preview page on a phone, in the dark, to a screen reader, and with a large table.

import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import { createTable } from "../../dist/index.js";
import { serve } from "../../dist/preview/server.js";
import { siteFiles } from "../../dist/preview/site.js";
import { memoryStore } from "../../dist/stores/memory.js";
import { filesOf } from "../support/tables.js";
import { sampleLake } from "./lake.js";
import { button, drawn, figures, newPage, offerFolder, pageAt, preview } from "./preview.js";

const SCREENS = {
  "a desktop in the light": { colorScheme: "light" },
  "a phone in the dark": { colorScheme: "dark", viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true },
};

for (const [name, screen] of Object.entries(SCREENS)) {
  test(`on ${name}, each view fits and axe finds nothing`, async (t) => {
    const page = await pageAt(t, await preview(t), screen);
    await page.evaluate(axe.source);
    const check = async (view) => {
      const { violations } = await page.evaluate(() => axe.run());
      const faults = violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
      assert.deepEqual(faults, [], view);
      const width = await page.evaluate(() => document.documentElement.scrollWidth);
      assert.ok(width <= page.viewportSize().width, `${view} is ${width} wide`);
    };
    await button(page, "Choose a folder").waitFor();
    const [red] = /\d+/.exec(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
    assert.equal(red < 128, screen.colorScheme === "dark");
    await check("the welcome");
    await button(page, "Open the demo table").click();
    await drawn(page);
    await page.getByText("The metadata is sound.").click();
    await check("the table");
    await button(page, "Compact…").click();
    await check("the dialog");
    await button(page, "Not now").click();
    await button(page, "Settings").click();
    await check("the settings");
    await button(page, "Cancel").click();

    await offerFolder(page, filesOf(sampleLake()));
    for (const name of ["Open another", "Choose a folder", "shop.branched"]) await button(page, name).click();
    await page.getByText("All 6 commits").click();
    await drawn(page);
    await check("the timeline");
    await button(page, "All tables of picked").click();
    await check("the warehouse");
    await button(page, "Maintain…").click();
    await page.getByLabel("Nothing else writes").check();
    await button(page, "Start").click();
    await button(page, "Close").waitFor();
    await check("the report");
  });
}

test("10,000 files, 1,000 of them in one bucket, make a page of bounded size", async (t) => {
  const store = memoryStore();
  const definition = { schema: "p INT, id INT", primaryKeys: ["p", "id"], partitionKeys: ["p"] };
  const table = await createTable(store, { ...definition, options: { "file.compression": "none" } });
  const messages = [];
  const write = async (rows) => messages.push(...(await table.write(rows)));
  for (let id = 0; id < 1000; id++) await write([id, id + 150].map((key) => ({ p: 0, id: key })));
  for (let id = 0; id < 18; id++) await write(Array.from({ length: 500 }, (_, index) => ({ p: index + 1, id })));
  await table.commit(messages);
  const { server, address } = await serve(await siteFiles({ name: "large", canList: true }), store, 0);
  t.after(() => server.close().closeAllConnections());

  const page = await pageAt(t, address);
  assert.match((await figures(page))["Data files"], /^10,000 → /);
  await page.getByText("The metadata is sound.").waitFor();
  assert.ok((await page.locator("*").count()) < 2000);
  const labels = await page
    .getByRole("listbox", { name: "Files of p=0/bucket-0 now" })
    .getByRole("option")
    .evaluateAll((boxes) => boxes.map((box) => box.ariaLabel));
  const files = labels.reduce((sum, label) => sum + Number(/: (\d+) files/.exec(label)?.[1] ?? 1), 0);
  assert.equal(files, 1000);

  await page.getByLabel("Most tasks").fill("7");
  assert.equal((await figures(page)).Tasks, "7");
  await page.getByLabel("Only with a task").check();
  assert.equal(await page.getByRole("article").count(), 7);
  await page.getByLabel("Only with a task").uncheck();
  await page.getByLabel("Filter buckets").fill("p=499");
  assert.deepEqual(await page.getByRole("heading", { level: 3 }).allTextContents(), ["p=499bucket-0"]);
});

for (const viewport of [
  { width: 1366, height: 650 },
  { width: 360, height: 640 },
]) {
  test(`at ${viewport.width}×${viewport.height}, an error and Compact are in view`, async (t) => {
    const page = await pageAt(t, await preview(t), { viewport });
    const assertInView = async (locator) => {
      const { y, height } = await locator.boundingBox();
      assert.ok(y > -1 && y + height < viewport.height + 1, `from ${y} to ${y + height}`);
    };
    await page.getByLabel("Or give its URL").fill("s3://lake/orders");
    await button(page, "Open").click();
    await assertInView(page.getByRole("alert"));
    await page.goto(`${page.url()}?demo`);
    await page.getByText("The metadata is sound.").waitFor();
    await assertInView(button(page, "Compact…"));
  });
}

test("the focus is kept after Show more and after a compaction", async (t) => {
  const store = memoryStore();
  const table = await createTable(store, { schema: "p INT, id INT", primaryKeys: ["p", "id"], partitionKeys: ["p"] });
  await table.commit(await table.write(Array.from({ length: 14 }, (_, p) => ({ p, id: 1 }))));
  const page = await pageAt(t, await preview(t));
  await offerFolder(page, store.files);
  await button(page, "Choose a folder").click();
  const hasFocus = (locator) => locator.evaluate((element) => element === document.activeElement);

  await button(page, "Show more (2 left)").press("Enter");
  assert.ok(await hasFocus(page.getByRole("article").nth(12)));
  await button(page, "Compact…").press("Enter");
  await page.getByLabel("Nothing else writes").check();
  await button(page, "Start").click();
  await button(page, "Close").press("Enter");
  await page.getByText("This strategy finds nothing to do.").waitFor();
  assert.ok(await hasFocus(button(page, "Compact…")));
});

test("a browser that cannot write to its storage still reads the demo", async (t) => {
  const page = await newPage(t);
  await page.addInitScript(() => delete FileSystemFileHandle.prototype.createWritable);
  await page.goto(`${await preview(t)}?demo`);
  await page.getByText("A table at an address is only read here.").waitFor();
});
