// Reads the files that one command prints and another takes. The core checks what is in them.

import { readFile } from "node:fs/promises";
import { LithifyError, messageOf } from "../errors.js";
import { messagesFromJava } from "../java-messages.js";
import type { CompactionPlan } from "../plan-types.js";
import type { CommitMessage } from "../types.js";
import { usageError } from "./command.js";

export async function readPlan(path: string): Promise<CompactionPlan> {
  const hint = "Make one with lithify plan TABLE --json.";
  return parse(path, await read(path, "plan", hint), "plan", hint);
}

/** A file holds an array of messages, or one, or Java's binary form. */
export async function readMessages(path: string): Promise<CommitMessage[]> {
  const hint = "Make them with lithify execute TABLE PLAN --json.";
  const bytes = await read(path, "messages", hint);
  // It begins with its version, as four bytes.
  if (bytes[0] === 0) {
    return messagesFromJava(bytes).catch(({ code, message }: LithifyError) => {
      throw new LithifyError(code, `${path}: ${message}`);
    });
  }
  return [parse<CommitMessage | CommitMessage[]>(path, bytes, "messages", hint)].flat();
}

async function read(path: string, what: string, hint: string): Promise<Uint8Array> {
  try {
    return await readFile(path);
  } catch (error) {
    throw usageError(`${path}: cannot read the ${what}: ${messageOf(error)}`, hint);
  }
}

function parse<T>(path: string, bytes: Uint8Array, what: string, hint: string): T {
  try {
    // Windows PowerShell redirects output as UTF-16.
    const parsed = JSON.parse(new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes));
    if (typeof parsed === "object" && parsed !== null) return parsed;
  } catch {
    // The parser's message quotes the file, which may be anything.
  }
  throw usageError(`${path}: cannot read the ${what}: it is not JSON`, hint);
}
