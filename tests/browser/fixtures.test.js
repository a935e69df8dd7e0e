// Every table that Java wrote is opened in the page and compacted there, and held to what the page promised.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openTable } from "../../dist/index.js";
import { memoryStore } from "../../dist/stores/memory.js";
import { assertSameRows, layoutDependent } from "../support/rows.js";
import { collect, filesOf, fixture, fixtureNames, newest } from "../support/tables.js";
import { button, drawn, figures, filesIn, offerFolder, pageAt, preview, runJob } from "./preview.js";

const TILES = ["Data files", "Most sorted runs", "Stored records", "Deleted records"];

/** The two ends of a figure such as "1,000–2,000", or "7". */
function ends(text) {
  const numbers = text.split("–").map((part) => Number(part.replaceAll(",", "")));
  return [numbers[0], numbers.at(-1)];
}

function assertWithin(figure, promise, what) {
  const [least, most] = ends(promise);
  assert.ok(least <= figure && figure <= most, `${what} is ${figure}, but the page promised ${promise}`);
}

/** By each bucket's heading, its files now and after; and by each file's name, what is to become of it. */
async function bucketsShown(page) {
  while ((await page.getByRole("button", { name: /^Show more/ }).count()) > 0) {
    await page.getByRole("button", { name: /^Show more/ }).click();
  }
  const read = (cards) =>
    cards.map((card) => ({
      name: card.querySelector("h3").textContent,
      files: [...card.querySelectorAll(".side-title")].map((title) => /([\d,–]+) file/.exec(title.textContent)[1]),
      isUnchanged: card.querySelector(".unchanged") !== null,
      labels: [...card.querySelector(".picture").querySelectorAll(".box")].map((box) => box.getAttribute("aria-label")),
    }));
  const buckets = await page.getByRole("article").evaluateAll(read);
  const stays = buckets
    .flatMap(({ labels }) => labels.map((label) => /, (left alone|moved, not rewritten|rewritten), (\S+)$/.exec(label)))
    .flatMap((found) => (found ? [[found[2], found[1] !== "rewritten"]] : []));
  return { buckets, stays };
}

test("each fixture opens, and a compaction gives what the page promised", async (t) => {
  const address = await preview(t);
  const page = await pageAt(t, address);
  for (const name of fixtureNames("basic", "append", "merge", "features", "history", "reports")) {
    await t.test(name, async () => {
      const { table, facts, expectedCompacted } = fixture(name);
      const errors = page.errors.length;
      await page.goto(address);
      await offerFolder(page, filesOf(table), name.replace("/", "-"));
      await button(page, "Choose a folder").click();
      await page.getByText("The metadata is sound.").waitFor();
      await page.locator('.timeline[aria-busy="true"]').waitFor({ state: "detached" });
      const promised = await figures(page);
      assert.equal(await page.getByRole("alert").count(), 0);
      assert.equal(promised["Data files"].split(" → ")[0], String(facts.stored.files.length));
      if (facts.stored.files.length === 0) return assert.ok(await button(page, "Compact…").isDisabled());

      const before = await bucketsShown(page);
      const report = await runJob(page, "Compact…");
      if (name.includes("sum-overflow")) return assert.match(report, /compaction failed.*INT overflow/s);
      assert.match(report, /Committed snapshot/);
      await page.getByText(`Snapshot ${facts.stored.snapshot + 1} (newest)`).waitFor();
      await page.getByText("This strategy finds nothing to do.").waitFor();
      await drawn(page);

      const found = await figures(page);
      for (const tile of TILES.filter((tile) => tile in promised)) {
        assertWithin(ends(found[tile])[0], promised[tile].split(" → ").at(-1), tile);
      }
      const after = (await bucketsShown(page)).buckets;
      for (const { name, files, isUnchanged } of before.buckets.filter(
        ({ files, isUnchanged }) => isUnchanged || files[1],
      )) {
        const now = after.find((bucket) => bucket.name === name)?.files[0] ?? "0";
        assertWithin(ends(now)[0], files[isUnchanged ? 0 : 1], name);
      }
      const stored = await filesIn(page, name.replace("/", "-"));
      const compacted = await openTable(memoryStore(stored));
      const live = (await compacted.files()).buckets.flatMap(({ files }) => files.map((file) => file.name));
      for (const [file, stays] of before.stays) assert.equal(live.includes(file), stays, file);
      const schema = newest(stored, "schema");
      assertSameRows(schema, await collect(compacted.rows()), expectedCompacted, { ignoring: layoutDependent(schema) });
      assert.deepEqual(page.errors.slice(errors), []);
    });
  }
});
