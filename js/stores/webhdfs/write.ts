// Whole files and streamed ones, each through a draft that is removed unless it is published.

import type { StoreUpload } from "../../store.js";
import type { Outcome } from "../shared/conditional.js";
import type { Client } from "./client.js";
import { Draft } from "./draft.js";

export async function put(client: Client, path: string, bytes: Uint8Array): Promise<void> {
  const draft = await closedDraft(client, path, bytes);
  await orDiscard(draft, draft.replaceTarget());
}

export async function putIfAbsent(client: Client, path: string, bytes: Uint8Array): Promise<Outcome> {
  const draft = await closedDraft(client, path, bytes);
  const outcome = await orDiscard(draft, draft.createTarget());
  if (outcome !== "created") await draft.discard();
  return outcome;
}

/**
 * All parts share one request. Appending them would not be safe to repeat, and folders with erasure coding may refuse it.
 * Only the first part can be tried again, since the earlier ones are not kept.
 */
export function upload(client: Client, path: string): StoreUpload {
  let draft: Draft | undefined;
  return {
    async write(part) {
      if (draft) await orDiscard(draft, draft.write(part));
      else draft = await client.attempt(() => draftWith(client, path, part));
    },
    async complete() {
      if (!draft) return put(client, path, new Uint8Array());
      await orDiscard(draft, draft.close());
      await orDiscard(draft, draft.replaceTarget());
    },
    async abort() {
      // The data node could otherwise make the file after it had been deleted.
      await draft?.close().catch(() => {});
      await draft?.discard();
    },
  };
}

function closedDraft(client: Client, path: string, bytes: Uint8Array): Promise<Draft> {
  return client.attempt(async () => {
    const draft = await draftWith(client, path, bytes);
    await orDiscard(draft, draft.close());
    return draft;
  });
}

async function draftWith(client: Client, path: string, bytes: Uint8Array): Promise<Draft> {
  const draft = await Draft.begin(client, path);
  await orDiscard(draft, draft.write(bytes));
  return draft;
}

async function orDiscard<T>(draft: Draft, step: Promise<T>): Promise<T> {
  try {
    return await step;
  } catch (error) {
    await draft.discard();
    throw error;
  }
}
