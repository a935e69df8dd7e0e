// What the preview page draws for a table and a plan.

import assert from "node:assert/strict";
import { readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createTable } from "../../dist/index.js";
import { fsStore } from "../../dist/stores/fs.js";
import { assertSameRows } from "../support/rows.js";
import { filesOf, fixture, newest, output, scratch } from "../support/tables.js";
import { button, drawn, drop, figures, newPage, pageAt, preview } from "./preview.js";

const LEVELS = fixture("basic/several-levels");

/** The boxes of the first bucket's picture. */
function boxes(page, side) {
  const picture = page.getByRole("listbox", { name: new RegExp(` ${side}$`) }).first();
  const measure = (all) => all.map((box) => ({ label: box.ariaLabel, ...box.getBoundingClientRect().toJSON() }));
  return picture.getByRole("option").evaluateAll(measure);
}

test("each file that Java lists is a box in its level, across its keys, with an area by its bytes", async (t) => {
  const page = await pageAt(t, await preview(t, LEVELS.table));
  const { files, totalRecordCount } = LEVELS.facts.stored;
  const shown = await figures(page);
  assert.equal(shown["Stored records"].split(" → ")[0], totalRecordCount.toLocaleString("en"));
  assert.equal(shown["Most sorted runs"], "5 → 1");

  const now = await boxes(page, "now");
  assert.equal(now.length, files.length);
  const drawings = files.map(({ file, level, rowCount }) => {
    const box = now.find(({ label }) => label.includes(file));
    assert.match(box.label, new RegExp(`^level ${level}: .* ${rowCount.toLocaleString("en")} records`));
    return { ...box, level, bytes: statSync(join(LEVELS.table, "bucket-0", file)).size };
  });
  for (const one of drawings) {
    for (const other of drawings) {
      if (one.level < other.level) assert.ok(one.bottom <= other.top);
      if (one.bytes * 2 < other.bytes) assert.ok(one.width * one.height < other.width * other.height);
    }
  }
  const [first, second] = drawings.filter(({ level }) => level === 5);
  assert.ok(first.right <= second.left + 1 && first.top === second.top, "a sorted run lies side by side");
  for (const { label } of await boxes(page, "after")) assert.match(label, /^level 5: 1 new file/);
});

test("another strategy or budget is drawn without a request, and its plan runs on the command line", async (t) => {
  const buckets = fixture("basic/several-buckets");
  const table = buckets.copy();
  const page = await pageAt(t, await preview(t, table));
  const count = new Set(buckets.facts.stored.files.map(({ bucket }) => bucket)).size;
  assert.equal((await figures(page)).Tasks, String(count));
  await page.getByText("The metadata is sound.").waitFor();
  await page.getByText(/All \d+ commits/).waitFor();
  const requests = [];
  // The browser asks for the tab's icon whenever the address changes.
  page.context().on("request", (request) => request.url().endsWith("/icon.svg") || requests.push(request.url()));

  await page.getByRole("radio", { name: /^tiered/ }).check();
  const tiered = JSON.parse(output("plan", table, "--strategy", "tiered", "--json"));
  assert.equal((await figures(page)).Tasks, String(tiered.tasks.length));
  await page.getByRole("radio", { name: /^full/ }).check();
  await page.getByLabel("Bytes to rewrite").press("Home");
  assert.equal((await figures(page)).Tasks, "0");
  await page.getByLabel("Bytes to rewrite").press("End");
  await page.getByLabel("Most tasks").fill("1");
  assert.equal((await figures(page)).Tasks, "1");
  assert.equal(await page.getByText("Unchanged").count(), count - 1);
  assert.deepEqual(requests, []);

  const promised = Number((await figures(page))["Data files"].split(" → ")[1]);
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download plan").click()]);
  assert.equal(download.suggestedFilename(), "plan.json");
  const { after } = JSON.parse(output("compact", table, "--plan", await download.path(), "--json"));
  assert.equal(after.files, promised);
  assertSameRows(newest(filesOf(table), "schema"), output("read", table, "--format", "jsonl"), buckets.expected);

  await button(page, "Reload").click();
  await page.getByText(`Snapshot ${buckets.facts.stored.snapshot + 1} (newest)`).waitFor();
});

test("snapshots can be stepped through", async (t) => {
  const page = await pageAt(t, await preview(t, LEVELS.table));
  await drawn(page);
  for (let id = LEVELS.facts.stored.snapshot - 1; id >= 1; id--) {
    await button(page, "Earlier snapshot").click();
    await page.getByText(`Snapshot ${id} of`).waitFor();
    const { totalRecordCount } = JSON.parse(readFileSync(join(LEVELS.table, `snapshot/snapshot-${id}`)));
    assert.equal((await figures(page))["Stored records"].split(" → ")[0], totalRecordCount.toLocaleString("en"));
  }
  assert.ok(await button(page, "Earlier snapshot").isDisabled());
});

test("an append table is offered its own strategies", async (t) => {
  const append = fixture("append/unaware");
  const page = await pageAt(t, await preview(t, append.table));
  assert.equal((await figures(page))["Data files"], `${append.facts.stored.files.length} → 1`);
  assert.ok(await page.getByRole("radio", { name: /^binpack/ }).isChecked());
  assert.equal(await page.getByRole("radio", { name: /^tiered/ }).count(), 0);
});

test("a damaged table shows its findings, also when its newest snapshot cannot be read", async (t) => {
  const table = LEVELS.copy();
  const lost = `bucket-0/${LEVELS.facts.stored.files[0].file}`;
  rmSync(join(table, lost));
  const page = await pageAt(t, await preview(t, table));
  const health = page.getByRole("region", { name: "Health" });
  await health.getByText("The table is damaged.").waitFor();
  await health.getByRole("listitem").filter({ hasText: lost }).first().waitFor();

  const other = LEVELS.copy();
  const { deltaManifestList, id } = newest(filesOf(other), "snapshot");
  truncateSync(join(other, "manifest", deltaManifestList), 10);
  await page.goto(await preview(t, other));
  await health.getByRole("listitem").filter({ hasText: deltaManifestList }).first().waitFor();
  await button(page, `Show snapshot ${id - 1}, the newest that is whole`).click();
  const { totalRecordCount } = JSON.parse(readFileSync(join(other, `snapshot/snapshot-${id - 1}`)));
  assert.equal((await figures(page))["Stored records"].split(" → ")[0], totalRecordCount.toLocaleString("en"));
});

test("markup in names, partitions and keys stays text", async (t) => {
  const markup = '<img src="x" onerror="alert(1)">';
  const folder = join(scratch(), "<b>table");
  const definition = { schema: "p STRING, `<i>` STRING", primaryKeys: ["p", "<i>"], partitionKeys: ["p"] };
  const table = await createTable(fsStore(folder), definition);
  await table.commit(await table.write([{ p: markup, "<i>": markup }]));
  const page = await pageAt(t, await preview(t, folder));
  await drawn(page);
  await page.getByRole("option", { name: /^level 0/ }).hover();
  const text = await page.locator("main").innerText();
  for (const part of ["<b>table", "(p, <i>)", `p=${markup}`, `keys ${markup} to`]) assert.ok(text.includes(part), part);
  assert.equal(await page.locator("main :is(img, i)").count(), 0);
});

test("partitions that share a folder are told apart, and each has its own task", async (t) => {
  const folder = join(scratch(), "table");
  const table = await createTable(fsStore(folder), {
    schema: "p STRING, id INT",
    primaryKeys: [],
    partitionKeys: ["p"],
  });
  const filesByValue = [
    [null, 6],
    ["", 7],
    [" ", 1],
    ["null", 8],
  ];
  for (const [p, files] of filesByValue) {
    for (let id = 0; id < files; id++) await table.commit(await table.write([{ p, id }]));
  }
  const page = await pageAt(t, await preview(t, folder));
  await drawn(page);
  const read = (card) => [".partition", ".caption"].map((part) => card.locator(part).textContent());
  const cards = await Promise.all((await page.getByRole("article").all()).map((card) => Promise.all(read(card))));
  assert.deepEqual(Object.fromEntries(cards.map(([name, caption]) => [name, /Rewrites (\d+)/.exec(caption)?.[1]])), {
    "p=null": "6",
    'p=""': "7",
    'p=" "': undefined,
    'p="null"': "8",
  });

  await page.goto(await preview(t, fixture("basic/partition-null").table));
  await drawn(page);
  assert.ok((await page.getByRole("article").count()) > 1);
  assert.equal(await page.getByRole("alert").count(), 0);
});

test("what cannot be drawn gives a message, and the rest of the page works", async (t) => {
  const page = await newPage(t);
  // Only the layout of a bucket's boxes sorts numbers.
  await page.addInitScript(() => {
    globalThis.realSort = Array.prototype.sort;
    Array.prototype.sort = function (order) {
      if (this.every((item) => typeof item === "number")) throw new Error("no room");
      return globalThis.realSort.call(this, order);
    };
  });
  await page.goto(await preview(t, LEVELS.table));
  await page
    .getByRole("alert")
    .filter({ hasText: /Cannot draw bucket-0.*No room/ })
    .waitFor();
  assert.ok(await button(page, "Download plan").isEnabled());
  await page.evaluate(() => {
    Array.prototype.sort = globalThis.realSort;
  });
  await button(page, "Try again").click();
  await page.getByRole("article").waitFor();
});

test("a limit of tasks that is no whole number above 0 gives no plan, and says so", async (t) => {
  const page = await pageAt(t, await preview(t, fixture("basic/several-buckets").table));
  for (const text of ["0", "-1", "1.5"]) {
    await page.getByLabel("Most tasks").fill("2");
    await page.getByRole("alert").waitFor({ state: "detached" });
    assert.equal((await figures(page)).Tasks, "2");
    await page.getByLabel("Most tasks").fill(text);
    await page.getByText("Most tasks must be a whole number from 1").waitFor();
    assert.ok(await button(page, "Download plan").isDisabled());
  }
});

test("a table that cannot be compacted says so at the top, and offers no plan", async (t) => {
  const [refused, lacking, garbled, past] = [LEVELS.copy(), LEVELS.copy(), LEVELS.copy(), LEVELS.copy()];
  const schema = JSON.parse(readFileSync(join(refused, "schema/schema-0")));
  const options = { ...schema.options, "commit.callbacks": "a.Class" };
  writeFileSync(join(refused, "schema/schema-0"), JSON.stringify({ ...schema, options }));
  rmSync(join(lacking, `bucket-0/${LEVELS.facts.stored.files[0].file}`));
  writeFileSync(join(garbled, "schema/schema-0"), "{");
  rmSync(join(past, "manifest", JSON.parse(readFileSync(join(past, "snapshot/snapshot-1"))).deltaManifestList));

  const page = await pageAt(t, await preview(t, refused));
  const health = page.getByRole("region", { name: "Health" });
  await page
    .getByRole("alert")
    .filter({ hasText: /cannot be compacted.*commit.callbacks/ })
    .waitFor();
  await health.getByText("The metadata is sound.").waitFor();
  assert.doesNotMatch(await health.innerText(), /Nothing needs attention/);
  assert.ok(await button(page, "Download plan").isDisabled());

  await page.goto(await preview(t, lacking));
  await health.getByText("Its newest snapshot is not whole").waitFor();
  await health.getByText(`used by snapshot/snapshot-${LEVELS.facts.stored.snapshot}`).waitFor();
  assert.ok(await button(page, "Download plan").isDisabled());

  await page.goto(await preview(t, past));
  await health.getByText("Its newest snapshot is whole").waitFor();
  assert.ok(await button(page, "Download plan").isEnabled());

  await page.goto(await preview(t));
  await button(page, "Choose a folder").waitFor();
  await drop(page, garbled);
  await health.getByText("The table is damaged.").waitFor();
  assert.match(await health.innerText(), /schema-0/);
});
