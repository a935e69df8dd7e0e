// Shares a plan out over a queue. A task may outgrow a message, so it waits in the bucket and the message names it.

import { compact, describe } from "./tables.js";

const FOLDER = ".lithify-tasks";
const MESSAGES_PER_BATCH = 100;
const RETRY_SECONDS = 30;
/** Another delivery would end the same way. */
const LASTING = ["corrupt", "invalid-input", "not-a-table", "memory-limit", "unsupported"];

export async function enqueue(env, table, plan) {
  const messages = [];
  for (const task of plan.tasks) {
    // A task that is planned again while it waits takes its own place.
    const id = await sha256(JSON.stringify([table, task]));
    await env.BUCKET.put(`${FOLDER}/${id}`, JSON.stringify({ table, plan: { ...plan, tasks: [task] } }));
    messages.push({ body: { id } });
  }
  for (let at = 0; at < messages.length; at += MESSAGES_PER_BATCH) {
    await env.TASKS.sendBatch(messages.slice(at, at + MESSAGES_PER_BATCH));
  }
  return { queued: messages.length, notes: plan.notes };
}

/**
 * Safe to repeat, also side by side: a task commits only while its input files are in the table, and its commit
 * removes them. Any other delivery of it ends in a conflict.
 */
export async function consume(env, message) {
  const key = `${FOLDER}/${message.body?.id}`;
  const stored = await env.BUCKET.get(key);
  if (!stored) return message.ack();
  const { table, plan } = await stored.json();
  try {
    console.log({ table, ...(await compact(env, table, { plan })) });
  } catch (error) {
    if (error.code === "conflict") {
      console.log({ table, overtaken: error.message });
    } else {
      console.error({ table, error: describe(error) });
      if (!LASTING.includes(error.code)) return message.retry({ delaySeconds: RETRY_SECONDS });
    }
  }
  await env.BUCKET.delete(key);
  message.ack();
}

async function sha256(text) {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text)));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
