// Generated from the core's types by `npm run types`. Do not edit.

/**
 * A way to make a sound table faster.
 */
export type Advice = {
/**
 * A stable name, such as `sorted-runs`. Later releases may add more.
 */
code: string,
/**
 * The folder of the bucket that is worst off.
 */
file: string,
/**
 * What is slow.
 */
message: string,
/**
 * What to do about it.
 */
remedy: string, };

/**
 * Changes to a table's schema. They are made in the order drop, rename, add, retype, reset, set.
 *
 * A field inside a column is named by its path, such as `address.city`, `items.element.price` or `scores.value`.
 */
export type AlterOptions = {
/**
 * The columns to drop.
 */
drop: Array<string>,
/**
 * The new names, by the paths of their columns.
 */
rename: { [key in string]: string },
/**
 * The columns to add, in SQL, as in `note STRING`.
 */
add: Array<string>,
/**
 * Columns with their new types, as in `n BIGINT`. Each keeps its nullability unless it says `NULL` or `NOT NULL`.
 */
retype: Array<string>,
/**
 * The options to take away.
 */
reset: Array<string>,
/**
 * Only checks the changes.
 */
dryRun: boolean, };

/**
 * The schema that was made or, in a dry run, would be.
 */
export type Altered = {
/**
 * Whether the table was left as it is.
 */
dryRun: boolean,
/**
 * False if the table was as asked for already.
 */
changed: boolean,
/**
 * The schema's id.
 */
schemaId: number,
/**
 * The columns of the new schema.
 */
columns: Array<ColumnInfo>,
/**
 * What to know about the result.
 */
notes: Array<string>,
/**
 * The same notes, each with a code and a severity.
 */
noteDetails: Array<Note>, };

/**
 * The options of a [`BinpackPlanner`].
 */
export type BinpackOptions = {
/**
 * A file is small below this × `compaction.small-file-ratio`. By default `target-file-size`.
 */
targetBytes?: number,
/**
 * Instead, a file is small below this many rows, and files are grouped as Lance groups fragments.
 */
targetRows?: number,
/**
 * A file is rewritten above this. By default `compaction.delete-ratio-threshold` if set, else 0.1.
 */
deletedShare?: number, };

/**
 * The least and the most that a figure can come to.
 */
export type Bounds = {
/**
 * It will not be below this.
 */
least: number,
/**
 * It will not be above this.
 */
most: number, };

/**
 * Another branch of the same table.
 */
export type BranchInfo = {
/**
 * Its name.
 */
name: string,
/**
 * Its newest snapshot; `null` before its first commit.
 */
snapshot: number | null,
/**
 * The newest snapshot that both branches still have, if there is one.
 */
sharedSnapshot: number | null, };

/**
 * The state of one branch.
 */
export type BranchStatus = {
/**
 * The branch's name.
 */
name: string,
/**
 * What `maintain` would do on it.
 */
due: Array<Chore>,
/**
 * Its files may be those of other branches too.
 */
figures: Figures, };

/**
 * One bucket of one partition.
 */
export type BucketFiles = {
/**
 * Its folder, relative to the table.
 */
directory: string,
/**
 * The partition's values as text, by column.
 */
partition: { [key in string]: string | null },
/**
 * The bucket's number.
 */
bucket: number,
/**
 * Where a full compaction puts its files; 0 in an append table.
 */
topLevel: number,
/**
 * How many sorted runs a reader must merge.
 */
sortedRuns: number,
/**
 * With a primary key, the newest run first; without, in the order of reading.
 */
files: Array<FileInfo>, };

/**
 * One bucket of one partition.
 */
export type BucketInfo = {
/**
 * The partition's values as text, by column.
 */
partition: { [key in string]: string | null },
/**
 * The bucket's number.
 */
bucket: number,
/**
 * Its folder, relative to the table.
 */
directory: string,
/**
 * How many sorted runs a reader must merge.
 */
sortedRuns: number,
/**
 * The levels that hold files, lowest first.
 */
levels: Array<LevelInfo>, };

/**
 * A REST catalog, and what to work on in it.
 */
export type CatalogSetting = {
/**
 * The server's address, such as `https://catalog.example.com`.
 */
uri: string,
/**
 * Paimon's catalog options, such as `warehouse`, `token.provider` and `token`.
 */
options: { [key in string]: string },
/**
 * A table as `db.table`, or a database. Without it, the whole catalog is meant.
 */
name?: string, };

/**
 * What a commit did to the data files.
 */
export type Changes = {
/**
 * The new files.
 */
added: FileSums,
/**
 * The files that left the table.
 */
removed: FileSums,
/**
 * The files that only changed their level.
 */
moved: FileSums, };

/**
 * How much a validation looked at.
 */
export type Checked = {
/**
 * The number of snapshots, in all branches.
 */
snapshots: number,
/**
 * The number of tags, in all branches.
 */
tags: number,
/**
 * The number of branches, `main` included.
 */
branches: number,
/**
 * The data files that were read.
 */
dataFiles: number,
/**
 * Their records.
 */
records: number, };

/**
 * One kind of maintenance. They are done in this order.
 */
export type Chore = "expire-partitions" | "compact" | "publish-iceberg" | "create-tags" | "expire-tags" | "expire-consumers" | "expire-snapshots";

/**
 * Which orphans to remove.
 */
export type CleanOptions = {
/**
 * Spares younger files. Nothing else protects those that a writer has yet to commit. The default is a day.
 */
olderThanMillis?: number,
/**
 * Only reports what would be removed.
 */
dryRun: boolean, };

/**
 * The orphans that were removed or, in a dry run, would be.
 */
export type CleanResult = {
/**
 * Whether the table was left as it is.
 */
dryRun: boolean,
/**
 * How many there were.
 */
files: number,
/**
 * The size of those files.
 */
bytes: number,
/**
 * Their paths, relative to the table.
 */
paths: Array<string>,
/**
 * Why no more was removed.
 */
notes: Array<string>,
/**
 * The same notes, each with a code and a severity.
 */
noteDetails: Array<Note>, };

/**
 * One column.
 */
export type ColumnInfo = {
/**
 * The name.
 */
name: string,
/**
 * The type in SQL, such as `BIGINT NOT NULL`.
 */
type: string, };

/**
 * What a commit did.
 */
export type CommitResult = {
/**
 * False if there was nothing to commit, or if the same messages had been committed before.
 */
committed: boolean,
/**
 * The (last) snapshot that holds the messages or, if there were none, the newest.
 */
snapshot: number | null,
/**
 * The messages' data files.
 */
files: number,
/**
 * The size of those files.
 */
bytes: number,
/**
 * Their records, of which each key has one in a file.
 */
records: number,
/**
 * What to know about the result.
 */
notes: Array<string>,
/**
 * The same notes, each with a code and a severity.
 */
noteDetails: Array<Note>, };

/**
 * What to compact, and how.
 */
export type CompactOptions = {
/**
 * Runs this plan instead of making one.
 */
plan?: CompactionPlan,
/**
 * Reads old and new files back, and commits only if their rows agree.
 */
verify: boolean,
/**
 * The memory budget. The default is the plan's, else 1 GiB, of which only what is needed gets used.
 */
memoryBytes?: number,
/**
 * The most threads that share the tasks, and any memory budget that is given. The default is one.
 */
threads: number | "auto", };

/**
 * What a compaction will do, and the state of the table that it was planned from.
 */
export type CompactionPlan = { version: number,
/**
 * The planner's name.
 */
strategy: string,
/**
 * The snapshot that was planned from; `null` before the first commit.
 */
snapshot: number | null,
/**
 * The schema that new files are written in.
 */
schemaId: number,
/**
 * The branch, and what those two numbers stood for. Version 1 lacks it.
 */
origin?: Origin,
/**
 * The table's files when it was planned.
 */
before: FileTotals,
/**
 * What they are likely to be if no record replaces another.
 */
after?: FileTotals,
/**
 * The ranges that they will lie in.
 */
forecast?: Forecast,
/**
 * How to run the tasks.
 */
execution?: ExecutionOptions,
/**
 * What to know before running it.
 */
notes: Array<string>,
/**
 * The same notes, each with a code and a severity.
 */
noteDetails?: Array<Note>,
/**
 * At most one for each bucket.
 */
tasks: Array<CompactionTask>, };

/**
 * What a compaction did.
 */
export type CompactionResult = {
/**
 * False if the table needed nothing.
 */
committed: boolean,
/**
 * The new snapshot's id or, if there is none, the one that was planned from.
 */
snapshot: number | null,
/**
 * The table's files just before the commit.
 */
before: FileTotals,
/**
 * The table's files just after it.
 */
after: FileTotals,
/**
 * Old files that were merged into new ones.
 */
filesRewritten: number,
/**
 * How many new files it wrote.
 */
filesWritten: number,
/**
 * Files that only changed their level.
 */
filesMoved: number,
/**
 * Whether the new files were read back and compared with the old.
 */
verified: boolean,
/**
 * The plan's notes.
 */
notes: Array<string>,
/**
 * The same notes, each with a code and a severity.
 */
noteDetails: Array<Note>, };

/**
 * The work on one bucket.
 */
export type CompactionTask = {
/**
 * The bucket's folder, relative to the table.
 */
directory: string,
/**
 * Why the bucket needs it.
 */
reason: string,
/**
 * The level that all of the task's files end at.
 */
outputLevel: number,
/**
 * Groups of files; each group is merged into new files.
 */
rewrites: Array<Array<PlannedFile>>,
/**
 * Files that only change their level.
 */
moves: Array<PlannedFile>,
/**
 * What it will cost and gain.
 */
estimate?: TaskEstimate,
/**
 * For a postponed bucket, what becomes of the other buckets of its partition.
 */
placement?: Placement | null,
/**
 * In an append table, the order that each group's rows are put into.
 */
order?: RowOrder,
/**
 * For each column of that order, how much the bucket's files overlap.
 */
overlaps?: Array<Overlap>, };

/**
 * The live data files of a snapshot.
 */
export type Contents = {
/**
 * The records that are known to be retractions or in deletion vectors.
 */
deletedRecords: number,
/**
 * How many there are.
 */
files: number,
/**
 * The size of those files.
 */
bytes: number,
/**
 * Their stored records.
 */
records: number, };

/**
 * Where a branch begins. By default, at the newest snapshot.
 */
export type CreateBranchOptions = {
/**
 * Begins at this snapshot.
 */
snapshot?: number,
/**
 * Begins at this tag.
 */
tag?: string,
/**
 * Begins with the table's schemas and no rows.
 */
empty: boolean,
/**
 * Only reports what would be done.
 */
dryRun: boolean, };

/**
 * What to tag, and for how long. By default, the newest snapshot.
 */
export type CreateTagOptions = {
/**
 * Tags this snapshot. It may be an expired one that another tag keeps.
 */
snapshot?: number,
/**
 * Lets the tag expire after this long. By default `tag.default-time-retained`, and else never.
 */
retainMillis?: number,
/**
 * Only reports what would be done.
 */
dryRun: boolean, };

/**
 * The branch that was made or, in a dry run, would be.
 */
export type CreatedBranch = {
/**
 * Whether the table was left as it is.
 */
dryRun: boolean,
/**
 * Its name.
 */
name: string,
/**
 * The tag of `main` that it begins at; `null` if it is empty.
 */
tag: TagInfo | null, };

/**
 * The tag that was made or, in a dry run, would be.
 */
export type CreatedTag = {
/**
 * Whether the table was left as it is.
 */
dryRun: boolean,
/**
 * False if the snapshot had this tag already.
 */
isNew: boolean,
/**
 * Its name.
 */
name: string,
/**
 * The snapshot that it keeps.
 */
snapshot: number,
/**
 * When that was committed, in milliseconds since 1970.
 */
commitTimeMillis: number,
/**
 * When the tag may expire, on the wall clock of the table's writers; `null` if it stays.
 */
expiresLocalMillis: number | null, };

/**
 * The order of a date's parts.
 */
export type DateOrder = "dmy" | "mdy" | "ymd";

/**
 * What stands before a number's fraction.
 */
export type DecimalMark = "point" | "comma";

/**
 * How to delete a tag or a branch.
 */
export type DeleteOptions = {
/**
 * Only reports what would be done.
 */
dryRun: boolean, };

/**
 * How to delete rows.
 */
export type DeleteRowsOptions = {
/**
 * The memory budget. The default is 1 GiB, of which only what is needed gets used.
 */
memoryBytes?: number,
/**
 * Only counts the rows.
 */
dryRun: boolean, };

/**
 * What deleting a tag or a branch removed or, in a dry run, would remove.
 */
export type Deleted = {
/**
 * Whether the table was left as it is.
 */
dryRun: boolean,
/**
 * How many files were removed, its own included.
 */
files: number,
/**
 * The size of those files.
 */
bytes: number,
/**
 * Their paths, relative to the table.
 */
paths: Array<string>,
/**
 * What else to know.
 */
notes: Array<string>,
/**
 * The same notes, each with a code and a severity.
 */
noteDetails: Array<Note>, };

/**
 * The options of a [`DeletesPlanner`].
 */
export type DeletesOptions = {
/**
 * Only a file whose deleted share is above this counts. By default 0: any deleted row does.
 */
deletedShare?: number, };

/**
 * The work on one table.
 */
export type Done = {
/**
 * The folders of the partitions that expired.
 */
partitionsDropped: Array<string>,
/**
 * The old files that compactions merged, or moved to another level.
 */
filesCompacted: number,
/**
 * The files that took their place.
 */
filesWritten: number,
/**
 * The size of those that were merged.
 */
bytesRewritten: number,
/**
 * The names of new automatic tags.
 */
tagsCreated: Array<string>,
/**
 * The names of the tags that expired.
 */
tagsExpired: Array<string>,
/**
 * The names of the consumers that expired.
 */
consumersExpired: Array<string>,
/**
 * How many snapshots expired.
 */
snapshotsExpired: number,
/**
 * How many long-lived changelogs expired.
 */
changelogsExpired: number,
/**
 * How many orphans were removed.
 */
orphansRemoved: number,
/**
 * The size of all the files that were removed.
 */
bytesFreed: number,
/**
 * Whether Iceberg metadata that was behind the table has caught up.
 */
icebergPublished: boolean, };

/**
 * What an overwrite, a delete or a rollback did or, in a dry run, would do.
 */
export type Edited = {
/**
 * Whether the table was left as it is.
 */
dryRun: boolean,
/**
 * False in a dry run, and if there was nothing to change.
 */
committed: boolean,
/**
 * The snapshot that holds the change or, if there is none, the newest.
 */
snapshot: number | null,
/**
 * The rows that were deleted, or given to write. A rollback does not count rows.
 */
rows: number,
/**
 * New data files. Of a dry run, only a rollback's are known.
 */
filesAdded: number,
/**
 * The size of the added files.
 */
bytesAdded: number,
/**
 * Data files that the table no longer holds. They stay in storage until their snapshots expire.
 */
filesRemoved: number,
/**
 * What to know about the result.
 */
notes: Array<string>,
/**
 * The same notes, each with a code and a severity.
 */
noteDetails: Array<Note>, };

/**
 * The form of exported rows.
 */
export type Encoding = "json" | "quotedJson" | "arrowBatches" | "arrowStream" | "parquet";

/**
 * What may go with the rows. By default a tag, branch or consumer that holds a copy stops the erasure.
 */
export type EraseOptions = {
/**
 * Deletes the tags that hold a copy.
 */
dropTags: boolean,
/**
 * Deletes the other branches that hold one.
 */
dropBranches: boolean,
/**
 * Deletes the consumers that have yet to read a snapshot which must go.
 */
dropConsumers: boolean,
/**
 * An orphan that holds a copy is removed only from this age on, since a writer may yet commit it. The default is a day.
 */
olderThanMillis?: number,
/**
 * The memory budget. The default is 1 GiB, of which only what is needed gets used.
 */
memoryBytes?: number,
/**
 * Only reports what would go.
 */
dryRun: boolean, };

/**
 * What went with the rows or, in a dry run, would go. After a real run, no stored file holds a copy.
 */
export type Erased = {
/**
 * Whether the table was left as it is.
 */
dryRun: boolean,
/**
 * The table's rows that matched. There may be copies of rows that were deleted earlier too.
 */
rows: number,
/**
 * The stored files that held a copy, manifests among them.
 */
files: number,
/**
 * How many snapshots expired. A dry run does not count those that the erasure itself makes.
 */
snapshots: number,
/**
 * How many long-lived changelogs expired.
 */
changelogs: number,
/**
 * The tags that were deleted.
 */
tags: Array<string>,
/**
 * The branches that were deleted.
 */
branches: Array<string>,
/**
 * The consumers that were deleted.
 */
consumers: Array<string>,
/**
 * The paths of the files that held a copy although no snapshot named them.
 */
orphans: Array<string>,
/**
 * How many data files were searched.
 */
filesScanned: number,
/**
 * The newest snapshot.
 */
snapshot: number | null, };

/**
 * What went wrong, told apart by what the caller should do about it.
 */
export type ErrorCode = "corrupt" | "invalid-input" | "not-a-table" | "memory-limit" | "unsupported" | "conflict" | "storage" | "aborted" | "internal";

/**
 * How new files are written. It travels in the plan. What is `null` follows the table's own options.
 */
export type ExecutionOptions = {
/**
 * A new file ends at this size, instead of `target-file-size`.
 */
targetFileBytes?: number,
/**
 * A new file ends at this many records.
 */
targetFileRows?: number,
/**
 * A row group ends at this size, or at a quarter of the memory budget.
 */
rowGroupBytes?: number,
/**
 * The most rows of a file that are decoded at a time.
 */
batchRows?: number,
/**
 * The memory budget, unless whoever runs a task gives their own.
 */
memoryBytes?: number, };

/**
 * Which snapshots to expire. By default, those that the table's retention options let go.
 */
export type ExpireOptions = {
/**
 * Keeps this many of the newest snapshots and, unless an age is given too, no others.
 */
retain?: number,
/**
 * Keeps every snapshot that was the newest at some time within this age.
 */
olderThanMillis?: number,
/**
 * Only reports what would be removed.
 */
dryRun: boolean, };

/**
 * What an expiry removed or, in a dry run, would remove.
 */
export type ExpireResult = {
/**
 * Whether the table was left as it is.
 */
dryRun: boolean,
/**
 * How many snapshots expired.
 */
snapshots: number,
/**
 * How many long-lived changelogs expired.
 */
changelogs: number,
/**
 * The names of the automatic tags that were made first.
 */
tagsCreated: Array<string>,
/**
 * The names of the tags that expired. Only a table with automatic tags loses any.
 */
tagsExpired: Array<string>,
/**
 * The oldest snapshot that is kept; `null` before the first commit.
 */
earliestSnapshot: number | null,
/**
 * How many files were removed, those of the snapshots included.
 */
files: number,
/**
 * The size of those files.
 */
bytes: number,
/**
 * Their paths, relative to the table.
 */
paths: Array<string>,
/**
 * Why no more was removed.
 */
notes: Array<string>,
/**
 * The same notes, each with a code and a severity.
 */
noteDetails: Array<Note>, };

/**
 * Why a table could not be looked at or maintained.
 */
export type Failure = {
/**
 * The kind of error.
 */
code: ErrorCode,
/**
 * What went wrong, with the file.
 */
message: string,
/**
 * The file concerned, relative to the table.
 */
file: string | null,
/**
 * What to do about it.
 */
hint: string | null, };

/**
 * The state of one branch.
 */
export type Figures = {
/**
 * The snapshots that are kept.
 */
snapshots: number,
/**
 * The live data files.
 */
files: number,
/**
 * The size of those files.
 */
bytes: number,
/**
 * Those below `target-file-size` × `compaction.small-file-ratio` that share their bucket with another such.
 */
smallFiles: number,
/**
 * The most sorted runs that a reader of any one bucket must merge.
 */
maxSortedRuns: number,
/**
 * The records that readers skip until a compaction.
 */
invisibleRows: number,
/**
 * What the compaction that is due would read.
 */
bytesToRewrite: number,
/**
 * The partitions that are past `partition.expiration-time`.
 */
overduePartitions: number,
/**
 * The automatic tags that are yet to be made.
 */
missingTags: number,
/**
 * The tags that are too many or too old.
 */
overdueTags: number,
/**
 * The consumers that are past `consumer.expiration-time`.
 */
overdueConsumers: number,
/**
 * The snapshots and changelogs that the table's retention lets go.
 */
overdueSnapshots: number,
/**
 * What expiring those tags, consumers and snapshots would free now.
 */
reclaimableBytes: number,
/**
 * The partitions whose files were written for another number of buckets than the option `bucket` names.
 */
partitionsAwaitingRescale: number, };

/**
 * One live data file.
 */
export type FileInfo = {
/**
 * Relative to the table.
 */
path: string,
/**
 * The last part of the path.
 */
name: string,
/**
 * Level 0 holds what has not been compacted.
 */
level: number,
/**
 * The size of the file.
 */
bytes: number,
/**
 * Its stored records.
 */
records: number,
/**
 * Those of them that are retractions or in its deletion vector; `null` if unknown.
 */
deletedRecords: number | null,
/**
 * By its writer's clock, in milliseconds since 1970.
 */
createdMillis: number | null,
/**
 * Its first key, as text; empty in an append table.
 */
minKey: string,
/**
 * Its last key, as text.
 */
maxKey: string,
/**
 * Its place within the bucket's keys or, without a key, rows, from 0 to 1. Ranges overlap where the keys do.
 */
keyRange: [number, number], };

/**
 * A table's live data files at one snapshot.
 */
export type FileList = {
/**
 * `null` before the first commit.
 */
snapshot: number | null,
/**
 * The oldest snapshot that has not expired. Finding it takes requests, so a Rust planner is not told.
 */
earliestSnapshot: number | null,
/**
 * False for an append table.
 */
hasPrimaryKey: boolean,
/**
 * The buckets that hold files.
 */
buckets: Array<BucketFiles>, };

/**
 * Sums over some data files.
 */
export type FileSums = {
/**
 * How many there are.
 */
files: number,
/**
 * The size of those files.
 */
bytes: number,
/**
 * Their stored records.
 */
records: number, };

/**
 * Sums over a table's live data files.
 */
export type FileTotals = {
/**
 * How many there are.
 */
files: number,
/**
 * The size of those files.
 */
bytes: number,
/**
 * Stored records, which include superseded rows and deletes.
 */
records: number,
/**
 * The most sorted runs that a reader of any one bucket must merge.
 */
maxSortedRuns: number, };

/**
 * One thing that is wrong with one file.
 */
export type Finding = {
/**
 * A stable name, such as `file-missing`. Later releases may add more.
 */
code: string,
/**
 * How much it matters.
 */
severity: Severity,
/**
 * Relative to the table.
 */
file: string,
/**
 * What is wrong.
 */
message: string,
/**
 * What to do about it.
 */
remedy: string,
/**
 * The path of the newest snapshot or tag that it affects; `null` if it concerns no particular one.
 */
usedBy: string | null, };

/**
 * What a bucket or a table will hold.
 */
export type Forecast = {
/**
 * The live data files.
 */
files: Bounds,
/**
 * Their stored records.
 */
records: Bounds,
/**
 * Those of them that are retractions or in deletion vectors.
 */
deletedRecords: Bounds,
/**
 * The most sorted runs that a reader of any one bucket must merge; 0 in an append table.
 */
maxSortedRuns: Bounds, };

/**
 * The options of a [`FullPlanner`].
 */
export type FullOptions = {
/**
 * Rewrites every file, needed or not. By default `compaction.force-rewrite-all-files`.
 */
rewriteAll?: boolean,
/**
 * Leaves alone a bucket with fewer sorted runs than this. By default 1.
 */
minSortedRuns?: number, };

/**
 * How a table is, from best to worst.
 */
export type Health = "healthy" | "needs-maintenance" | "unsupported" | "damaged";

/**
 * A branch's past.
 */
export type History = {
/**
 * Oldest first. They include the expired snapshots that a tag keeps.
 */
snapshots: Array<SnapshotInfo>,
/**
 * The table's other branches, which include `main` if this is the history of another.
 */
branches: Array<BranchInfo>,
/**
 * What is left out, and why.
 */
notes: Array<string>,
/**
 * The same notes, each with a code and a severity.
 */
noteDetails: Array<Note>, };

/**
 * How much of a history to list. By default, all.
 */
export type HistoryOptions = {
/**
 * Only this many snapshots, the newest.
 */
limit?: number, };

/**
 * Which state of the table to look at. By default, the newest.
 */
export type InfoOptions = {
/**
 * Looks at this snapshot, under the schema that it was committed with.
 */
snapshot?: number,
/**
 * Looks at this tag, under the schema that its snapshot was committed with.
 */
tag?: string, };

/**
 * The format of a file of rows.
 */
export type InputFormat = "jsonl" | "json" | "csv" | "parquet" | "arrow";

/**
 * The files at one level of a bucket.
 */
export type LevelInfo = {
/**
 * Level 0 holds what has not been compacted.
 */
level: number,
/**
 * How many files there are.
 */
files: number,
/**
 * The size of those files.
 */
bytes: number,
/**
 * Their stored records.
 */
records: number, };

/**
 * Which tables to take. By default, all.
 */
export type ListOptions = {
/**
 * Only the tables whose `db.table` matches one of these. `*` stands for any text, and `?` for one character.
 */
include: Array<string>,
/**
 * None of the tables that match one of these.
 */
exclude: Array<string>,
/**
 * Where the store lies, such as `lake/shop.db`. It serves only to name the tables of a database, or a single one.
 */
path: string, };

/**
 * Which tables to maintain, and what the whole run may spend.
 */
export type MaintainOptions = {
/**
 * The most bytes that compactions read.
 */
maxBytes?: number,
/**
 * The most requests to stores and the catalog.
 */
maxRequests?: number,
/**
 * The longest that the run goes on. A commit that has begun is finished.
 */
maxTimeMillis?: number,
/**
 * The memory budget of a compaction. The default is 1 GiB, of which only what is needed gets used.
 */
memoryBytes?: number,
/**
 * Only reports what is due now.
 */
dryRun: boolean, };

/**
 * What a run did or, in a dry run, would do.
 */
export type MaintainResult = {
/**
 * Whether the tables were left as they are.
 */
dryRun: boolean,
/**
 * Whether the caller stopped the run. The tables that it did not finish are postponed.
 */
stopped: boolean,
/**
 * The requests to stores and the catalog.
 */
requests: number,
/**
 * A report on each table, in the order of their names.
 */
tables: Array<TableReport>, };

/**
 * A remark on a plan or a result.
 */
export type Note = {
/**
 * What it is about. Programs should go by this, since the wording may change.
 */
code: NoteCode,
/**
 * How much it matters.
 */
severity: NoteSeverity,
/**
 * A sentence for people.
 */
message: string, };

/**
 * What a note is about. Later releases may add codes.
 */
export type NoteCode = "plan-not-runnable" | "dropped-columns-stay" | "rows-become-visible" | "single-records-merged" | "records-expire" | "not-write-only" | "format-changes" | "indexes-left-out" | "files-await-clustering" | "no-partition-matches" | "work-remains" | "limits-too-low" | "rows-await-compaction" | "snapshot-kept" | "journal-damaged" | "orphans-kept" | "store-cannot-list" | "history-incomplete" | "branch-unguarded" | "input-empty" | "input-skipped" | "century-assumed" | "other-writer-compacts" | "partitions-kept" | "tag-kept" | "rescale-awaited" | "not-maintained" | "overtaken" | "streams-skip" | "rows-not-counted" | "values-may-not-fit" | "other";

/**
 * How much a note matters.
 */
export type NoteSeverity = "info" | "warning";

/**
 * It goes with the numbers of a snapshot and a schema, which plans and messages hold themselves.
 */
export type Origin = { branch: string,
/**
 * `null` before the first commit.
 */
snapshotHash?: string, schemaHash: string, };

/**
 * How a table's maintenance ended, from best to worst.
 */
export type Outcome = "nothing-to-do" | "done" | "postponed" | "failed";

/**
 * With how many other files of its bucket a file shares values of a column, on average. A filter opens about as many.
 */
export type Overlap = {
/**
 * The column's name.
 */
column: string,
/**
 * By the files' statistics. A file without any overlaps all others.
 */
before: number,
/**
 * What is likely, if the column has many distinct values and does not depend on the others.
 */
after: number, };

/**
 * The stage that an operation has reached.
 */
export type Phase = "read" | "write" | "rewrite" | "verify" | "commit" | "validate" | "remove" | "history" | "status";

/**
 * Where postponed rows go.
 */
export type Placement = {
/**
 * How many real buckets the partition has, or gets.
 */
buckets: number,
/**
 * Whether each is then compacted fully, which may rewrite any of its files. If not, each only gains files.
 */
merges: boolean, };

/**
 * Limits on any strategy's plan, and how that plan is to be run.
 */
export type PlanOptions = {
/**
 * Plans from this snapshot, under the schema that it was committed with, instead of the newest.
 */
snapshot?: number,
/**
 * Plans from this tag.
 */
tag?: string,
/**
 * Only the partitions that have all the values of one of these.
 */
partitions?: Array<{ [key in string]: string | null }>,
/**
 * The most bytes to rewrite. Under any limit, the tasks that gain most for each byte come first.
 */
maxBytes?: number,
/**
 * The most tasks.
 */
maxTasks?: number,
/**
 * The most requests to the store. A run that needs more than was foreseen stops, and commits what it finished.
 */
maxRequests?: number,
/**
 * How new files are written. With a ready plan, these win over its own.
 */
execution: ExecutionOptions, };

/**
 * A live data file.
 */
export type PlannedFile = {
/**
 * Its name within the bucket's folder.
 */
name: string,
/**
 * Its level before the compaction.
 */
level: number,
/**
 * The size of the file.
 */
bytes: number,
/**
 * Its stored records.
 */
records: number, };

/**
 * How far the current phase has come.
 */
export type Progress = {
/**
 * What the operation is doing.
 */
phase: Phase,
/**
 * What has been handled so far in this phase: records, unless the phase says otherwise.
 */
done: number,
/**
 * What there is to handle in this phase; zero where that is not known.
 */
total: number, };

/**
 * What to read. By default, all of the newest snapshot.
 */
export type ReadOptions = {
/**
 * Reads this snapshot, under the schema that it was committed with, instead of the newest.
 */
snapshot?: number,
/**
 * Reads this tag, under the schema that its snapshot was committed with.
 */
tag?: string,
/**
 * Gives only these columns, in this order.
 */
columns?: Array<string>,
/**
 * Gives at most this many rows.
 */
limit?: number,
/**
 * The memory budget. The default is 1 GiB, of which only what is needed gets used.
 */
memoryBytes?: number, };

/**
 * The options of a [`RecentPlanner`].
 */
export type RecentOptions = {
/**
 * By default one day.
 */
maxAgeMillis?: number, };

/**
 * How to repair. By default, only what loses nothing is done.
 */
export type RepairOptions = {
/**
 * Also takes the steps that give up rows or history.
 */
allowLoss: boolean,
/**
 * Also reads the data files of the newest snapshot, to find damage inside them.
 */
deep: boolean,
/**
 * The memory budget. The default is 1 GiB, of which only what is needed gets used.
 */
memoryBytes?: number,
/**
 * Only reports the steps.
 */
dryRun: boolean, };

/**
 * One thing that a repair does.
 */
export type RepairStep = {
/**
 * A stable name, such as `hints`. Later releases may add more.
 */
code: string,
/**
 * What it does and what that costs, for people.
 */
description: string,
/**
 * The files of the findings that it answers.
 */
files: Array<string>,
/**
 * Whether it gives up rows or history.
 */
loses: boolean,
/**
 * How many records the table loses or gets back by it; `null` if that cannot be told.
 */
recordsAtStake: number | null, };

/**
 * What a repair did or, in a dry run, would do.
 */
export type Repaired = {
/**
 * Whether the table was left as it is.
 */
dryRun: boolean,
/**
 * Whether the table is sound afterwards.
 */
ok: boolean,
/**
 * The steps that were taken.
 */
done: Array<RepairStep>,
/**
 * The steps that would lose something, and were not allowed to.
 */
withheld: Array<RepairStep>,
/**
 * What `validate` still finds.
 */
remaining: Array<Finding>, };

/**
 * How many buckets partitions are to have.
 */
export type RescaleOptions = {
/**
 * The number of buckets.
 */
buckets: number,
/**
 * Only the partitions that have all the values of one of these.
 */
partitions?: Array<{ [key in string]: string | null }>,
/**
 * The memory budget. The default is 1 GiB, of which only what is needed gets used.
 */
memoryBytes?: number,
/**
 * Only gives the tasks.
 */
dryRun: boolean, };

/**
 * What a rescale did or, in a dry run, would do.
 */
export type Rescaled = {
/**
 * One for each partition. Those of a dry run can be rescaled anywhere, side by side.
 */
tasks: Array<RescaleOptions>,
/**
 * Whether the table was left as it is.
 */
dryRun: boolean,
/**
 * False in a dry run, and if there was nothing to change.
 */
committed: boolean,
/**
 * The snapshot that holds the change or, if there is none, the newest.
 */
snapshot: number | null,
/**
 * The rows that were deleted, or given to write. A rollback does not count rows.
 */
rows: number,
/**
 * New data files. Of a dry run, only a rollback's are known.
 */
filesAdded: number,
/**
 * The size of the added files.
 */
bytesAdded: number,
/**
 * Data files that the table no longer holds. They stay in storage until their snapshots expire.
 */
filesRemoved: number,
/**
 * What to know about the result.
 */
notes: Array<string>,
/**
 * The same notes, each with a code and a severity.
 */
noteDetails: Array<Note>, };

/**
 * What to go back to. Exactly one of a snapshot, a tag and a time must be given.
 */
export type RollbackOptions = {
/**
 * Goes back to this snapshot.
 */
snapshot?: number,
/**
 * Goes back to this tag.
 */
tag?: string,
/**
 * Goes back to the snapshot that was the newest then. Text such as `2026-03-04 05:06` is in the writers' time zone
 * if that is named, and else in UTC.
 */
time: string | Date,
/**
 * Only reports what would be done.
 */
dryRun: boolean, };

/**
 * The order of the rows in a task's new files.
 */
export type RowOrder = {
/**
 * The columns that decide it.
 */
columns: Array<string>,
/**
 * Whether they count alike, along a curve. If not, rows rise by each in turn, with nulls first.
 */
clusters: boolean, };

/**
 * The branch to work on, and what the table's files do not tell.
 */
export type Setting = {
/**
 * Every call then works on this branch instead of `main`.
 */
branch?: string,
/**
 * The time zone of the JVMs that write the table, such as `Asia/Shanghai`.
 */
timeZone?: string,
/**
 * The version of their JDK, such as 17. It is needed only to store a float that JDKs spell differently.
 */
jdk?: number,
/**
 * Where the host's own store lies, such as `s3://lake/shop.db/orders`. Only Iceberg metadata needs it.
 */
address?: string,
/**
 * The addresses, such as `s3://bucket/data`, for which the host has a store besides the table's own.
 */
external: Array<string>,
/**
 * The catalog that holds the table. The host then has no store of its own for it, and opens those it is asked to.
 */
catalog?: CatalogSetting, };

/**
 * How much a finding matters.
 */
export type Severity = "error" | "warning";

/**
 * The tasks of one thread. Its JSON form is valid as [`CompactOptions`], unless the host [splits
 * buckets](Hooks::splits_buckets).
 */
export type Share = { plan: CompactionPlan, verify: boolean, execution: ExecutionOptions, };

/**
 * One commit, and the table as it left it.
 */
export type SnapshotInfo = {
/**
 * The snapshot's id.
 */
snapshot: number,
/**
 * The schema that it was committed with.
 */
schemaId: number,
/**
 * `APPEND`, `COMPACT`, `OVERWRITE` or `ANALYZE`.
 */
commitKind: string,
/**
 * In milliseconds since 1970.
 */
commitTimeMillis: number,
/**
 * The name that its writer gave itself.
 */
commitUser: string,
/**
 * The tags on it, by name.
 */
tags: Array<string>,
/**
 * If so, it can be read only by one of its tags.
 */
hasExpired: boolean,
/**
 * `null` if its manifests cannot be read.
 */
contents: Contents | null,
/**
 * `null` if the commit's own manifests cannot be read.
 */
changes: Changes | null, };

/**
 * What becomes of the spaces around text in a CSV cell without quotes.
 */
export type Spaces = "keep" | "trim";

/**
 * The state of some tables.
 */
export type Status = {
/**
 * The status of each table, in the order of their names.
 */
tables: Array<TableStatus>, };

/**
 * Where a catalog keeps a table's files, and what it lends to reach them.
 */
export type StoreAccess = {
/**
 * The table, as `db.table`.
 */
table: string,
/**
 * Its folder, such as `s3://lake/shop.db/orders` or `file:/lake/shop.db/orders`.
 */
address: string,
/**
 * The catalog's options for stores, such as `s3.endpoint`, with any credentials that it vends laid over them.
 */
options: { [key in string]: string },
/**
 * When vended credentials end, in milliseconds since 1970.
 */
expiresAtMillis: number | null, };

/**
 * The columns, keys and options of a new table.
 */
export type TableDefinition = {
/**
 * The columns in SQL, as in `id BIGINT NOT NULL, tags ARRAY<STRING>`.
 */
schema: string,
/**
 * These columns become NOT NULL. Unless the `bucket` option is set, the table gets one bucket.
 */
primaryKeys: Array<string>,
/**
 * If the primary key lacks one of these, a key may move between partitions, and the buckets are dynamic.
 */
partitionKeys: Array<string>,
/**
 * Paimon's table options.
 */
options: { [key in string]: string }, };

/**
 * A table's schema, options, snapshot and files.
 */
export type TableInfo = {
/**
 * The newest snapshot's id; `null` before the first commit.
 */
snapshot: number | null,
/**
 * `APPEND`, `COMPACT`, `OVERWRITE` or `ANALYZE`.
 */
commitKind: string | null,
/**
 * When that snapshot was committed, in milliseconds since 1970.
 */
commitTimeMillis: number | null,
/**
 * The newest schema's id.
 */
schemaId: number,
/**
 * The columns in order.
 */
columns: Array<ColumnInfo>,
/**
 * Empty for an append table.
 */
primaryKeys: Array<string>,
/**
 * Empty for a table without partitions.
 */
partitionKeys: Array<string>,
/**
 * The options that are set. Values that may be credentials are masked.
 */
options: { [key in string]: string },
/**
 * The buckets that hold files.
 */
buckets: Array<BucketInfo>,
/**
 * The names of the branch's tags; `null` if the store cannot list, and for a Rust planner.
 */
tags: Array<string> | null,
/**
 * The names of the table's branches besides `main`, likewise.
 */
branches: Array<string> | null,
/**
 * How many there are.
 */
files: number,
/**
 * The size of those files.
 */
bytes: number,
/**
 * Stored records, which include superseded rows and deletes.
 */
records: number,
/**
 * The most sorted runs that a reader of any one bucket must merge.
 */
maxSortedRuns: number, };

/**
 * What was done to one table.
 */
export type TableReport = {
/**
 * As `db.table`.
 */
name: string,
/**
 * How it ended.
 */
outcome: Outcome,
/**
 * The work, on all branches together.
 */
done: Done,
/**
 * Why it failed.
 */
error: Failure | null,
/**
 * What else to know.
 */
notes: Array<string>,
/**
 * The same notes, each with a code and a severity.
 */
noteDetails: Array<Note>, };

/**
 * The state of one table.
 */
export type TableStatus = {
/**
 * As `db.table`.
 */
name: string,
/**
 * Its folder within the store, such as `shop.db/orders`; empty if the store is the table, and `null` behind a catalog.
 */
folder: string | null,
/**
 * That of its worst branch.
 */
health: Health,
/**
 * What `maintain` would do, on any branch.
 */
due: Array<Chore>,
/**
 * Those of `main`; `null` if the table cannot be read that far.
 */
figures: Figures | null,
/**
 * Each branch, `main` first.
 */
branches: Array<BranchStatus>,
/**
 * Why it is unsupported or damaged.
 */
error: Failure | null,
/**
 * What else to know.
 */
notes: Array<string>,
/**
 * The same notes, each with a code and a severity.
 */
noteDetails: Array<Note>, };

/**
 * One tag.
 */
export type TagInfo = {
/**
 * Its name.
 */
name: string,
/**
 * The snapshot that it keeps.
 */
snapshot: number,
/**
 * When that was committed, in milliseconds since 1970.
 */
commitTimeMillis: number,
/**
 * When the tag may expire, on the wall clock of the table's writers; `null` if it stays.
 */
expiresLocalMillis: number | null, };

/**
 * What a task costs and gains. Metadata cannot tell how many records a merge makes one, so the plain figures
 * count none, and `forecast` has the ranges.
 */
export type TaskEstimate = {
/**
 * The size of the files that it rewrites, and of those that it must read for a changelog or lookups.
 */
bytes: number,
/**
 * The stored records of the files that it rewrites.
 */
records: number,
/**
 * Those among them that are known to be deleted, and go.
 */
deletedRecords: number,
/**
 * Requests to the store, erring upwards; verifying takes more.
 */
requests: number,
/**
 * The bucket's files before.
 */
filesBefore: number,
/**
 * The bucket's likely files after.
 */
filesAfter: number,
/**
 * The bucket's sorted runs before; 0 in an append table.
 */
sortedRunsBefore: number,
/**
 * The bucket's likely sorted runs after.
 */
sortedRunsAfter: number,
/**
 * The likely size of the new files.
 */
newBytes: number,
/**
 * What the bucket will hold or, for postponed rows, their whole partition.
 */
forecast: Forecast, };

/**
 * The options of a [`TieredPlanner`].
 */
export type TieredOptions = {
/**
 * How many runs start a compaction. By default `num-sorted-run.compaction-trigger`.
 */
maxSortedRuns?: number,
/**
 * By default `compaction.max-size-amplification-percent`.
 */
sizeAmplificationPercent?: number,
/**
 * By default `compaction.size-ratio`.
 */
sizeRatioPercent?: number, };

/**
 * What to check. By default, the metadata of every snapshot, tag and branch.
 */
export type ValidateOptions = {
/**
 * Checks only this snapshot.
 */
snapshot?: number,
/**
 * Checks only this tag.
 */
tag?: string,
/**
 * Also reads the data files of the newest snapshot, or of the one that is asked for. Not in the metadata build.
 */
deep: boolean,
/**
 * The memory budget for reading data files. The default is 1 GiB, of which only what is needed gets used.
 */
memoryBytes?: number, };

/**
 * The state of a table.
 */
export type Validation = {
/**
 * Whether no finding is an error.
 */
ok: boolean,
/**
 * Whether data files were read.
 */
deep: boolean,
/**
 * The newest snapshot, or the one that was asked for; `null` before the first commit.
 */
snapshot: number | null,
/**
 * The newest snapshot in which nothing is damaged, if there is one.
 */
newestWholeSnapshot: number | null,
/**
 * How much was looked at.
 */
checked: Checked,
/**
 * What was found, with the errors first.
 */
findings: Array<Finding>,
/**
 * What is sound but slow.
 */
advice: Array<Advice>,
/**
 * What was left out.
 */
notes: Array<string>,
/**
 * The same notes, each with a code and a severity.
 */
noteDetails: Array<Note>, };

/**
 * How to write. The defaults suit any file that can be read in only one way.
 */
export type WriteOptions = {
/**
 * The memory budget, of which half buffers rows, up to 256 MiB. The default is 1 GiB.
 */
memoryBytes?: number,
/**
 * The format of every file. By default each file's content tells.
 */
format?: InputFormat,
/**
 * The encoding of text that has no byte-order mark, such as `windows-1252`. The default is UTF-8.
 */
encoding?: string,
/**
 * How to read dates such as 03/04/2026.
 */
dateOrder?: DateOrder,
/**
 * How to read numbers such as 1,234.
 */
decimal?: DecimalMark,
/**
 * The earliest year that two digits can mean. By default they mean 1969 to 2029, and 30 to 68 are refused.
 */
earliestYear?: number,
/**
 * What becomes of spaces around unquoted text in CSV. By default they are refused, unless the file is plainly padded.
 */
spaces?: Spaces, };
