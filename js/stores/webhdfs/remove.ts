// One attempt to delete a file.

import type { Client } from "./client.js";
import { jsonOf, notWebHdfs } from "./refusal.js";

export async function remove(client: Client, path: string): Promise<void> {
  if (path === "") throw new Error("the path names no file");
  const reply = await client.ask({ method: "DELETE", path, query: { op: "DELETE", recursive: "false" } });
  // False means that there was no such file.
  if (typeof jsonOf<{ boolean: boolean }>(reply)?.boolean !== "boolean") throw notWebHdfs();
}
