// What lithify expects of a store, as checks that run wherever the store does.

import { LithifyError, messageOf } from "../errors.js";
import { atLeast, checkOptions, OBJECT } from "../rules.js";
import type { Store } from "../store.js";
import { sameBytes } from "./shared/conditional.js";

export interface ContractOptions {
  /** For a store that cannot write: another over the same files, through which the checks put theirs. */
  writer?: Store | undefined;
  /** How many files one listing must return. The default, 1,100, is more than a page of S3 or R2. */
  listedFiles?: number | undefined;
}

interface Trial {
  store: Store;
  listedFiles: number;
  /** A path in the check's own folder, to be deleted afterwards. */
  path(name: string): string;
  /** Writes a file there, and gives its path. */
  given(name: string, bytes: Uint8Array): Promise<string>;
  folder: string;
}

type Check = [name: string, applies: (store: Store) => boolean, run: (trial: Trial) => Promise<void>];

const PART_BYTES = 5 << 20;
const AT_ONCE = 16;
const DAY_MILLIS = 86_400_000;
const ODD_NAMES = ["k=a b", "k=a+b", "k=a%20b", "k=100%", "k=é日本🦀", "k=a&b;c#d'(e)!", "k=a%2Fb"];

/**
 * Checks that a store does what it declares, and gives the names of the checks. Rejects with every one that failed.
 * It works in a new folder, `.lithify-contract-…`, and deletes its files afterwards.
 */
export async function checkStore(store: Store, options: ContractOptions = {}): Promise<string[]> {
  const { writer = store, listedFiles = 1100 } = checkOptions(options, { writer: OBJECT, listedFiles: atLeast(1) });
  if (!writes(writer)) throw new LithifyError("invalid-input", "to check a store that cannot write, pass a writer");
  await writer.prepare?.();
  const root = `.lithify-contract-${crypto.randomUUID()}`;
  const checks = CHECKS.filter(([, applies]) => applies(store));
  const failures: string[] = [];
  for (const [index, [name, , run]] of checks.entries()) {
    const folder = `${root}/${index}`;
    const used = new Set<string>();
    const path = (name: string): string => {
      used.add(`${folder}/${name}`);
      return `${folder}/${name}`;
    };
    const given = (name: string, bytes: Uint8Array) => writer.put(path(name), bytes).then(() => path(name));
    await run({ store, listedFiles, path, given, folder }).catch((error) =>
      failures.push(`${name}: ${messageOf(error)}`),
    );
    await inBatches([...used], (path) => writer.delete(path).catch(() => {}));
  }
  if (failures.length > 0) throw new LithifyError("storage", `the store breaks its contract\n${failures.join("\n")}`);
  return checks.map(([name]) => name);
}

const always = (): boolean => true;
const lists = (store: Store): boolean => store.capabilities?.list !== false;
const writes = (store: Store): boolean => store.capabilities?.write !== false;
const uploads = (store: Store): boolean => writes(store) && store.upload !== undefined;

const CHECKS: Check[] = [
  ["a missing file is undefined", always, missingFile],
  ["get and size give a whole file", always, wholeFiles],
  ["get gives the part of a range that exists", always, ranges],
  ["names are taken literally", always, oddNames],
  ["list gives what is directly inside", lists, listing],
  ["list gives sizes and ages", lists, sizesAndAges],
  ["list gives every page", lists, longListing],
  ["put replaces and delete removes", writes, replacing],
  [
    "deleteFolder removes an empty folder",
    (store) => writes(store) && store.deleteFolder !== undefined,
    deletingFolders,
  ],
  ["createIfAbsent never replaces", writes, creating],
  ["one of many racing creates wins", writes, racing],
  ["an upload appears when complete", uploads, uploading],
  ["an aborted upload leaves nothing", uploads, aborting],
  ["list rejects, as declared", (store) => !lists(store), refusingToList],
  ["writes reject, as declared", (store) => !writes(store), refusingToWrite],
];

async function missingFile({ store, path, given }: Trial): Promise<void> {
  await given("file", sample(3));
  for (const missing of [path("fil"), path("no/such/file")]) {
    expect((await store.get(missing)) === undefined, "get gave something");
    expect((await store.get(missing, { offset: 0, length: 1 })) === undefined, "get of a range gave something");
    expect((await store.size(missing)) === undefined, "size gave something");
  }
}

async function wholeFiles({ store, given }: Trial): Promise<void> {
  for (const length of [0, 1, 300_000]) {
    // A view into a larger buffer, as lithify may pass.
    const bytes = sample(length + 9).subarray(4, length + 4);
    await expectFile(store, await given(`file-${length}`, bytes), bytes);
  }
}

async function ranges({ store, given }: Trial): Promise<void> {
  const bytes = sample(200_000);
  const path = await given("file", bytes);
  for (const offset of [0, 1, 70_000, 199_999, 200_000, 300_000]) {
    for (const length of [0, 1, 100_000]) {
      const part = await store.get(path, { offset, length });
      expect(sameBytes(part, bytes.subarray(offset, offset + length)), `${length} bytes at ${offset} are wrong`);
    }
  }
}

async function oddNames({ store, given, folder }: Trial): Promise<void> {
  for (const [index, name] of ODD_NAMES.entries()) await given(`${name}/${name}`, sample(index + 1));
  for (const [index, name] of ODD_NAMES.entries()) {
    await expectFile(store, `${folder}/${name}/${name}`, sample(index + 1));
    if (lists(store)) await expectNames(store, `${folder}/${name}`, [name]);
  }
  const folders = ODD_NAMES.map((name) => `${name}/`);
  if (lists(store)) await expectNames(store, folder, folders);
}

async function listing({ store, given, folder }: Trial): Promise<void> {
  for (const name of ["a/one", "a/b/two", "a/b/c/three", "ab/four"]) await given(name, sample(1));
  await expectNames(store, `${folder}/a`, ["one", "b/"]);
  await expectNames(store, `${folder}/none`, []);
  const isOurs = (await store.list("")).some(({ name, isDirectory }) => isDirectory && folder.startsWith(`${name}/`));
  expect(isOurs, 'the listing of "" lacks a folder');
}

async function sizesAndAges({ store, given, folder }: Trial): Promise<void> {
  await given("file", sample(123));
  const [{ bytes = 123, modifiedMillis = Date.now() } = { bytes: Number.NaN }] = await store.list(folder);
  expect(bytes === 123, `a file of 123 bytes is listed with ${bytes}`);
  expect(Math.abs(modifiedMillis - Date.now()) < DAY_MILLIS, `a new file has modifiedMillis ${modifiedMillis}`);
}

async function deletingFolders({ store, given, folder }: Trial): Promise<void> {
  await given("file", sample(1));
  await store.delete(await given("inner/file", sample(1)));
  for (const name of ["inner", "none"]) await store.deleteFolder?.(`${folder}/${name}`);
  if (lists(store)) await expectNames(store, folder, ["file"]);
}

async function longListing({ store, given, folder, listedFiles }: Trial): Promise<void> {
  const names = Array.from({ length: listedFiles }, (_, index) => `file-${index}`);
  await inBatches(names, (name) => given(name, new Uint8Array()));
  await expectNames(store, folder, names);
}

async function replacing({ store, given }: Trial): Promise<void> {
  const path = await given("file", sample(100));
  await store.put(path, sample(7));
  await expectFile(store, path, sample(7));
  await store.delete(path);
  expect((await store.get(path)) === undefined, "a deleted file is still there");
  await store.delete(path);
}

async function creating({ store, path }: Trial): Promise<void> {
  const file = path("new/file");
  expect((await store.createIfAbsent(file, sample(10))) === true, "creating a new file did not give true");
  expect((await store.createIfAbsent(file, sample(20))) === false, "creating it again did not give false");
  await expectFile(store, file, sample(10));
}

async function racing({ store, path }: Trial): Promise<void> {
  for (const file of ["a", "b", "c"].map(path)) {
    const entries = Array.from({ length: 8 }, (_, index) => sample(1000 + index));
    const outcomes = await settled(entries.map((bytes) => store.createIfAbsent(file, bytes)));
    const [winner, ...others] = entries.filter((_, index) => outcomes[index]);
    if (!winner || others.length > 0) throw new Error(`${outcomes.filter(Boolean).length} of ${entries.length} won`);
    await expectFile(store, file, winner);
  }
}

async function uploading({ store, path }: Trial): Promise<void> {
  const [file, bytes] = [path("file"), sample(2 * PART_BYTES + 1000)];
  const upload = await store.upload?.(file);
  try {
    for (let at = 0; at < bytes.length; at += PART_BYTES) await upload?.write(bytes.subarray(at, at + PART_BYTES));
    expect(!(await store.size(file)), "part of the file can be seen");
    await upload?.complete();
  } catch (error) {
    await upload?.abort().catch(() => {});
    throw error;
  }
  await expectFile(store, file, bytes);
}

async function aborting({ store, path }: Trial): Promise<void> {
  const upload = await store.upload?.(path("file"));
  await upload?.write(sample(PART_BYTES));
  await upload?.abort();
  expect((await store.size(path("file"))) === undefined, "the file is there");
}

async function refusingToList({ store, folder }: Trial): Promise<void> {
  await expectRejection("list", () => store.list(folder));
}

async function refusingToWrite({ store, path, given }: Trial): Promise<void> {
  const file = await given("file", sample(5));
  await expectRejection("put", () => store.put(file, sample(6)));
  await expectRejection("createIfAbsent", () => store.createIfAbsent(path("other"), sample(6)));
  await expectRejection("delete", () => store.delete(file));
  await expectFile(store, file, sample(5));
}

function expect(holds: boolean, otherwise: string): void {
  if (!holds) throw new Error(otherwise);
}

async function expectFile(store: Store, path: string, bytes: Uint8Array): Promise<void> {
  const name = JSON.stringify(path.split("/").at(-1));
  expect(sameBytes(await store.get(path), bytes), `${name} reads back wrong`);
  expect((await store.size(path)) === bytes.length, `${name} has the wrong size`);
}

/** A folder's name ends in a slash. */
async function expectNames(store: Store, folder: string, names: string[]): Promise<void> {
  const listed = (await store.list(folder)).map(({ name, isDirectory }) => (isDirectory ? `${name}/` : name));
  const [found, wanted] = [new Set(listed), new Set(names)];
  const [lacking, extra] = [names.find((name) => !found.has(name)), listed.find((name) => !wanted.has(name))];
  expect(lacking === undefined, `${JSON.stringify(lacking)} is not listed`);
  expect(extra === undefined, `${JSON.stringify(extra)} is listed`);
  expect(listed.length === names.length, "a name is listed twice");
}

async function expectRejection(method: string, call: () => Promise<unknown>): Promise<void> {
  const [outcome] = await Promise.allSettled([Promise.resolve().then(call)]);
  expect(outcome?.status === "rejected", `${method} did not reject`);
}

/** Bytes that differ with the length and repeat at no round distance. */
function sample(length: number): Uint8Array {
  return new Uint8Array(length).map((_, index) => Math.imul(index + length, 0x9e3779b1) >>> 24);
}

async function inBatches<T>(items: T[], work: (item: T) => Promise<unknown>): Promise<void> {
  for (let at = 0; at < items.length; at += AT_ONCE) await settled(items.slice(at, at + AT_ONCE).map(work));
}

/** As `Promise.all`, but nothing is still writing when it rejects. */
async function settled<T>(work: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
