// The preview page compacts a folder in a Web Worker.

import assert from "node:assert/strict";
import { basename } from "node:path";
import { test } from "node:test";
import { openTable } from "../../dist/index.js";
import { memoryStore } from "../../dist/stores/memory.js";
import { assertSameRows } from "../support/rows.js";
import { collect, filesOf, fixture, newest } from "../support/tables.js";
import { button, drawn, figures, filesIn, newPage, offerFolder, pageAt, preview } from "./preview.js";

const PARTITIONED = fixture("basic/partitioned");

async function confirmation(t, page) {
  await page.goto(await preview(t));
  await offerFolder(page, filesOf(PARTITIONED.table));
  await button(page, "Choose a folder").click();
  await drawn(page);
  await button(page, "Compact…").click();
}

async function start(page) {
  await page.getByLabel("Nothing else writes").check();
  await button(page, "Start").click();
}

test("a folder is compacted on the user's word, and only then is the full build loaded", async (t) => {
  const page = await newPage(t);
  const modules = [];
  page.context().on("request", (request) => request.url().endsWith(".wasm") && modules.push(basename(request.url())));
  await confirmation(t, page);
  assert.ok(await button(page, "Start").isDisabled());
  assert.deepEqual(modules, ["plan_bg.wasm"]);

  await start(page);
  const { snapshot, files: javas } = PARTITIONED.facts.compacted;
  await page.getByText(`Committed snapshot ${snapshot}. The rows were read back`).waitFor();
  assert.deepEqual(modules, ["plan_bg.wasm", "lithify_bg.wasm"]);
  const files = await filesIn(page);
  const rows = await collect((await openTable(memoryStore(files))).rows());
  assertSameRows(newest(files, "schema"), rows, PARTITIONED.expectedCompacted);

  await button(page, "Close").click();
  await page.getByText(`Snapshot ${snapshot} (newest)`).waitFor();
  await page.getByText("This strategy finds nothing to do.").waitFor();
  assert.equal((await figures(page))["Data files"], String(javas.length));
});

test("a compaction shows its progress, and Cancel leaves the folder as it was", async (t) => {
  const page = await newPage(t);
  // The disk is slow from the second new file until the worker hears of the cancellation.
  const slowDisk = `
    const cancelled = new Promise((resolve) => addEventListener("message", ({ data }) => data === "cancel" && resolve()));
    const { createWritable } = FileSystemFileHandle.prototype;
    let begun = 0;
    FileSystemFileHandle.prototype.createWritable = async function (...args) {
      if (++begun > 1) await cancelled;
      return createWritable.apply(this, args);
    };`;
  await page.context().route("**/compactor.js", async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: `{${slowDisk}}\n${await response.text()}` });
  });
  await confirmation(t, page);
  await start(page);
  await page.getByText(/^[1-9][\d,]* of [\d,]+ records$/).waitFor();
  await page.keyboard.press("Escape");
  await button(page, "Cancel").click();
  await page.getByText("Cancelled. Nothing was committed").waitFor();
  assert.deepEqual(await filesIn(page), filesOf(PARTITIONED.table));
});

test("a failure is shown with its file, and nothing is committed", async (t) => {
  const page = await newPage(t);
  await confirmation(t, page);
  const { stored, compacted } = PARTITIONED.facts;
  const merged = stored.files.find(({ file }) => !compacted.files.some((kept) => kept.file === file));
  const path = `${merged.directory}bucket-${merged.bucket}/${merged.file}`;
  await offerFolder(page, [[path, "damaged"]]);
  await start(page);
  assert.ok((await page.getByRole("dialog").getByRole("alert").innerText()).includes(path));
  assert.deepEqual([...(await filesIn(page)).keys()].sort(), [...filesOf(PARTITIONED.table).keys()].sort());
});

test("a folder that the page may not write to is left alone", async (t) => {
  const page = await newPage(t);
  await confirmation(t, page);
  await page.evaluate(() => {
    FileSystemHandle.prototype.requestPermission = async () => "denied";
  });
  await start(page);
  await page.getByText("not allowed to write to the folder").waitFor();
  assert.deepEqual(await filesIn(page), filesOf(PARTITIONED.table));
});

test("the demo is compacted by keyboard alone, and is fresh when opened again", async (t) => {
  const page = await pageAt(t, await preview(t));
  const tabTo = async (target) => {
    await target.waitFor();
    for (let presses = 0; !(await target.evaluate((node) => node === document.activeElement)); presses++) {
      assert.ok(presses < 40, `Tab never reaches ${target}`);
      await page.keyboard.press("Tab");
    }
  };
  const press = async (name) => {
    await tabTo(button(page, name));
    await page.keyboard.press("Enter");
  };
  await press("Open the demo table");
  assert.equal((await figures(page))["Data files"], "24 → 2");

  await tabTo(page.getByRole("listbox").first());
  const caption = page.locator(".caption").first();
  const [first] = /data-.*parquet/.exec(await caption.innerText());
  await page.keyboard.press("ArrowRight");
  assert.notEqual(/data-.*parquet/.exec(await caption.innerText())[0], first);

  for (const name of ["Compact…", "Start", "Close"]) await press(name);
  await page.getByText("This strategy finds nothing to do.").waitFor();
  assert.equal((await figures(page))["Data files"], "2");
  for (const name of ["Open another", "Open the demo table"]) await press(name);
  assert.equal((await figures(page))["Data files"], "24 → 2");
});

test("a double click opens the demo once, and starts a compaction without cancelling it", async (t) => {
  const page = await pageAt(t, await preview(t));
  await button(page, "Open the demo table").dblclick();
  await drawn(page);
  await button(page, "Compact…").click();
  await button(page, "Start").click();
  // Wherever the next stage's button lies, this is the click that would land on it.
  await button(page, "Cancel").dispatchEvent("click", { detail: 2 });
  await page.getByText("Committed snapshot").waitFor();
});

test("each tab has a demo of its own, which goes once the tab is closed", async (t) => {
  const address = `${await preview(t)}?demo`;
  const first = await pageAt(t, address);
  await button(first, "Compact…").click();
  await button(first, "Start").click();
  await first.getByText("Committed snapshot 13.").waitFor();

  const second = await first.context().newPage();
  await second.goto(address);
  await second.getByText("Snapshot 12 (newest)").waitFor();
  await button(first, "Close").click();
  await first.getByText("Snapshot 13 (newest)").waitFor();

  await first.close();
  await second.evaluate(async () => {
    while ((await navigator.locks.query()).held.length > 1) await new Promise((resolve) => setTimeout(resolve, 20));
  });
  await second.reload();
  await drawn(second);
  const paths = [...(await filesIn(second, "lithify-preview-demo")).keys()];
  assert.ok(
    paths.some((path) => path.endsWith("/snapshot-12")) && !paths.some((path) => path.endsWith("/snapshot-13")),
  );
});
