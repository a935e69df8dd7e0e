import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Catalog } from "../../catalog.js";
import { LithifyError, messageOf } from "../../errors.js";
import { confinedStore } from "../../preview/confined.js";
import { placesInCatalog } from "../../preview/relay.js";
import type { Served } from "../../preview/server.js";
import { siteFiles } from "../../preview/site.js";
import type { SiteIndex } from "../../preview/site-index.js";
import { openTable } from "../../table.js";
import { listTables } from "../../warehouse.js";
import { placeOf } from "../catalog.js";
import { type Command, type Invocation, usageError } from "../command.js";
import { folderOf, isLocal, open, shown } from "../location.js";
import { print, warn } from "../output.js";
import { settingIn } from "../versions.js";

export const preview: Command = {
  name: "preview",
  summary: "Serve a page that shows a warehouse or a table, and what maintenance would do",
  operands: ["[WHERE]"],
  flags: {
    port: { value: "N", help: "the port on 127.0.0.1 (default: any free one)" },
    export: { value: "FOLDER", help: "write the page's static files into this new folder instead" },
  },
  async run(invocation) {
    const [folder, port] = [invocation.text("export"), invocation.integer("port")];
    const isGiven = invocation.operands.length > 0 || invocation.has("catalog");
    if (folder === undefined) return servePage(invocation, isGiven, port ?? 0);
    if (isGiven || port !== undefined) throw usageError("--export takes no table and no port");
    await exportSite(folder);
  },
};

async function servePage(invocation: Invocation, hasPlace: boolean, port: number): Promise<void> {
  if (port > 65535) throw usageError(`--port takes a number up to 65535, not ${port}`);
  const [served, index] = hasPlace ? await readable(invocation) : [];
  // Only this command pays for loading HTTP.
  const { serve } = await import("../../preview/server.js");
  const { address } = await serve(await siteFiles(index, settingIn(invocation)), served, port).catch((cause) => {
    throw usageError(`cannot serve on port ${port}: ${messageOf(cause)}`, "Choose another with --port.");
  });
  await print([address]);
  warn([`Open that address to preview ${index?.name ?? "a table"}. The server only reads. Ctrl-C stops it.`]);
}

/** Fails unless the operand leads to a table, or to tables. */
async function readable(invocation: Invocation): Promise<[Served, SiteIndex["served"]]> {
  const [operand, place] = [invocation.table, await placeOf(invocation)];
  if (place instanceof Catalog) {
    const table = operand.includes(".") ? operand : null;
    await (table === null ? listTables(place) : openTable(place));
    const name = operand || shown(invocation.text("catalog") ?? "");
    return [placesInCatalog(place, operand), { name, table }];
  }
  await openTable(place).catch(async (error: LithifyError) => {
    // The page shows damage, and a warehouse. For anything else, `open` fails with an error that says what is there.
    if (error.code !== "corrupt" && error.tables.length === 0) await open(operand);
  });
  const index = { name: shown(operand), canList: place.capabilities?.list !== false };
  return [isLocal(operand) ? await confinedStore(folderOf(operand)) : place, index];
}

async function exportSite(folder: string): Promise<void> {
  if (existsSync(folder)) throw usageError(`${folder} exists already`, "Name a new folder.");
  const files = await siteFiles();
  try {
    for (const [path, bytes] of files) {
      await mkdir(dirname(join(folder, path)), { recursive: true });
      await writeFile(join(folder, path), bytes);
    }
  } catch (cause) {
    throw new LithifyError("storage", `cannot write the page: ${messageOf(cause)}`, { cause });
  }
  await print([`Wrote the page to ${folder}. Any static web server can serve it.`]);
}
