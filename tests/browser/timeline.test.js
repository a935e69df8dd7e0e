// The timeline, deleted rows, and the settings that some tables need.

import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { createTable } from "../../dist/index.js";
import { fsStore } from "../../dist/stores/fs.js";
import { size } from "../../dist/wording.js";
import { serve } from "../support/servers.js";
import { filesOf, fixture, scratch } from "../support/tables.js";
import { button, drawn, figures, filesIn, newPage, offerFolder, pageAt, preview, runJob } from "./preview.js";

const json = (table, path) => JSON.parse(readFileSync(join(table, path)));
const storedRecords = async (page) =>
  Number((await figures(page))["Stored records"].split(" → ")[0].replaceAll(",", ""));

test("each commit tells what it added and removed, and the chart leads to its snapshot", async (t) => {
  const { table, facts } = fixture("history/branch");
  const page = await pageAt(t, await preview(t, table));
  await page.getByText("All 6 commits").click();
  const rows = page.getByRole("region", { name: "Timeline" }).locator("tbody tr");
  await rows.first().waitFor();
  const cells = await rows.evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent)));
  const bytes = facts.stored.files.reduce((sum, { file }) => sum + statSync(join(table, "bucket-0", file)).size, 0);
  assert.equal(cells[0][4], `3 files, ${size(bytes)}`);
  assert.match(cells[2].join("|"), /^4\|compact · [^|]+\|1 file, [^|]+\|3 files, /);
  assert.equal(cells[3][0], "3fork");

  const slider = page.getByRole("slider", { name: "Snapshot" });
  const { width } = await slider.boundingBox();
  for (const [share, id] of [
    [0.02, 1],
    [0.65, 4],
    [0.49, 3],
  ]) {
    await slider.click({ position: { x: width * share, y: 20 } });
    await page.getByText(`Snapshot ${id} of 6`).waitFor();
    assert.equal(await storedRecords(page), json(table, `snapshot/snapshot-${id}`).totalRecordCount);
  }
  await page
    .getByText(`${json(table, "snapshot/snapshot-3").deltaRecordCount} records`)
    .first()
    .waitFor();
});

test("a tag shows its expired snapshot, and has an address", async (t) => {
  const { table } = fixture("history/tags-and-expired-snapshots");
  const home = await preview(t, table);
  const page = await pageAt(t, home);
  const { id, totalRecordCount } = json(table, "tag/tag-early");
  await button(page, `tag early at ${id}`).click();
  await page.waitForURL(`${home}?tag=early`);
  await page.reload();
  await page.getByText(`Snapshot ${id} (kept by a tag)`).waitFor();
  assert.equal(await storedRecords(page), totalRecordCount);
  await button(page, "Later snapshot").click();
  await page.waitForURL(`${home}?tag=compacted`);
});

test("a branch opens from the timeline, and is the one that gets compacted", async (t) => {
  const { table } = fixture("history/branch");
  const page = await pageAt(t, await preview(t));
  await offerFolder(page, filesOf(table));
  await button(page, "Choose a folder").click();
  await button(page, "branch dev forks at 3, newest 5").click();
  await page.getByText("Snapshot 5 (newest)").waitFor();
  assert.equal(await storedRecords(page), json(table, "branch/branch-dev/snapshot/snapshot-5").totalRecordCount);
  assert.match(await runJob(page, "Compact…"), /Committed snapshot 6/);
  await button(page, "branch main forks at 3, newest 6").waitFor();
  await page.getByText("This strategy finds nothing to do.").waitFor();
  const snapshots = [...(await filesIn(page)).keys()].filter((path) => /snapshot-\d+$/.test(path));
  assert.deepEqual(
    snapshots.filter((path) => !filesOf(table).has(path)),
    ["branch/branch-dev/snapshot/snapshot-6"],
  );
});

test("deleted rows are counted, and shade their share of a file", async (t) => {
  const { table, facts, expected } = fixture("features/append-deletion-vectors");
  const page = await pageAt(t, await preview(t, table));
  const deleted = facts.stored.totalRecordCount - expected.trim().split("\n").length;
  assert.equal((await figures(page))["Deleted records"], `${deleted} → 0`);
  const measure = (all) =>
    all.map((box) => [box.ariaLabel, Number.parseFloat(getComputedStyle(box, "::after").width) / box.clientWidth]);
  const shaded = await page.locator(".box.deleted").evaluateAll(measure);
  let counted = 0;
  for (const [label, share] of shaded) {
    const [records, gone] = /(\d+) records \((\d+) deleted\)/.exec(label).slice(1).map(Number);
    assert.ok(Math.abs(share - gone / records) < 0.05, `${label}: ${share}`);
    counted += gone;
  }
  assert.equal(counted, deleted);
});

test("the files that postponed rows may be merged with are not shown as left alone", async (t) => {
  const { table, facts } = fixture("features/postpone-bucket");
  const page = await pageAt(t, await preview(t, table));
  await drawn(page);
  const placed = facts.stored.files.filter(({ bucket }) => bucket >= 0);
  assert.equal(await page.getByRole("option", { name: /may be rewritten/ }).count(), placed.length);
  assert.equal(await page.getByRole("option", { name: /left alone/ }).count(), 0);
  assert.equal(await page.getByText("Unchanged").count(), 0);
});

test("checking many snapshots shows how far it has come", async (t) => {
  const { table } = fixture("basic/many-small-commits");
  const page = await newPage(t);
  const counts = ["Health", "Timeline"].map((name) =>
    page.getByRole("region", { name }).getByText("16 of 40 snapshots"),
  );
  const counted = Promise.all(counts.map((count) => count.waitFor()));
  const { deltaManifestList } = json(table, "snapshot/snapshot-20");
  await page.context().route(`**/${deltaManifestList}`, (route) => counted.then(() => route.continue()));
  await page.goto(await preview(t, table));
  await counted;
  await page.getByText("The metadata is sound.").waitFor();
});

test("a table that needs its writers' time zone sends the user to Settings, and is compacted then", async (t) => {
  const folder = join(scratch(), "table");
  const definition = { schema: "at TIMESTAMP(3) WITH LOCAL TIME ZONE, id INT", primaryKeys: ["at", "id"] };
  const options = { "partition.legacy-name": false };
  const zone = { timeZone: "Asia/Shanghai" };
  const table = await createTable(fsStore(folder), { ...definition, partitionKeys: ["at"], options }, zone);
  for (const id of [1, 2]) await table.commit(await table.write([{ at: new Date(0), id }]));

  const page = await pageAt(t, await preview(t));
  await offerFolder(page, filesOf(folder));
  await button(page, "Choose a folder").click();
  await page
    .getByRole("alert")
    .filter({ hasText: /time zone.*under Settings/s })
    .first()
    .waitFor();
  assert.doesNotMatch(await page.locator("body").innerText(), /--time-zone|timeZone/);
  await button(page, "Settings").click();
  await page.getByLabel("time zone").fill(zone.timeZone);
  await button(page, "Save").click();
  await page.getByRole("alert").waitFor({ state: "detached" });
  await drawn(page);
  assert.match(await runJob(page, "Compact…"), /Committed snapshot 3/);
  await page.getByText("Snapshot 3 (newest)").waitFor();
  for (const name of ["Open another", "Settings"]) await button(page, name).click();
  assert.equal(await page.getByLabel("time zone").inputValue(), "");

  const home = await preview(t, folder, "--time-zone", zone.timeZone);
  await page.goto(home);
  await page.waitForURL(`${home}?timeZone=Asia%2FShanghai`);
  assert.ok(await button(page, "Download plan").isEnabled());
});

test("advice names no option of the library", async (t) => {
  const headers = { "Access-Control-Allow-Origin": "*" };
  const origin = await serve(t, (_, response) => response.writeHead(403, headers).end());
  const page = await pageAt(t, `${await preview(t)}?table=${origin}/table`);
  assert.match(await page.getByRole("alert").innerText(), /let it answer 404 \(on S3, allow s3:ListBucket\)\.$/);
});
