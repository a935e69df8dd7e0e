// A file under a temporary name beside its target. HDFS shows a file while it is written, so only a rename publishes it.

import type { Outcome } from "../shared/conditional.js";
import type { Client, Transfer } from "./client.js";
import { type FileStatus, statusOf } from "./read.js";
import { jsonOf, notWebHdfs, Refusal, saysMissing } from "./refusal.js";
import { remove } from "./remove.js";

export class Draft {
  #bytes = 0;

  private constructor(
    private readonly client: Client,
    private readonly transfer: Transfer,
    private readonly temporary: string,
    private readonly target: string,
  ) {}

  /** Each attempt has a name of its own, so one that arrives late cannot touch the file of the next. */
  static async begin(client: Client, target: string): Promise<Draft> {
    if (client.absolute(target) === client.absolute("")) throw new Error("the path names no file");
    const temporary = target.replace(/[^/]+$/, `.${crypto.randomUUID()}.tmp`);
    // Without the second flag, data nodes acknowledge blocks that are not yet on their disks.
    const query = { op: "CREATE", overwrite: "false", createflag: "create,sync_block" };
    return new Draft(client, await client.beginUpload({ method: "PUT", path: temporary, query }), temporary, target);
  }

  async write(bytes: Uint8Array): Promise<void> {
    await this.transfer.write(bytes);
    this.#bytes += bytes.length;
  }

  async close(): Promise<void> {
    await this.transfer.end();
  }

  /** Publishes the closed file, over any that is there. */
  async replaceTarget(): Promise<void> {
    const written = await this.#ensureWhole();
    await this.client.attempt(async () => {
      if (await this.#rename("OVERWRITE")) return;
      // An attempt whose reply was lost may have moved the file.
      const found = await statusOf(this.client, this.target);
      if (found?.length !== written.length || found.fileId !== written.fileId) throw notRenamed();
    });
  }

  /** Publishes the closed file unless one is there. The name node decides that in one step. */
  async createTarget(): Promise<Outcome> {
    await this.#ensureWhole();
    return this.client.attempt(async (failures) => {
      if (await this.#rename("NONE")) return "created";
      if (failures > 0) return "unsure";
      if ((await statusOf(this.client, this.target)) === undefined) throw notRenamed();
      return "exists";
    });
  }

  /** A temporary file that stays is harmless, and must not hide how the write went. */
  async discard(): Promise<void> {
    this.transfer.cancel();
    await remove(this.client, this.temporary).catch(() => {});
  }

  async #ensureWhole(): Promise<FileStatus> {
    const status = await this.client.attempt(() => statusOf(this.client, this.temporary));
    if (status?.length === this.#bytes) return status;
    throw new Error(`the cluster has ${status?.length ?? "none"} of the ${this.#bytes} bytes that were written`);
  }

  /** False if the target is in the way or the file is gone. Without an option, a folder in the way would take the file in. */
  async #rename(renameoptions: "NONE" | "OVERWRITE"): Promise<boolean> {
    const query = { op: "RENAME", destination: this.client.absolute(this.target), renameoptions };
    try {
      const reply = await this.client.ask({ method: "PUT", path: this.temporary, query });
      // A server that ignores the option answers with a boolean.
      const renamed = reply.body.length === 0 || jsonOf<{ boolean: boolean }>(reply)?.boolean;
      if (typeof renamed !== "boolean") throw notWebHdfs();
      return renamed;
    } catch (error) {
      if (saysMissing(error) || (error instanceof Refusal && error.exception === "FileAlreadyExistsException"))
        return false;
      throw error;
    }
  }
}

function notRenamed(): Error {
  return new Error("the server did not rename the temporary file into place");
}
