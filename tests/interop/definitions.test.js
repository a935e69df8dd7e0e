// Table definitions, sound and unsound, are tried on lithify and on Java.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { createTable, openTable } from "lithify";
import { fsStore } from "lithify/stores/fs";
import { memoryStore } from "lithify/stores/memory";
import { seeded, seeds } from "../support/histories.js";
import { startOracle } from "../support/oracle.js";
import { filesOf, newest, scratch } from "../support/tables.js";

const java = startOracle();
after(java.stop);

const schema =
  "id INT, p INT, n INT, s INT, t STRING, d DECIMAL(20, 2), at TIMESTAMP(9), r ROW<x INT>, m MAP<STRING, INT>";
const KEYS = {
  append: {},
  key: { primaryKeys: ["id"] },
  partitioned: { primaryKeys: ["id", "p"], partitionKeys: ["p"] },
};

/** Each line is one definition's options, with spaces between them and `~` for a space within one. */
const SETTINGS = `
  bucket=0
  bucket=-3
  bucket=2
  bucket=many
  bucket=2 bucket-key=id
  bucket=2 bucket-key=id,
  bucket=2 bucket-key=id,~p
  bucket=2 bucket-key=p
  bucket=2 bucket-key=n
  bucket=2 bucket-key=r
  bucket=2 bucket-key=gone
  bucket=-1 bucket-key=id
  bucket=-1 bucket-key=
  full-compaction.delta-commits=1
  full-compaction.delta-commits=1 changelog-producer=lookup
  snapshot.num-retained.max=5
  snapshot.num-retained.max=10
  snapshot.num-retained.min=0
  changelog.num-retained.min=0
  changelog.num-retained.max=5
  changelog.num-retained.min=30 snapshot.num-retained.max=20
  target-file-row-num=0
  changelog-producer=INPUT
  changelog-producer=full-compaction deletion-vectors.enabled=true
  streaming-read-overwrite=true
  streaming-read-overwrite=true changelog-producer=lookup
  table-read.sequence-number.enabled=true
  scan.mode=latest
  scan.mode=sometimes
  log.scan=sometimes
  scan.mode=from-timestamp
  log.scan=from-snapshot
  scan.mode=from-snapshot-full
  scan.mode=from-file-creation-time
  scan.mode=incremental
  scan.mode=latest scan.snapshot-id=1
  scan.mode=latest log.scan.timestamp-millis=1
  scan.mode=latest scan.watermark=1
  scan.snapshot-id=1 scan.tag-name=a
  scan.snapshot-id=1 scan.timestamp-millis=1
  scan.version=1
  scan.file-creation-time-millis=1
  incremental-between=1,2 incremental-between-timestamp=1,2
  fields.gone.stats-mode=none
  fields.n.stats-mode=none
  fields.r.x.stats-mode=none
  fields=1
  fields.n.map.storage-layout=default
  fields.m.map.storage-layout=default
  rowkind.field=gone
  record-level.time-field=gone
  record-level.time-field=t
  record-level.time-field=n
  file.format=avro
  file.format=ORC
  file.format.per.level=0:avro
  file.format.per.level=0:orc,~5:'parquet'
  file.format.per.level=orc
  file.format.per.level=top:orc
  file.format.per.level=0:orc,0:orc
  file-index.bloom-filter.columns=
  file-index.bloom-filter.columns=n,
  file-index.bloom-filter.columns=n,,t
  file-index.bloom-filter.columns=gone
  file-index.bloom-filter.columns=d
  file-index.bloom-filter.columns=m[a] file-index.bloom-filter.m.items=10
  file-index.bloom-filter.columns=n[a]
  file-index.bloom-filter.n.items=10
  file-index.bitmap.columns=r
  file-index.bsi.columns=t
  file-index.range-bitmap.columns=d
  file-index.range-bitmap.columns=at
  pk-btree.index.columns=t
  pk-full-text.index.columns=n deletion-vectors.enabled=true
  pk-vector.index.columns=n
  blob-field=t
  blob.stored-descriptor-fields=t
  vector-field=gone
  upsert-key=gone
  data-evolution.enabled=true
  clustering.incremental=true
  pk-clustering-override=true
  chain-table.enabled=true
  manifest-sort.enabled=true
  manifest-sort.enabled=true manifest-sort.partition-field=n
  variant.shredding.maxInferBufferRow=0
  variant.shredding.minFieldCardinalityRatio=2
  variant.shredding.minFieldCardinalityRatio=~0.5d
  variant.shredding.inferenceMode=adaptive
  variant.shredding.inferenceMode=adaptive variant.shredding.adaptive.retentionRatio=0.5
  write-only=TRUE write.compaction-skip=yes
  write-buffer-size=lots
  target-file-size=1.5gb
  snapshot.time-retained=90min
  orc.write.batch-size=few
`;

/** These mean something only with a primary key. */
const MERGE_SETTINGS = `
  write-only=yes
  write.compaction-skip=yes
  sort-engine=bubble
  sort-engine=MIN-HEAP
  sort-spill-threshold=1
  num-levels=1
  write-buffer-size=100kb
  upsert-key=n
  row-tracking.enabled=true
  record-level.expire-time=1d
  sequence.snapshot-ordering=true
  sequence.field=
  sequence.field=s,
  sequence.field=s,~n
  sequence.field=s,s
  sequence.field=gone
  sequence.field=s merge-engine=first-row
  merge-engine=first-row deletion-vectors.enabled=true
  merge-engine=first-row changelog-producer=input
  merge-engine=aggregation fields.default-aggregate-function=last_value
  merge-engine=aggregation fields.default-aggregate-function=sum
  merge-engine=aggregation fields.gone.aggregate-function=sum
  merge-engine=aggregation fields.r.x.aggregate-function=sum
  merge-engine=aggregation fields.t.aggregate-function=sum
  merge-engine=aggregation fields.id.aggregate-function=sum
  merge-engine=aggregation fields.id.aggregate-function=median
  merge-engine=aggregation fields.s.aggregate-function=max sequence.field=s
  merge-engine=aggregation fields.n.ignore-retract=perhaps
  merge-engine=aggregation fields.id.ignore-retract=true aggregation.remove-record-on-delete=true
  merge-engine=partial-update fields.n.aggregate-function=sum
  merge-engine=partial-update fields.s.sequence-group=n,
  merge-engine=partial-update fields.s.sequence-group=n,n
  merge-engine=partial-update fields.s.sequence-group=n,~t
  merge-engine=partial-update fields.s.sequence-group=id
  merge-engine=partial-update fields.s.sequence-group=gone
  merge-engine=partial-update fields.gone.sequence-group=n
  merge-engine=partial-update fields.s.sequence-group=n fields.d.sequence-group=n
  merge-engine=partial-update fields.s.sequence-group=n partial-update.remove-record-on-delete=true
  merge-engine=partial-update fields.s.sequence-group=n partial-update.remove-record-on-sequence-group=~s
  merge-engine=partial-update fields.s.sequence-group=n partial-update.remove-record-on-sequence-group=n
  merge-engine=partial-update partial-update.ignore-delete=true partial-update.remove-record-on-delete=true
`;

function parsed(lines) {
  const pairs = (line) => line.split(" ").map((pair) => pair.replaceAll("~", " ").split("="));
  return lines
    .trim()
    .split("\n")
    .map((line) => Object.fromEntries(pairs(line.trim())));
}

/** A table with these options, whether or not anybody would create it. */
async function forged(keys, options) {
  const folder = join(scratch(), "table");
  await createTable(fsStore(folder), { schema, ...keys });
  const { path, ...stored } = newest(filesOf(folder), "schema");
  writeFileSync(join(folder, path), JSON.stringify({ ...stored, options: { ...stored.options, ...options } }));
  return folder;
}

async function javasObjection(folder) {
  const use = async () => {
    await java.write(folder, '{"id":1,"p":1,"n":1,"s":1}\n');
    await java.text("read", folder);
  };
  return use().catch((error) => error.message);
}

async function compare(keys, options) {
  const label = JSON.stringify({ ...keys, options });
  const folder = await forged(keys, options);
  const [created] = await Promise.allSettled([createTable(memoryStore(), { schema, ...keys, options })]);
  const { findings } = await (await openTable(fsStore(folder))).validate();
  const finding = findings.find(({ code }) => code === "option-invalid")?.message;
  const objection = await javasObjection(folder);
  if (!objection) {
    if (finding) return `${label}: Java takes it, but validate says ${finding}`;
    if (created.reason?.code === "invalid-input") return `${label}: Java takes it, but create says ${created.reason}`;
  } else if (created.value) {
    return `${label}: it was created, but ${objection}`;
  } else if (!finding && !objection.includes("median")) {
    // A function that is not Paimon's own may come from a plugin.
    return `${label}: validate finds nothing, but ${objection}`;
  }
}

async function assertAgree(definitions) {
  const disagreements = [];
  for (const [keys, options] of definitions) disagreements.push(await compare(keys, options));
  assert.deepEqual(disagreements.filter(Boolean), []);
}

test("create refuses and validate reports just the options that Java rejects", async () => {
  await assertAgree([
    ...[KEYS.append, KEYS.partitioned].flatMap((keys) => parsed(SETTINGS).map((options) => [keys, options])),
    ...parsed(MERGE_SETTINGS).map((options) => [KEYS.key, options]),
  ]);
});

test("so they do for random pairs of those settings", async () => {
  const all = [...parsed(SETTINGS), ...parsed(MERGE_SETTINGS)];
  const pair = ({ pick }) => [pick([KEYS.key, KEYS.partitioned]), { ...pick(all), ...pick(all) }];
  await assertAgree(seeds(60).map((seed) => pair(seeded(seed))));
});
