"""What operations return. Generated from the core's types by `npm run types`. Do not edit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

#: One kind of maintenance. They are done in this order.
Chore = Literal[
    "expire-partitions",
    "compact",
    "publish-iceberg",
    "create-tags",
    "expire-tags",
    "expire-consumers",
    "expire-snapshots",
]
#: What went wrong, told apart by what the caller should do about it.
ErrorCode = Literal[
    "corrupt",
    "invalid-input",
    "not-a-table",
    "memory-limit",
    "unsupported",
    "conflict",
    "storage",
    "aborted",
    "internal",
]
#: How a table is, from best to worst.
Health = Literal[
    "healthy",
    "needs-maintenance",
    "unsupported",
    "damaged",
]
#: What a note is about. Later releases may add codes.
NoteCode = Literal[
    "plan-not-runnable",
    "dropped-columns-stay",
    "rows-become-visible",
    "single-records-merged",
    "records-expire",
    "not-write-only",
    "format-changes",
    "indexes-left-out",
    "files-await-clustering",
    "no-partition-matches",
    "work-remains",
    "limits-too-low",
    "rows-await-compaction",
    "snapshot-kept",
    "journal-damaged",
    "orphans-kept",
    "store-cannot-list",
    "history-incomplete",
    "branch-unguarded",
    "input-empty",
    "input-skipped",
    "century-assumed",
    "other-writer-compacts",
    "partitions-kept",
    "tag-kept",
    "rescale-awaited",
    "not-maintained",
    "overtaken",
    "streams-skip",
    "rows-not-counted",
    "values-may-not-fit",
    "other",
]
#: How much a note matters.
NoteSeverity = Literal[
    "info",
    "warning",
]
#: How a table's maintenance ended, from best to worst.
Outcome = Literal[
    "nothing-to-do",
    "done",
    "postponed",
    "failed",
]
#: The stage that an operation has reached.
Phase = Literal[
    "read",
    "write",
    "rewrite",
    "verify",
    "commit",
    "validate",
    "remove",
    "history",
    "status",
]
#: How much a finding matters.
Severity = Literal[
    "error",
    "warning",
]


@dataclass(frozen=True, kw_only=True)
class Advice:
    """A way to make a sound table faster."""

    #: A stable name, such as `sorted-runs`. Later releases may add more.
    code: str
    #: The folder of the bucket that is worst off.
    file: str
    #: What is slow.
    message: str
    #: What to do about it.
    remedy: str


@dataclass(frozen=True, kw_only=True)
class Altered:
    """The schema that was made or, in a dry run, would be."""

    #: Whether the table was left as it is.
    dry_run: bool
    #: False if the table was as asked for already.
    changed: bool
    #: The schema's id.
    schema_id: int
    #: The columns of the new schema.
    columns: Sequence[ColumnInfo]
    #: What to know about the result.
    notes: Sequence[str]
    #: The same notes, each with a code and a severity.
    note_details: Sequence[Note]


@dataclass(frozen=True, kw_only=True)
class Bounds:
    """The least and the most that a figure can come to."""

    #: It will not be below this.
    least: int
    #: It will not be above this.
    most: int


@dataclass(frozen=True, kw_only=True)
class BranchInfo:
    """Another branch of the same table."""

    #: Its name.
    name: str
    #: Its newest snapshot; `None` before its first commit.
    snapshot: int | None
    #: The newest snapshot that both branches still have, if there is one.
    shared_snapshot: int | None


@dataclass(frozen=True, kw_only=True)
class BranchStatus:
    """The state of one branch."""

    #: The branch's name.
    name: str
    #: What `maintain` would do on it.
    due: Sequence[Chore]
    #: Its files may be those of other branches too.
    figures: Figures


@dataclass(frozen=True, kw_only=True)
class BucketFiles:
    """One bucket of one partition."""

    #: Its folder, relative to the table.
    directory: str
    #: The partition's values as text, by column.
    partition: Mapping[str, str | None]
    #: The bucket's number.
    bucket: int
    #: Where a full compaction puts its files; 0 in an append table.
    top_level: int
    #: How many sorted runs a reader must merge.
    sorted_runs: int
    #: With a primary key, the newest run first; without, in the order of reading.
    files: Sequence[FileInfo]


@dataclass(frozen=True, kw_only=True)
class BucketInfo:
    """One bucket of one partition."""

    #: The partition's values as text, by column.
    partition: Mapping[str, str | None]
    #: The bucket's number.
    bucket: int
    #: Its folder, relative to the table.
    directory: str
    #: How many sorted runs a reader must merge.
    sorted_runs: int
    #: The levels that hold files, lowest first.
    levels: Sequence[LevelInfo]


@dataclass(frozen=True, kw_only=True)
class Changes:
    """What a commit did to the data files."""

    #: The new files.
    added: FileSums
    #: The files that left the table.
    removed: FileSums
    #: The files that only changed their level.
    moved: FileSums


@dataclass(frozen=True, kw_only=True)
class Checked:
    """How much a validation looked at."""

    #: The number of snapshots, in all branches.
    snapshots: int
    #: The number of tags, in all branches.
    tags: int
    #: The number of branches, `main` included.
    branches: int
    #: The data files that were read.
    data_files: int
    #: Their records.
    records: int


@dataclass(frozen=True, kw_only=True)
class CleanResult:
    """The orphans that were removed or, in a dry run, would be."""

    #: Whether the table was left as it is.
    dry_run: bool
    #: How many there were.
    files: int
    #: The size of those files.
    bytes: int
    #: Their paths, relative to the table.
    paths: Sequence[str]
    #: Why no more was removed.
    notes: Sequence[str]
    #: The same notes, each with a code and a severity.
    note_details: Sequence[Note]


@dataclass(frozen=True, kw_only=True)
class ColumnInfo:
    """One column."""

    #: The name.
    name: str
    #: The type in SQL, such as `BIGINT NOT NULL`.
    type: str


@dataclass(frozen=True, kw_only=True)
class CommitResult:
    """What a commit did."""

    #: False if there was nothing to commit, or if the same messages had been committed before.
    committed: bool
    #: The (last) snapshot that holds the messages or, if there were none, the newest.
    snapshot: int | None
    #: The messages' data files.
    files: int
    #: The size of those files.
    bytes: int
    #: Their records, of which each key has one in a file.
    records: int
    #: What to know about the result.
    notes: Sequence[str]
    #: The same notes, each with a code and a severity.
    note_details: Sequence[Note]


@dataclass(frozen=True, kw_only=True)
class CompactionPlan:
    """What a compaction will do, and the state of the table that it was planned from."""

    version: int
    #: The planner's name.
    strategy: str
    #: The snapshot that was planned from; `None` before the first commit.
    snapshot: int | None
    #: The schema that new files are written in.
    schema_id: int
    #: The branch, and what those two numbers stood for. Version 1 lacks it.
    origin: Origin | None
    #: The table's files when it was planned.
    before: FileTotals
    #: What they are likely to be if no record replaces another.
    after: FileTotals | None
    #: The ranges that they will lie in.
    forecast: Forecast | None
    #: How to run the tasks.
    execution: ExecutionOptions | None
    #: What to know before running it.
    notes: Sequence[str]
    #: The same notes, each with a code and a severity.
    note_details: Sequence[Note]
    #: At most one for each bucket.
    tasks: Sequence[CompactionTask]


@dataclass(frozen=True, kw_only=True)
class CompactionResult:
    """What a compaction did."""

    #: False if the table needed nothing.
    committed: bool
    #: The new snapshot's id or, if there is none, the one that was planned from.
    snapshot: int | None
    #: The table's files just before the commit.
    before: FileTotals
    #: The table's files just after it.
    after: FileTotals
    #: Old files that were merged into new ones.
    files_rewritten: int
    #: How many new files it wrote.
    files_written: int
    #: Files that only changed their level.
    files_moved: int
    #: Whether the new files were read back and compared with the old.
    verified: bool
    #: The plan's notes.
    notes: Sequence[str]
    #: The same notes, each with a code and a severity.
    note_details: Sequence[Note]


@dataclass(frozen=True, kw_only=True)
class CompactionTask:
    """The work on one bucket."""

    #: The bucket's folder, relative to the table.
    directory: str
    #: Why the bucket needs it.
    reason: str
    #: The level that all of the task's files end at.
    output_level: int
    #: Groups of files; each group is merged into new files.
    rewrites: Sequence[Sequence[PlannedFile]]
    #: Files that only change their level.
    moves: Sequence[PlannedFile]
    #: What it will cost and gain.
    estimate: TaskEstimate | None
    #: For a postponed bucket, what becomes of the other buckets of its partition.
    placement: Placement | None
    #: In an append table, the order that each group's rows are put into.
    order: RowOrder | None
    #: For each column of that order, how much the bucket's files overlap.
    overlaps: Sequence[Overlap]


@dataclass(frozen=True, kw_only=True)
class Contents:
    """The live data files of a snapshot."""

    #: The records that are known to be retractions or in deletion vectors.
    deleted_records: int
    #: How many there are.
    files: int
    #: The size of those files.
    bytes: int
    #: Their stored records.
    records: int


@dataclass(frozen=True, kw_only=True)
class CreatedBranch:
    """The branch that was made or, in a dry run, would be."""

    #: Whether the table was left as it is.
    dry_run: bool
    #: Its name.
    name: str
    #: The tag of `main` that it begins at; `None` if it is empty.
    tag: TagInfo | None


@dataclass(frozen=True, kw_only=True)
class CreatedTag:
    """The tag that was made or, in a dry run, would be."""

    #: Whether the table was left as it is.
    dry_run: bool
    #: False if the snapshot had this tag already.
    is_new: bool
    #: Its name.
    name: str
    #: The snapshot that it keeps.
    snapshot: int
    #: When that was committed, in milliseconds since 1970.
    commit_time_millis: int
    #: When the tag may expire, on the wall clock of the table's writers; `None` if it stays.
    expires_local_millis: int | None


@dataclass(frozen=True, kw_only=True)
class Deleted:
    """What deleting a tag or a branch removed or, in a dry run, would remove."""

    #: Whether the table was left as it is.
    dry_run: bool
    #: How many files were removed, its own included.
    files: int
    #: The size of those files.
    bytes: int
    #: Their paths, relative to the table.
    paths: Sequence[str]
    #: What else to know.
    notes: Sequence[str]
    #: The same notes, each with a code and a severity.
    note_details: Sequence[Note]


@dataclass(frozen=True, kw_only=True)
class Done:
    """The work on one table."""

    #: The folders of the partitions that expired.
    partitions_dropped: Sequence[str]
    #: The old files that compactions merged, or moved to another level.
    files_compacted: int
    #: The files that took their place.
    files_written: int
    #: The size of those that were merged.
    bytes_rewritten: int
    #: The names of new automatic tags.
    tags_created: Sequence[str]
    #: The names of the tags that expired.
    tags_expired: Sequence[str]
    #: The names of the consumers that expired.
    consumers_expired: Sequence[str]
    #: How many snapshots expired.
    snapshots_expired: int
    #: How many long-lived changelogs expired.
    changelogs_expired: int
    #: How many orphans were removed.
    orphans_removed: int
    #: The size of all the files that were removed.
    bytes_freed: int
    #: Whether Iceberg metadata that was behind the table has caught up.
    iceberg_published: bool


@dataclass(frozen=True, kw_only=True)
class Edited:
    """What an overwrite, a delete or a rollback did or, in a dry run, would do."""

    #: Whether the table was left as it is.
    dry_run: bool
    #: False in a dry run, and if there was nothing to change.
    committed: bool
    #: The snapshot that holds the change or, if there is none, the newest.
    snapshot: int | None
    #: The rows that were deleted, or given to write. A rollback does not count rows.
    rows: int
    #: New data files. Of a dry run, only a rollback's are known.
    files_added: int
    #: The size of the added files.
    bytes_added: int
    #: Data files that the table no longer holds. They stay in storage until their snapshots expire.
    files_removed: int
    #: What to know about the result.
    notes: Sequence[str]
    #: The same notes, each with a code and a severity.
    note_details: Sequence[Note]


@dataclass(frozen=True, kw_only=True)
class Erased:
    """What went with the rows or, in a dry run, would go. After a real run, no stored file holds a copy."""

    #: Whether the table was left as it is.
    dry_run: bool
    #: The table's rows that matched. There may be copies of rows that were deleted earlier too.
    rows: int
    #: The stored files that held a copy, manifests among them.
    files: int
    #: How many snapshots expired. A dry run does not count those that the erasure itself makes.
    snapshots: int
    #: How many long-lived changelogs expired.
    changelogs: int
    #: The tags that were deleted.
    tags: Sequence[str]
    #: The branches that were deleted.
    branches: Sequence[str]
    #: The consumers that were deleted.
    consumers: Sequence[str]
    #: The paths of the files that held a copy although no snapshot named them.
    orphans: Sequence[str]
    #: How many data files were searched.
    files_scanned: int
    #: The newest snapshot.
    snapshot: int | None


@dataclass(frozen=True, kw_only=True)
class ExecutionOptions:
    """How new files are written. It travels in the plan. What is `None` follows the table's own options."""

    #: A new file ends at this size, instead of `target-file-size`.
    target_file_bytes: int | None
    #: A new file ends at this many records.
    target_file_rows: int | None
    #: A row group ends at this size, or at a quarter of the memory budget.
    row_group_bytes: int | None
    #: The most rows of a file that are decoded at a time.
    batch_rows: int | None
    #: The memory budget, unless whoever runs a task gives their own.
    memory_bytes: int | None


@dataclass(frozen=True, kw_only=True)
class ExpireResult:
    """What an expiry removed or, in a dry run, would remove."""

    #: Whether the table was left as it is.
    dry_run: bool
    #: How many snapshots expired.
    snapshots: int
    #: How many long-lived changelogs expired.
    changelogs: int
    #: The names of the automatic tags that were made first.
    tags_created: Sequence[str]
    #: The names of the tags that expired. Only a table with automatic tags loses any.
    tags_expired: Sequence[str]
    #: The oldest snapshot that is kept; `None` before the first commit.
    earliest_snapshot: int | None
    #: How many files were removed, those of the snapshots included.
    files: int
    #: The size of those files.
    bytes: int
    #: Their paths, relative to the table.
    paths: Sequence[str]
    #: Why no more was removed.
    notes: Sequence[str]
    #: The same notes, each with a code and a severity.
    note_details: Sequence[Note]


@dataclass(frozen=True, kw_only=True)
class Failure:
    """Why a table could not be looked at or maintained."""

    #: The kind of error.
    code: ErrorCode
    #: What went wrong, with the file.
    message: str
    #: The file concerned, relative to the table.
    file: str | None
    #: What to do about it.
    hint: str | None


@dataclass(frozen=True, kw_only=True)
class Figures:
    """The state of one branch."""

    #: The snapshots that are kept.
    snapshots: int
    #: The live data files.
    files: int
    #: The size of those files.
    bytes: int
    #: Those below `target-file-size` × `compaction.small-file-ratio` that share their bucket with another such.
    small_files: int
    #: The most sorted runs that a reader of any one bucket must merge.
    max_sorted_runs: int
    #: The records that readers skip until a compaction.
    invisible_rows: int
    #: What the compaction that is due would read.
    bytes_to_rewrite: int
    #: The partitions that are past `partition.expiration-time`.
    overdue_partitions: int
    #: The automatic tags that are yet to be made.
    missing_tags: int
    #: The tags that are too many or too old.
    overdue_tags: int
    #: The consumers that are past `consumer.expiration-time`.
    overdue_consumers: int
    #: The snapshots and changelogs that the table's retention lets go.
    overdue_snapshots: int
    #: What expiring those tags, consumers and snapshots would free now.
    reclaimable_bytes: int
    #: The partitions whose files were written for another number of buckets than the option `bucket` names.
    partitions_awaiting_rescale: int


@dataclass(frozen=True, kw_only=True)
class FileInfo:
    """One live data file."""

    #: Relative to the table.
    path: str
    #: The last part of the path.
    name: str
    #: Level 0 holds what has not been compacted.
    level: int
    #: The size of the file.
    bytes: int
    #: Its stored records.
    records: int
    #: Those of them that are retractions or in its deletion vector; `None` if unknown.
    deleted_records: int | None
    #: By its writer's clock, in milliseconds since 1970.
    created_millis: int | None
    #: Its first key, as text; empty in an append table.
    min_key: str
    #: Its last key, as text.
    max_key: str
    #: Its place within the bucket's keys or, without a key, rows, from 0 to 1. Ranges overlap where the keys do.
    key_range: tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class FileList:
    """A table's live data files at one snapshot."""

    #: `None` before the first commit.
    snapshot: int | None
    #: The oldest snapshot that has not expired. Finding it takes requests, so a Rust planner is not told.
    earliest_snapshot: int | None
    #: False for an append table.
    has_primary_key: bool
    #: The buckets that hold files.
    buckets: Sequence[BucketFiles]


@dataclass(frozen=True, kw_only=True)
class FileSums:
    """Sums over some data files."""

    #: How many there are.
    files: int
    #: The size of those files.
    bytes: int
    #: Their stored records.
    records: int


@dataclass(frozen=True, kw_only=True)
class FileTotals:
    """Sums over a table's live data files."""

    #: How many there are.
    files: int
    #: The size of those files.
    bytes: int
    #: Stored records, which include superseded rows and deletes.
    records: int
    #: The most sorted runs that a reader of any one bucket must merge.
    max_sorted_runs: int


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One thing that is wrong with one file."""

    #: A stable name, such as `file-missing`. Later releases may add more.
    code: str
    #: How much it matters.
    severity: Severity
    #: Relative to the table.
    file: str
    #: What is wrong.
    message: str
    #: What to do about it.
    remedy: str
    #: The path of the newest snapshot or tag that it affects; `None` if it concerns no particular one.
    used_by: str | None


@dataclass(frozen=True, kw_only=True)
class Forecast:
    """What a bucket or a table will hold."""

    #: The live data files.
    files: Bounds
    #: Their stored records.
    records: Bounds
    #: Those of them that are retractions or in deletion vectors.
    deleted_records: Bounds
    #: The most sorted runs that a reader of any one bucket must merge; 0 in an append table.
    max_sorted_runs: Bounds


@dataclass(frozen=True, kw_only=True)
class History:
    """A branch's past."""

    #: Oldest first. They include the expired snapshots that a tag keeps.
    snapshots: Sequence[SnapshotInfo]
    #: The table's other branches, which include `main` if this is the history of another.
    branches: Sequence[BranchInfo]
    #: What is left out, and why.
    notes: Sequence[str]
    #: The same notes, each with a code and a severity.
    note_details: Sequence[Note]


@dataclass(frozen=True, kw_only=True)
class LevelInfo:
    """The files at one level of a bucket."""

    #: Level 0 holds what has not been compacted.
    level: int
    #: How many files there are.
    files: int
    #: The size of those files.
    bytes: int
    #: Their stored records.
    records: int


@dataclass(frozen=True, kw_only=True)
class MaintainResult:
    """What a run did or, in a dry run, would do."""

    #: Whether the tables were left as they are.
    dry_run: bool
    #: Whether the caller stopped the run. The tables that it did not finish are postponed.
    stopped: bool
    #: The requests to stores and the catalog.
    requests: int
    #: A report on each table, in the order of their names.
    tables: Sequence[TableReport]


@dataclass(frozen=True, kw_only=True)
class Note:
    """A remark on a plan or a result."""

    #: What it is about. Programs should go by this, since the wording may change.
    code: NoteCode
    #: How much it matters.
    severity: NoteSeverity
    #: A sentence for people.
    message: str


@dataclass(frozen=True, kw_only=True)
class Origin:
    """It goes with the numbers of a snapshot and a schema, which plans and messages hold themselves."""

    branch: str
    #: `None` before the first commit.
    snapshot_hash: str | None
    schema_hash: str


@dataclass(frozen=True, kw_only=True)
class Overlap:
    """With how many other files of its bucket a file shares values of a column, on average. A filter opens about as
    many.
    """

    #: The column's name.
    column: str
    #: By the files' statistics. A file without any overlaps all others.
    before: float
    #: What is likely, if the column has many distinct values and does not depend on the others.
    after: float


@dataclass(frozen=True, kw_only=True)
class Placement:
    """Where postponed rows go."""

    #: How many real buckets the partition has, or gets.
    buckets: int
    #: Whether each is then compacted fully, which may rewrite any of its files. If not, each only gains files.
    merges: bool


@dataclass(frozen=True, kw_only=True)
class PlannedFile:
    """A live data file."""

    #: Its name within the bucket's folder.
    name: str
    #: Its level before the compaction.
    level: int
    #: The size of the file.
    bytes: int
    #: Its stored records.
    records: int


@dataclass(frozen=True, kw_only=True)
class Progress:
    """How far the current phase has come."""

    #: What the operation is doing.
    phase: Phase
    #: What has been handled so far in this phase: records, unless the phase says otherwise.
    done: int
    #: What there is to handle in this phase; zero where that is not known.
    total: int


@dataclass(frozen=True, kw_only=True)
class RepairStep:
    """One thing that a repair does."""

    #: A stable name, such as `hints`. Later releases may add more.
    code: str
    #: What it does and what that costs, for people.
    description: str
    #: The files of the findings that it answers.
    files: Sequence[str]
    #: Whether it gives up rows or history.
    loses: bool
    #: How many records the table loses or gets back by it; `None` if that cannot be told.
    records_at_stake: int | None


@dataclass(frozen=True, kw_only=True)
class Repaired:
    """What a repair did or, in a dry run, would do."""

    #: Whether the table was left as it is.
    dry_run: bool
    #: Whether the table is sound afterwards.
    ok: bool
    #: The steps that were taken.
    done: Sequence[RepairStep]
    #: The steps that would lose something, and were not allowed to.
    withheld: Sequence[RepairStep]
    #: What `validate` still finds.
    remaining: Sequence[Finding]


@dataclass(frozen=True, kw_only=True)
class RescaleOptions:
    """How many buckets partitions are to have."""

    #: The number of buckets.
    buckets: int
    #: Only the partitions that have all the values of one of these.
    partitions: Sequence[Mapping[str, str | None]]
    #: The memory budget. The default is 1 GiB, of which only what is needed gets used.
    memory_bytes: int | None
    #: Only gives the tasks.
    dry_run: bool


@dataclass(frozen=True, kw_only=True)
class Rescaled:
    """What a rescale did or, in a dry run, would do."""

    #: One for each partition. Those of a dry run can be rescaled anywhere, side by side.
    tasks: Sequence[RescaleOptions]
    #: Whether the table was left as it is.
    dry_run: bool
    #: False in a dry run, and if there was nothing to change.
    committed: bool
    #: The snapshot that holds the change or, if there is none, the newest.
    snapshot: int | None
    #: The rows that were deleted, or given to write. A rollback does not count rows.
    rows: int
    #: New data files. Of a dry run, only a rollback's are known.
    files_added: int
    #: The size of the added files.
    bytes_added: int
    #: Data files that the table no longer holds. They stay in storage until their snapshots expire.
    files_removed: int
    #: What to know about the result.
    notes: Sequence[str]
    #: The same notes, each with a code and a severity.
    note_details: Sequence[Note]


@dataclass(frozen=True, kw_only=True)
class RowOrder:
    """The order of the rows in a task's new files."""

    #: The columns that decide it.
    columns: Sequence[str]
    #: Whether they count alike, along a curve. If not, rows rise by each in turn, with nulls first.
    clusters: bool


@dataclass(frozen=True, kw_only=True)
class SnapshotInfo:
    """One commit, and the table as it left it."""

    #: The snapshot's id.
    snapshot: int
    #: The schema that it was committed with.
    schema_id: int
    #: `APPEND`, `COMPACT`, `OVERWRITE` or `ANALYZE`.
    commit_kind: str
    #: In milliseconds since 1970.
    commit_time_millis: int
    #: The name that its writer gave itself.
    commit_user: str
    #: The tags on it, by name.
    tags: Sequence[str]
    #: If so, it can be read only by one of its tags.
    has_expired: bool
    #: `None` if its manifests cannot be read.
    contents: Contents | None
    #: `None` if the commit's own manifests cannot be read.
    changes: Changes | None


@dataclass(frozen=True, kw_only=True)
class Status:
    """The state of some tables."""

    #: The status of each table, in the order of their names.
    tables: Sequence[TableStatus]


@dataclass(frozen=True, kw_only=True)
class TableInfo:
    """A table's schema, options, snapshot and files."""

    #: The newest snapshot's id; `None` before the first commit.
    snapshot: int | None
    #: `APPEND`, `COMPACT`, `OVERWRITE` or `ANALYZE`.
    commit_kind: str | None
    #: When that snapshot was committed, in milliseconds since 1970.
    commit_time_millis: int | None
    #: The newest schema's id.
    schema_id: int
    #: The columns in order.
    columns: Sequence[ColumnInfo]
    #: Empty for an append table.
    primary_keys: Sequence[str]
    #: Empty for a table without partitions.
    partition_keys: Sequence[str]
    #: The options that are set. Values that may be credentials are masked.
    options: Mapping[str, str]
    #: The buckets that hold files.
    buckets: Sequence[BucketInfo]
    #: The names of the branch's tags; `None` if the store cannot list, and for a Rust planner.
    tags: Sequence[str] | None
    #: The names of the table's branches besides `main`, likewise.
    branches: Sequence[str] | None
    #: How many there are.
    files: int
    #: The size of those files.
    bytes: int
    #: Stored records, which include superseded rows and deletes.
    records: int
    #: The most sorted runs that a reader of any one bucket must merge.
    max_sorted_runs: int


@dataclass(frozen=True, kw_only=True)
class TableReport:
    """What was done to one table."""

    #: As `db.table`.
    name: str
    #: How it ended.
    outcome: Outcome
    #: The work, on all branches together.
    done: Done
    #: Why it failed.
    error: Failure | None
    #: What else to know.
    notes: Sequence[str]
    #: The same notes, each with a code and a severity.
    note_details: Sequence[Note]


@dataclass(frozen=True, kw_only=True)
class TableStatus:
    """The state of one table."""

    #: As `db.table`.
    name: str
    #: Its folder within the store, such as `shop.db/orders`; empty if the store is the table, and `None` behind a
    #: catalog.
    folder: str | None
    #: That of its worst branch.
    health: Health
    #: What `maintain` would do, on any branch.
    due: Sequence[Chore]
    #: Those of `main`; `None` if the table cannot be read that far.
    figures: Figures | None
    #: Each branch, `main` first.
    branches: Sequence[BranchStatus]
    #: Why it is unsupported or damaged.
    error: Failure | None
    #: What else to know.
    notes: Sequence[str]
    #: The same notes, each with a code and a severity.
    note_details: Sequence[Note]


@dataclass(frozen=True, kw_only=True)
class TagInfo:
    """One tag."""

    #: Its name.
    name: str
    #: The snapshot that it keeps.
    snapshot: int
    #: When that was committed, in milliseconds since 1970.
    commit_time_millis: int
    #: When the tag may expire, on the wall clock of the table's writers; `None` if it stays.
    expires_local_millis: int | None


@dataclass(frozen=True, kw_only=True)
class TaskEstimate:
    """What a task costs and gains. Metadata cannot tell how many records a merge makes one, so the plain figures count
    none, and `forecast` has the ranges.
    """

    #: The size of the files that it rewrites, and of those that it must read for a changelog or lookups.
    bytes: int
    #: The stored records of the files that it rewrites.
    records: int
    #: Those among them that are known to be deleted, and go.
    deleted_records: int
    #: Requests to the store, erring upwards; verifying takes more.
    requests: int
    #: The bucket's files before.
    files_before: int
    #: The bucket's likely files after.
    files_after: int
    #: The bucket's sorted runs before; 0 in an append table.
    sorted_runs_before: int
    #: The bucket's likely sorted runs after.
    sorted_runs_after: int
    #: The likely size of the new files.
    new_bytes: int
    #: What the bucket will hold or, for postponed rows, their whole partition.
    forecast: Forecast


@dataclass(frozen=True, kw_only=True)
class Validation:
    """The state of a table."""

    #: Whether no finding is an error.
    ok: bool
    #: Whether data files were read.
    deep: bool
    #: The newest snapshot, or the one that was asked for; `None` before the first commit.
    snapshot: int | None
    #: The newest snapshot in which nothing is damaged, if there is one.
    newest_whole_snapshot: int | None
    #: How much was looked at.
    checked: Checked
    #: What was found, with the errors first.
    findings: Sequence[Finding]
    #: What is sound but slow.
    advice: Sequence[Advice]
    #: What was left out.
    notes: Sequence[str]
    #: The same notes, each with a code and a severity.
    note_details: Sequence[Note]
