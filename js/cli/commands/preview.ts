import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { LithifyError, messageOf } from "../../errors.js";
import { confinedStore } from "../../preview/confined.js";
import { siteFiles } from "../../preview/site.js";
import { type Command, usageError } from "../command.js";
import { folderOf, isLocal, open, shown } from "../location.js";
import { print, warn } from "../output.js";

export const preview: Command = {
  name: "preview",
  summary: "Serve a page that draws the table and what a compaction would do",
  operands: ["[TABLE]"],
  flags: {
    port: { value: "N", help: "the port on 127.0.0.1 (default: any free one)" },
    export: { value: "FOLDER", help: "write the page's static files into this new folder instead" },
  },
  async run(invocation) {
    const [folder, port] = [invocation.text("export"), invocation.integer("port")];
    if (invocation.has("catalog")) {
      const hint = "Give the table's path instead. The page only reads.";
      throw new LithifyError("unsupported", "preview does not take --catalog", { hint });
    }
    if (folder === undefined) return serveTable(invocation.operands[0], port ?? 0);
    if (invocation.table || port !== undefined) throw usageError("--export takes no table and no port");
    await exportSite(folder);
  },
};

async function serveTable(operand: string | undefined, port: number): Promise<void> {
  if (port > 65535) throw usageError(`--port takes a number up to 65535, not ${port}`);
  const table = operand === undefined ? undefined : await readable(operand);
  // Only this command pays for loading HTTP.
  const { serve } = await import("../../preview/server.js");
  const { address } = await serve(await siteFiles(table?.served), table?.store, port).catch((cause) => {
    throw usageError(`cannot serve on port ${port}: ${messageOf(cause)}`, "Choose another with --port.");
  });
  await print([address]);
  warn([`Open that address to preview ${table?.served.name ?? "a table"}. The server only reads. Ctrl-C stops it.`]);
}

async function readable(operand: string) {
  const { store } = await open(operand);
  const served = { name: shown(operand), canList: store.capabilities?.list !== false };
  return { served, store: isLocal(operand) ? await confinedStore(folderOf(operand)) : store };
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
