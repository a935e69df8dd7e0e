// The ways to open a table in the preview page.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { serve, staticFiles } from "../support/servers.js";
import { filesOf, fixture } from "../support/tables.js";
import { button, drawn, drop, figures, pageAt, preview } from "./preview.js";

const LEVELS = fixture("basic/several-levels");

async function assertOpen(page, { facts }) {
  assert.match((await figures(page))["Data files"], new RegExp(`^${facts.stored.files.length}\\b`));
  await page.getByText("The metadata is sound.").waitFor();
}

test("a dropped folder opens, and a dropped file is explained", async (t) => {
  const page = await pageAt(t, await preview(t));
  await button(page, "Choose a folder").waitFor();
  await drop(page, join(LEVELS.table, "schema/schema-0"));
  assert.match(await page.getByRole("alert").innerText(), /not a folder/);
  await drop(page, LEVELS.copy());
  await assertOpen(page, LEVELS);
});

test("a browser without folder handles reads a dropped or chosen folder, and offers no compaction", async (t) => {
  const page = await pageAt(t, await preview(t));
  await page.evaluate(() => {
    globalThis.showDirectoryPicker = undefined;
    DataTransferItem.prototype.getAsFileSystemHandle = undefined;
  });
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, "Choose a folder").click()]);
  await chooser.setFiles(LEVELS.copy());
  await assertOpen(page, LEVELS);
  assert.equal(await button(page, "Compact…").count(), 0);

  await button(page, "Open another").click();
  const partitioned = fixture("basic/partitioned");
  await drop(page, partitioned.copy());
  await assertOpen(page, partitioned);
});

test("a URL that CORS blocks names the headers, and opens once the server sends those", async (t) => {
  const headers = {};
  const origin = await serve(t, staticFiles(filesOf(LEVELS.table), { headers }));
  const page = await pageAt(t, await preview(t));
  await page.getByLabel("Or give its URL").fill(`${origin}/table?signature=sesame`);
  await button(page, "Open").click();
  const lines = (await page.getByRole("alert").locator("pre").innerText()).split("\n");
  assert.doesNotMatch(await page.getByRole("alert").innerText(), /sesame/);
  Object.assign(headers, Object.fromEntries(lines.map((line) => line.split(": "))));
  assert.equal(headers["Access-Control-Allow-Origin"], new URL(page.url()).origin);

  await button(page, "Open").click();
  await assertOpen(page, LEVELS);
  assert.doesNotMatch((await page.title()) + (await page.locator("body").innerText()), /sesame/);
  assert.equal(await button(page, "Compact…").count(), 0);
});

test("an s3:// address is explained", async (t) => {
  const page = await pageAt(t, await preview(t));
  await page.getByLabel("Or give its URL").fill("s3://lake/orders");
  await button(page, "Open").click();
  assert.match(await page.getByRole("alert").innerText(), /lithify preview s3:/);
});

test("a table without snapshots is shown as empty", async (t) => {
  const page = await pageAt(t, await preview(t, fixture("basic/empty").table));
  await drawn(page);
  await page.getByText("The table holds no data files.").waitFor();
  assert.ok(await button(page, "Download plan").isDisabled());
});

test("the address follows the table, snapshot and strategy, without credentials, and its copy leads back", async (t) => {
  const headers = { "Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "*" };
  const origin = await serve(t, staticFiles(filesOf(LEVELS.table), { headers }));
  const home = await preview(t);
  const page = await pageAt(t, `${home}?demo`, { permissions: ["clipboard-read", "clipboard-write"] });
  await button(page, "Open another").click();
  await page.waitForURL(home);
  await page.getByLabel("Or give its URL").fill(`${origin}/table?signature=sesame`);
  await button(page, "Open").click();
  await page.getByText("A table at an address is only read here.").waitFor();
  await button(page, "Earlier snapshot").click();
  await page.getByRole("radio", { name: /^tiered/ }).check();

  const snapshot = LEVELS.facts.stored.snapshot - 1;
  const link = `${home}?table=${encodeURIComponent(`${origin}/table`)}&snapshot=${snapshot}&strategy=tiered`;
  await page.waitForURL(link);
  await button(page, "Copy link").click();
  await button(page, "Copied").waitFor();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), link);
  await page.reload();
  await page.getByText(`Snapshot ${snapshot} of`).waitFor();
  assert.ok(await page.getByRole("radio", { name: /^tiered/ }).isChecked());

  await drop(page, LEVELS.copy());
  await page.waitForURL(home);
  assert.equal(await button(page, "Copy link").count(), 0);
});

test("a server that hangs can be given up, and one that stops leaves the table on show", async (t) => {
  const files = staticFiles(filesOf(LEVELS.table), { headers: { "Access-Control-Allow-Origin": "*" } });
  let answer = () => {};
  const origin = await serve(t, (request, response) => answer(request, response));
  const page = await pageAt(t, await preview(t));
  await page.getByLabel("Or give its URL").fill(`${origin}/table`);
  await button(page, "Open").click();
  await button(page, "Stop").click();
  await page.getByText("Reading…").waitFor({ state: "detached" });

  answer = files;
  await button(page, "Open").click();
  await assertOpen(page, LEVELS);
  answer = (_, response) => response.destroy();
  await button(page, "Reload").click();
  assert.match(await page.getByRole("alert").innerText(), /^Cannot reload.*no answer from(?!.*CORS)/s);
  await assertOpen(page, LEVELS);

  await page.context().setOffline(true);
  await button(page, "Reload").click();
  await page.getByText("The server of this page does not answer.").waitFor();
  await assertOpen(page, LEVELS);
});
