// Operations share an instance of the core: side by side, after a trap, and when it is idle.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { collect, filesOf, ROOT } from "../support/tables.js";

const demo = () => memoryStore(filesOf(`${ROOT}/demo/orders`));

/** Each new instance is noted, and can be made to trap inside a step, by a call that the core makes to JavaScript. */
const instances = [];
let isArmed = false;
WebAssembly.Instance = class extends WebAssembly.Instance {
  constructor(module, imports) {
    const glue = Object.values(imports)[0];
    const name = Object.keys(glue).find((key) => key.startsWith("__wbg_new_from_slice_"));
    const copyOut = glue[name];
    glue[name] = (...args) => {
      if (!isArmed) return copyOut(...args);
      isArmed = false;
      throw new WebAssembly.RuntimeError("unreachable");
    };
    super(module, imports);
    instances.push(this);
  }
};

test("hundreds of operations run side by side", async () => {
  const expected = await collect((await openTable(demo())).rows());
  const tables = await Promise.all(Array.from({ length: 8 }, () => openTable(demo())));
  const infos = Array.from({ length: 200 }, (_, index) => tables[index % 8].info());
  const results = await Promise.all(tables.map((table) => table.compact({ verify: true })));
  for (const info of await Promise.all(infos)) assert.ok([24, 2].includes(info.files));
  for (const result of results) assert.equal(result.after.files, 2);
  for (const table of tables) assert.deepEqual(await collect(table.rows()), expected);
});

test("a trap fails the operations under way, leaves the table whole, and the next call works", async () => {
  const table = await openTable(demo());
  const expected = await collect(table.rows());
  const bystander = table.batches();
  await bystander.next();

  isArmed = true;
  await assert.rejects(table.compact(), { code: "internal", message: "lithify failed: unreachable" });
  await assert.rejects(bystander.next(), { code: "internal", message: /another operation: unreachable/ });

  const before = instances.length;
  assert.equal((await table.info()).snapshot, 12);
  assert.equal(instances.length, before + 1);
  assert.equal((await table.compact({ verify: true })).snapshot, 13);
  assert.deepEqual(await collect(table.rows()), expected);
});

test("operations that end, fail, are aborted or are left give their memory back to the instance", async () => {
  const holder = (await openTable(demo())).batches();
  await holder.next();
  const round = async () => {
    await (await openTable(demo())).compact();
    const stop = new AbortController();
    const aborted = (await openTable(demo())).compact({ signal: stop.signal, onProgress: () => stop.abort() });
    await assert.rejects(aborted, { code: "aborted" });
    const failing = { ...demo(), put: () => Promise.reject(new Error("full")) };
    await assert.rejects((await openTable(failing)).compact(), { code: "storage" });
    for await (const _ of (await openTable(demo())).rows()) break;
  };
  const bytes = () => instances.at(-1).exports.memory.buffer.byteLength;
  for (let count = 0; count < 5; count++) await round();
  const warm = bytes();
  for (let count = 0; count < 40; count++) await round();
  assert.ok(bytes() <= warm + (1 << 20), `grew from ${warm} to ${bytes()}`);
  await holder.return();
});

test("an idle instance is collected with its memory", () => {
  const program = `
    import { openTable } from "lithify";
    import { fsStore } from "lithify/stores/fs";
    const memories = [];
    WebAssembly.Instance = class extends WebAssembly.Instance {
      constructor(...args) { super(...args); memories.push(new WeakRef(this.exports.memory)); }
    };
    const table = await openTable(fsStore("demo/orders"));
    for await (const row of table.rows());
    for (let turn = 0; turn < 5; turn++) await new Promise((resolve) => setTimeout(() => resolve(gc())));
    console.log(memories.length > 0, memories.every((memory) => !memory.deref()), (await table.info()).files);`;
  const flags = ["--expose-gc", "--input-type=module", "--eval", program];
  assert.equal(execFileSync(process.execPath, flags, { cwd: ROOT, encoding: "utf8" }), "true true 24\n");
});

test("a compaction in a store that never waits still lets the event loop turn", async () => {
  const table = await openTable(demo());
  let [turns, isDone] = [0, false];
  const turn = () => isDone || setImmediate(() => turn(turns++));
  turn();
  await table.compact({ verify: true });
  isDone = true;
  assert.ok(turns >= 2, `${turns} turns`);
});

test("a store is prepared before a write only, and a read-only one is refused untouched", async () => {
  const store = demo();
  let prepared = 0;
  const table = await openTable({ ...store, capabilities: { write: false }, prepare: async () => void prepared++ });
  await table.plan();
  assert.equal(prepared, 0);
  const files = store.files.size;
  for (const call of [() => table.compact(), () => table.execute(), () => table.write([]), () => table.commit([])]) {
    await assert.rejects(call, { code: "unsupported", message: /read-only/ });
  }
  assert.deepEqual([prepared, store.files.size], [4, files]);

  const unready = await openTable({ ...store, prepare: () => Promise.reject(new Error("no route")) });
  await assert.rejects(unready.compact(), { code: "storage", message: "no route" });
});
