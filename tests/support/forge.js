// A small table whose files can be changed in one respect while all else stays consistent.

import { createTable, openTable } from "lithify";
import { memoryStore } from "lithify/stores/memory";
import { editAvro, readAvro } from "./avro.js";
import { alter } from "./tables.js";

export const row = (id, changes) => ({ p: "a", id, n: id * 10, ...changes });

export class Forge {
  /** Commits each array of rows, and compacts for each "compact". */
  static async of(steps, { options, ...definition } = {}) {
    const store = memoryStore();
    const table = await createTable(store, {
      schema: "p STRING NOT NULL, id INT NOT NULL, n INT NOT NULL",
      primaryKeys: ["p", "id"],
      partitionKeys: ["p"],
      options: { "manifest.compression": "null", ...options },
      ...definition,
    });
    for (const step of steps) await (step === "compact" ? table.compact() : table.commit(await table.write(step)));
    return new Forge(store, table);
  }

  static async from(fixture) {
    const store = fixture.inMemory();
    return new Forge(store, await openTable(store));
  }

  constructor(store, table) {
    Object.assign(this, { store, table, files: store.files });
  }

  put(path, content) {
    this.files.set(path, Buffer.from(content));
    return path;
  }

  remove(path) {
    if (!this.files.delete(path)) throw new Error(`there is no ${path}`);
    return path;
  }

  snapshot(id) {
    return JSON.parse(Buffer.from(this.files.get(`snapshot/snapshot-${id}`)));
  }

  editSnapshot(id, changes) {
    // The identifier of a batch commit does not survive a JavaScript number.
    return this.put(
      `snapshot/snapshot-${id}`,
      JSON.stringify({ ...this.snapshot(id), commitIdentifier: 1, ...changes }),
    );
  }

  list(id) {
    return `manifest/${this.snapshot(id).deltaManifestList}`;
  }

  manifest(id) {
    return `manifest/${readAvro(this.files.get(this.list(id)))[0]._FILE_NAME}`;
  }

  entries(id) {
    return readAvro(this.files.get(this.manifest(id)));
  }

  /** The path of the last file that a snapshot added. */
  dataFile(id) {
    const { _FILE_NAME: name } = this.entries(id).findLast(({ _KIND }) => _KIND === 0)._FILE;
    return [...this.files.keys()].find((path) => path.endsWith(`/${name}`));
  }

  /** For the newest snapshot. Returns the manifest's path. */
  editList(id, change) {
    const bytes = editAvro(this.files.get(this.list(id)), ([meta]) => change(meta));
    this.put(this.list(id), bytes);
    this.editSnapshot(id, { deltaManifestListSize: bytes.length });
    return this.manifest(id);
  }

  /** For the newest snapshot, whose list and counts follow the change. Returns the path of the file that it added. */
  editEntries(id, change) {
    const [path, dataFile] = [this.manifest(id), this.dataFile(id)];
    this.put(
      path,
      editAvro(this.files.get(path), (entries) => change(entries, entries.at(-1)._FILE)),
    );
    const entries = this.entries(id);
    const added = entries.filter(({ _KIND }) => _KIND === 0).length;
    const ranges = { _MIN_LEVEL: null, _MAX_LEVEL: null, _MIN_BUCKET: null, _MAX_BUCKET: null };
    const counts = { _NUM_ADDED_FILES: added, _NUM_DELETED_FILES: entries.length - added };
    this.editList(id, (meta) => Object.assign(meta, ranges, counts, { _FILE_SIZE: this.files.get(path).length }));
    this.editSnapshot(id, { totalRecordCount: null, deltaRecordCount: null });
    return dataFile;
  }

  /** Gives the newest snapshot's file these records, in this order, under statistics that say nothing of them. */
  async replaceRecords(id, records) {
    const store = memoryStore();
    const table = await createTable(store, { schema: "number BIGINT, kind TINYINT, p STRING, id INT, n INT" });
    alter(store, ({ fields }) => {
      [fields[0].name, fields[1].name] = ["_SEQUENCE_NUMBER", "_VALUE_KIND"];
    });
    const number = this.entries(id).at(-1)._FILE._MIN_SEQUENCE_NUMBER;
    await table.write(records.map((record) => ({ _SEQUENCE_NUMBER: number, _VALUE_KIND: 0, ...record })));
    const [, bytes] = [...store.files].find(([path]) => path.endsWith(".parquet"));
    const meta = { _FILE_SIZE: bytes.length, _ROW_COUNT: records.length, _VALUE_STATS_COLS: [] };
    return this.put(
      this.editEntries(id, (_, file) => Object.assign(file, meta)),
      bytes,
    );
  }
}
