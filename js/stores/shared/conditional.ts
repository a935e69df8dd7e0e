// Create-if-absent on an object store, which may lose a reply or ignore the condition.

import { LithifyError, messageOf } from "../../errors.js";
import type { Store } from "../../store.js";

/** `"unsure"`: the file exists, and an earlier attempt of the same put may be what made it. */
export type Outcome = "created" | "exists" | "unsure";

export interface ConditionalObjects extends Pick<Store, "get" | "delete"> {
  /** What forbids a put to replace, such as a header. */
  condition: string;
  putIfAbsent(path: string, bytes: Uint8Array): Promise<Outcome>;
}

export function conditionalCreate(objects: ConditionalObjects): Required<Pick<Store, "prepare" | "createIfAbsent">> {
  const create = async (path: string, bytes: Uint8Array): Promise<boolean> => {
    const outcome = await objects.putIfAbsent(path, bytes);
    return outcome === "unsure" ? sameBytes(await objects.get(path), bytes) : outcome === "created";
  };

  const probe = async (): Promise<void> => {
    const path = `.lithify-probe-${crypto.randomUUID()}`;
    try {
      if (!(await create(path, Uint8Array.of(1)))) throw unsafeStore("refuses a conditional put of a new file");
      if (await create(path, Uint8Array.of(2))) throw unsafeStore(`ignores ${objects.condition}`);
    } catch (error) {
      if (error instanceof LithifyError) throw error;
      throw new LithifyError("storage", `cannot write to the table: ${messageOf(error)}`, { cause: error });
    } finally {
      await objects.delete(path).catch(() => {});
    }
  };

  let probed: Promise<void> | undefined;
  const probeOnce = (): Promise<void> => {
    probed ??= probe().catch((error: unknown) => {
      probed = undefined;
      throw error;
    });
    return probed;
  };
  return {
    prepare: async ({ commits } = { commits: true }) => (commits ? probeOnce() : undefined),
    createIfAbsent: (path, bytes) => probeOnce().then(() => create(path, bytes)),
  };
}

export function unsafeStore(fault: string): LithifyError {
  const hint = "The table can be read and planned here. To commit, use a server that has conditional puts.";
  return new LithifyError("unsupported", `the store ${fault}, so a commit could replace another's`, { hint });
}

export function sameBytes(found: Uint8Array | undefined, expected: Uint8Array): boolean {
  return found?.length === expected.length && found.every((byte, index) => byte === expected[index]);
}
