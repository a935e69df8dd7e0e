import assert from "node:assert/strict";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { openTable } from "lithify";
import { assertSameRows, parseLines } from "../support/rows.js";
import { collect, filesOf, fixture, lithify, newest, output, scratch } from "../support/tables.js";

const branched = fixture("history/branch");
const schema = newest(filesOf(branched.table), "schema");
const javaRead = (view) => readFileSync(join(branched.table, `../expected-${view}.jsonl`), "utf8");
const mainFiles = (table) => [...filesOf(table)].filter(([path]) => /^(snapshot|schema|tag)\//.test(path));

test("a branch and its tags read as in Java, also through a store with private state", async () => {
  class Private {
    #inner = branched.inMemory();
    get(...call) {
      return this.#inner.get(...call);
    }
    size(path) {
      return this.#inner.size(path);
    }
    list(path) {
      return this.#inner.list(path);
    }
  }
  const [dev, main] = await Promise.all(["dev", "main"].map((branch) => openTable(new Private(), { branch })));
  assertSameRows(schema, await collect(dev.rows()), javaRead("branch-dev"));
  assertSameRows(schema, await collect(dev.rows({ tag: "fork" })), javaRead("tag-fork"));
  assertSameRows(schema, await collect(main.rows()), branched.expected);
  const snapshots = [dev.info(), dev.files({ tag: "fork" }), dev.validate(), main.validate({ tag: "fork" })];
  assert.deepEqual(
    (await Promise.all(snapshots)).map(({ snapshot }) => snapshot),
    [5, 3, 5, 3],
  );
});

test("every command that changes a branch leaves main alone", () => {
  const [table, folder] = [branched.copy(), scratch()];
  const onDev = (command, ...words) => output(command, table, ...words, "--branch", "dev");
  const saved = (name, text) => writeFileSync(join(folder, name), text) ?? join(folder, name);
  const added = '{"id":1000,"name":"new","qty":1,"price":0.5}\n';
  const before = mainFiles(table);
  assert.match(onDev("commit", saved("done", onDev("execute", saved("plan", onDev("plan", "--json"))))), /snapshot 6/);
  assert.match(onDev("write", saved("rows.jsonl", added)), /\(branch dev\): snapshot 7/);
  assert.equal(JSON.parse(onDev("compact", "--json")).snapshot, 8);
  assert.equal(JSON.parse(onDev("expire", "--retain", 1, "--json")).snapshots, 5);
  assert.equal(JSON.parse(onDev("info", "--tag", "fork", "--json")).snapshot, 3);
  assert.match(onDev("validate", "--deep"), /is sound/);
  assertSameRows(schema, onDev("read", "--format", "jsonl"), parseLines(javaRead("branch-dev") + added));
  assertSameRows(schema, output("read", table, "--format", "jsonl"), branched.expected);
  assert.deepEqual(mainFiles(table), before);
});

test("threads compact the branch that was asked for", () => {
  const source = fixture("basic/several-buckets");
  const table = source.copy();
  for (const folder of ["schema", "snapshot"]) {
    cpSync(join(table, folder), join(table, "branch/branch-dev", folder), { recursive: true });
  }
  rmSync(join(table, "snapshot"), { recursive: true });
  assert.equal(JSON.parse(output("compact", table, "--branch", "dev", "--jobs", 2, "--json")).after.maxSortedRuns, 1);
  const rows = output("read", table, "--branch", "dev", "--format", "jsonl");
  assertSameRows(newest(filesOf(table), "schema"), rows, source.expected);
});

test("a wrong branch is named, and so is the place of a branch's damaged file", () => {
  const table = branched.copy();
  const fails = (words, status, message) => {
    const result = lithify(...words);
    assert.equal(result.status, status, result.stderr);
    assert.match(result.stderr, message);
  };
  fails(["info", table, "--branch", "deb"], 2, /no branch "deb"\nThe branches are main, dev/);
  fails(["info", table, "--branch", "dev/../.."], 2, /not a branch's name/);
  fails(["info", table, "--tag", "fork", "--snapshot", 1], 2, /not both/);
  writeFileSync(join(table, "branch/branch-dev/snapshot/snapshot-5"), "{");
  fails(["read", table, "--branch", "dev"], 1, /^lithify: branch\/branch-dev\/snapshot\/snapshot-5: /);
});
