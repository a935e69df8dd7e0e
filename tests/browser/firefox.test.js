// The page's main jobs in the installed Firefox. Playwright cannot drive its ESR, so Puppeteer does.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import puppeteer from "puppeteer-core";
import { filesOf, fixture } from "../support/tables.js";
import { installed } from "./installed.js";
import { sampleLake } from "./lake.js";
import { offerFolder, preview } from "./preview.js";

const browser = await puppeteer.launch({
  browser: "firefox",
  executablePath: installed("LITHIFY_FIREFOX", ["firefox-esr", "firefox"]),
  defaultViewport: { width: 1280, height: 900 },
  // The tests use only loopback, which needs no name.
  extraPrefsFirefox: { "network.dns.disabled": true },
});
after(() => browser.close());

/** A page on which an uncaught error fails the test, and the means to use it. */
async function visit(t, address) {
  const [page, errors] = [await browser.newPage(), []];
  page.on("pageerror", (error) => errors.push(error.message));
  t.after(async () => {
    await page.close();
    assert.deepEqual(errors, []);
  });
  await page.goto(address);
  return {
    page,
    press: (label) => page.locator(`::-p-xpath(//button[starts-with(normalize-space(), "${label}")])`).click(),
    async sees(text) {
      // biome-ignore lint/performance/useDomNodeTextContent: Only what is rendered counts.
      const shown = () => (document.querySelector('[aria-busy="true"]') ? "" : document.body.innerText);
      await page
        .waitForFunction(`(${shown})().replace(/\\s+/g, " ").includes(${JSON.stringify(text)})`)
        .catch(async () => {
          assert.fail(`the page lacks "${text}": ${await page.evaluate(shown)}`);
        });
    },
  };
}

test("the demo is planned, stepped through and compacted", async (t) => {
  const { page, press, sees } = await visit(t, await preview(t));
  await press("Open the demo table");
  await sees("Data files 24 → 2");
  const { x, y, width } = await (await page.$('[aria-label="Snapshot"]')).boundingBox();
  await page.mouse.click(x + (width * 2.5) / 12, y + 20);
  await sees("Snapshot 3 of 12");
  await page.keyboard.press("End");
  await sees("Snapshot 12 (newest)");

  await press("Compact…");
  await press("Start");
  await sees("Committed snapshot 13. The rows were read back");
  await press("Close");
  await sees("Data files 2 Most sorted runs 1");
});

test("a served warehouse is listed, and leads to a table and back", async (t) => {
  const { press, sees } = await visit(t, await preview(t, sampleLake()));
  await press("shop.branched");
  await sees("The metadata is sound.");
  await press("branch dev");
  await sees("Snapshot 5 (newest)");
  await press("All tables of");
  await sees("Tables, by need");
});

test("a chosen folder is read, and the page says why it cannot be compacted", async (t) => {
  const { table, facts } = fixture("basic/partitioned");
  const { page, sees } = await visit(t, await preview(t));
  // Firefox's driver cannot choose a folder, so the field is given the files that the chooser would give it.
  const choose = (field, entries) => {
    const fileOf = ([path, bytes]) =>
      Object.defineProperty(new File([Uint8Array.from(bytes)], path), "webkitRelativePath", { value: `table/${path}` });
    Object.defineProperty(field, "files", { value: entries.map(fileOf) }).dispatchEvent(new Event("change"));
  };
  const entries = [...filesOf(table)].map(([path, bytes]) => [path, [...bytes]]);
  await (await page.waitForSelector('input[type="file"]')).evaluate(choose, entries);
  await sees(`Data files ${facts.stored.files.length} → ${facts.compacted.files.length}`);
  await sees("This browser cannot write to a folder.");
});

test("a warehouse in the browser's own storage is maintained", async (t) => {
  const { page, press, sees } = await visit(t, await preview(t));
  await offerFolder(page, filesOf(sampleLake()));
  await press("Choose a folder");
  await press("Maintain…");
  await page.locator('input[name="exclusive"]').click();
  await press("Start");
  await sees("shop.crowded 40 files compacted into 1");
});
