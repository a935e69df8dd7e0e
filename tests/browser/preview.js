// `lithify preview` in a process of its own, and pages on it in Chromium.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { after } from "node:test";
import { chromium } from "playwright-core";
import { CLI } from "../support/tables.js";
import { launch } from "./chromium.js";

let browser;
after(async () => (await browser)?.close());

/** Serves until the test ends, and gives the address. */
export async function preview(t, ...words) {
  const child = spawn(process.execPath, [CLI, "preview", ...words]);
  t.after(() => child.kill());
  const failed = once(child, "close").then(() => [`exited: ${child.stderr.read()}`]);
  const printed = String((await Promise.race([once(child.stdout, "data"), failed]))[0]).trim();
  assert.match(printed, /^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/$/);
  return printed;
}

/** A page in a fresh profile. An uncaught error or a breach of its content policy fails the test. */
export async function newPage(t, options = {}) {
  browser ??= launch(chromium);
  const context = await (await browser).newContext({ viewport: { width: 1280, height: 900 }, ...options });
  const page = await context.newPage();
  const errors = [];
  page.errors = errors;
  page.on("pageerror", (error) => errors.push(error.stack));
  page.on("console", (line) => /Content Security Policy/.test(line.text()) && errors.push(line.text()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(errors, []);
  });
  return page;
}

export async function pageAt(t, address, options) {
  const page = await newPage(t, options);
  await page.goto(address);
  return page;
}

/** Waits until what is drawn answers the last choice. */
export async function drawn(page) {
  await page.locator('main[aria-busy="false"]').waitFor();
}

/** The figures of the tiles, the cost and the dialog, by name. */
export async function figures(page) {
  await drawn(page);
  const read = (terms) => terms.map((term) => [term.textContent, term.nextElementSibling.textContent]);
  return Object.fromEntries(await page.locator("dt:visible").evaluateAll(read));
}

export function button(page, name) {
  return page.getByRole("button", { name, exact: true });
}

/** Starts a job on the open folder, closes its dialog when it has ended, and gives what that said. */
export async function runJob(page, label) {
  await button(page, label).click();
  await page.getByLabel("Nothing else writes").check();
  await button(page, "Start").click();
  await button(page, "Close").waitFor();
  const report = await page.getByRole("dialog").innerText();
  await button(page, "Close").click();
  return report;
}

/** Makes the folder picker give a folder with these files. A real picker cannot be driven. */
export async function offerFolder(page, files, name = "picked") {
  const encoded = [...files].map(([path, bytes]) => [path, Buffer.from(bytes).toString("base64")]);
  await page.evaluate(
    async ([entries, topName]) => {
      const top = await (await navigator.storage.getDirectory()).getDirectoryHandle(topName, { create: true });
      for (const [path, base64] of entries) {
        const names = path.split("/");
        let folder = top;
        for (const name of names.slice(0, -1)) folder = await folder.getDirectoryHandle(name, { create: true });
        const stream = await (await folder.getFileHandle(names.at(-1), { create: true })).createWritable();
        await stream.write(Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)));
        await stream.close();
      }
      globalThis.showDirectoryPicker = async () => top;
    },
    [encoded, name],
  );
}

/** What a folder of the origin private file system holds now. */
export async function filesIn(page, name = "picked") {
  const encoded = await page.evaluate(async (top) => {
    const found = [];
    const visit = async (folder, prefix) => {
      for await (const entry of folder.values()) {
        if (entry.kind === "directory") await visit(entry, `${prefix}${entry.name}/`);
        else {
          const bytes = new Uint8Array(await (await entry.getFile()).arrayBuffer());
          found.push([prefix + entry.name, btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""))]);
        }
      }
    };
    await visit(await (await navigator.storage.getDirectory()).getDirectoryHandle(top), "");
    return found;
  }, name);
  return new Map(encoded.map(([path, base64]) => [path, Buffer.from(base64, "base64")]));
}

/** Drops a file or folder from the disk, as the desktop would. */
export async function drop(page, path) {
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files: [path], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await session.send("Input.dispatchDragEvent", { type, x: 300, y: 300, data });
  }
}
