// The contract passes sound stores, and names what is wrong with others.

import assert from "node:assert/strict";
import { symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { checkStore } from "lithify/stores/contract";
import { fsStore } from "lithify/stores/fs";
import { memoryStore } from "lithify/stores/memory";
import { filesOf, scratch } from "../support/tables.js";

test("a folder and memory keep the contract, and no file is left", async () => {
  const [folder, memory] = [scratch(), memoryStore()];
  assert.ok((await checkStore(fsStore(folder), { listedFiles: 20 })).includes("an upload appears when complete"));
  assert.ok((await checkStore(memory)).includes("one of many racing creates wins"));
  assert.deepEqual([filesOf(folder).size, memory.files.size], [0, 0]);
});

test("listings tell sizes and ages", async () => {
  const folder = scratch();
  await fsStore(folder).put("a", new Uint8Array(3));
  utimesSync(join(folder, "a"), 1000, 2000);
  symlinkSync("nowhere", join(folder, "b"));
  assert.deepEqual(await fsStore(folder).list(""), [
    { name: "a", isDirectory: false, bytes: 3, modifiedMillis: 2_000_000 },
    { name: "b", isDirectory: false },
  ]);
  const start = Date.now();
  const memory = memoryStore([["given", new Uint8Array(1)]]);
  await memory.put("put", new Uint8Array(2));
  memory.files.set("set", new Uint8Array(3));
  const facts = (await memory.list("")).map(({ bytes, modifiedMillis }) => `${bytes} ${modifiedMillis >= start}`);
  assert.deepEqual(facts, ["1 true", "2 true", "3 true"]);
});

const appending = (sound, path) => async (part) =>
  sound.put(path, Buffer.concat([(await sound.get(path)) ?? Buffer.alloc(0), part]));

/** For each check, a fault that it must catch. */
const FAULTS = {
  "a missing file is undefined": (sound) => ({ size: async (path) => (await sound.size(path)) ?? 0 }),
  "get and size give a whole file": (sound) => ({ put: (path, bytes) => sound.put(path, Buffer.from(bytes.buffer)) }),
  "get gives the part of a range that exists": (sound) => ({ get: (path) => sound.get(path) }),
  "names are taken literally": (sound) => ({ get: (path, range) => sound.get(path.replaceAll("+", " "), range) }),
  "list gives what is directly inside": (sound) => ({
    list: async (path) => (await sound.list(path)).filter(({ isDirectory }) => !isDirectory),
  }),
  "list gives sizes and ages": (sound) => ({
    list: async (path) => (await sound.list(path)).map((entry) => ({ ...entry, modifiedMillis: Date.now() / 1000 })),
  }),
  "list gives every page": (sound) => ({ list: async (path) => (await sound.list(path)).slice(0, 1000) }),
  "put replaces and delete removes": () => ({ delete: async () => {} }),
  "createIfAbsent never replaces": (sound) => ({
    createIfAbsent: (path, bytes) => sound.put(path, bytes).then(() => true),
  }),
  "one of many racing creates wins": (sound) => ({
    createIfAbsent: async (path, bytes) => !(await sound.get(path)) && sound.put(path, bytes).then(() => true),
  }),
  "an upload appears when complete": (sound) => ({
    upload: async (path) => ({ write: appending(sound, path), complete() {}, abort: () => sound.delete(path) }),
  }),
  "an aborted upload leaves nothing": (sound) => ({
    upload: async (path) => ({ write: appending(sound, path), complete() {}, async abort() {} }),
  }),
  "list rejects, as declared": () => ({ capabilities: { list: false }, list: async () => [] }),
  "writes reject, as declared": () => ({ capabilities: { write: false } }),
};

for (const [check, fault] of Object.entries(FAULTS)) {
  test(`the contract notices unless ${check}`, async () => {
    const sound = memoryStore();
    const store = { ...sound, ...fault(sound) };
    const options = store.capabilities?.write === false ? { writer: sound } : {};
    await assert.rejects(checkStore(store, options), { code: "storage", message: new RegExp(`^${check}: `, "m") });
  });
}
