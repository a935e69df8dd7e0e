"""One table, and every operation on it."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, TypeVar

from . import _pypaimon, results
from ._decoding import decode
from ._input import Rows, input_of
from ._location import Location, Options, location_of
from ._running import Call
from ._values import (
    Names,
    Partition,
    Value,
    condition,
    literal,
    millis,
    name_operand,
    names,
    option_values,
    options_of,
    partitions_of,
    to_json,
)
from .errors import InvalidInputError, error_of
from .messages import CommitMessage, Messages, messages_of, messages_to_json
from .options import OnNotes, OnProgress, Planning, Threads, Writing, planning_options, writing_options
from .plans import Plan, plan_of
from .scan import Scan
from .warehouse import Warehouse

if TYPE_CHECKING:
    from typing_extensions import Unpack

T = TypeVar("T")


class Table:
    """A Paimon table. It holds no state: each call looks at the table afresh. Threads may share it, and it pickles.

    Unless a call takes a `snapshot` or a `tag`, it works on the newest snapshot. With `dry_run` it changes nothing.
    """

    def __init__(self, location: Location) -> None:
        self._location = location

    def __repr__(self) -> str:
        return f"Table({self._location!r})"

    def info(self, *, snapshot: int | None = None, tag: str | None = None) -> results.TableInfo:
        """The schema, options, snapshot and files by level."""
        return self._run(results.TableInfo, "info", snapshot=snapshot, tag=tag)

    def files(self, *, snapshot: int | None = None, tag: str | None = None) -> results.FileList:
        """Each live data file, as a planner sees them."""
        return self._run(results.FileList, "files", snapshot=snapshot, tag=tag)

    def history(self, limit: int | None = None, *, on_progress: OnProgress = None) -> results.History:
        """The snapshots, oldest first, with their tags; and the other branches."""
        return self._run(results.History, "history", on_progress=on_progress, limit=limit)

    def status(self) -> results.TableStatus:
        """The table's health, and what is due on any branch."""
        return self._alone().status().tables[0]

    def validate(
        self,
        *,
        deep: bool = False,
        snapshot: int | None = None,
        tag: str | None = None,
        memory_bytes: int | None = None,
        on_progress: OnProgress = None,
    ) -> results.Validation:
        """Looks for damage in the metadata and, if `deep`, in the data files."""
        options: dict[str, Any] = dict(deep=deep, snapshot=snapshot, tag=tag, memory_bytes=memory_bytes)
        return self._run(results.Validation, "validate", on_progress=on_progress, **options)

    def scan(
        self,
        columns: Names = None,
        *,
        where: str | None = None,
        params: Sequence[Value] = (),
        limit: int | None = None,
        snapshot: int | None = None,
        tag: str | None = None,
        memory_bytes: int | None = None,
    ) -> Scan:
        """The merged rows. `where` is SQL, and each `?` in it stands for one of `params`."""
        if where is None and params:
            raise InvalidInputError("params need a condition in where")
        options = options_of(
            columns=names(columns),
            where=None if where is None else condition(where, params),
            limit=limit,
            snapshot=snapshot,
            tag=tag,
            memory_bytes=memory_bytes,
        )
        Call(name="check_read", options=options).run(self._location)
        return Scan(self._location, Call(name="read", options=options))

    def get(
        self, key: Mapping[str, Value], columns: Names = None, *, snapshot: int | None = None, tag: str | None = None
    ) -> dict[str, Any] | None:
        """The row with these values in the columns of its primary key, in the form that `Scan.rows` gives."""
        if not isinstance(key, Mapping):
            raise TypeError("a key must be a mapping, such as {'id': 7}")
        values = {column: literal(value) for column, value in key.items()}
        options = options_of(key=values, columns=names(columns), snapshot=snapshot, tag=tag)
        rows = list(Scan(self._location, Call(name="read", options=options)).rows())
        return rows[0] if rows else None

    def diff(self, start: int | str, end: int | str, *, memory_bytes: int | None = None) -> Scan:
        """The rows that differ between two snapshots or tags. A first column `_kind` says how."""
        versions = [{"tag" if isinstance(version, str) else "snapshot": version} for version in (start, end)]
        for version in versions:
            Call(name="check_read", options=version).run(self._location)
        options = {"from": versions[0], "to": versions[1], **options_of(memory_bytes=memory_bytes)}
        return Scan(self._location, Call(name="diff", options=options))

    def maintain(
        self,
        *,
        max_bytes: int | None = None,
        max_requests: int | None = None,
        max_time: timedelta | None = None,
        memory_bytes: int | None = None,
        threads: Threads = "auto",
        dry_run: bool = False,
        on_progress: OnProgress = None,
    ) -> results.TableReport:
        """Compacts, tags, expires and cleans every branch, as the table's options ask. A failure raises."""
        result = self._alone().maintain(
            max_bytes=max_bytes,
            max_requests=max_requests,
            max_time=max_time,
            memory_bytes=memory_bytes,
            threads=threads,
            dry_run=dry_run,
            on_progress=on_progress,
        )
        return unless_failed(result.tables[0])

    def plan(self, *, snapshot: int | None = None, tag: str | None = None, **planning: Unpack[Planning]) -> Plan:
        """What a compaction would do. Nothing is written."""
        options, select = planning_options(planning)
        options |= options_of(snapshot=snapshot, tag=tag)
        return plan_of(Call(name="plan", options=options, select=select).run(self._location))

    def compact(
        self,
        plan: Plan | None = None,
        *,
        verify: bool = False,
        threads: Threads = "auto",
        on_progress: OnProgress = None,
        on_notes: OnNotes = None,
        **planning: Unpack[Planning],
    ) -> results.CompactionResult:
        """Plans, rewrites and commits one snapshot. With `verify`, only if old and new files hold the same rows."""
        call = _compaction("compact", plan, planning, verify, threads, on_progress, on_notes)
        return decode(results.CompactionResult, call.run(self._location))

    def compact_dry_run(self, plan: Plan | None = None, *, verify: bool = False, **planning: Unpack[Planning]) -> Plan:
        """The plan that `compact` would run, or its refusal."""
        return plan_of(_compaction("compact_dry_run", plan, planning, verify, 1).run(self._location))

    def execute(
        self,
        plan: Plan | None = None,
        *,
        verify: bool = False,
        threads: Threads = "auto",
        on_progress: OnProgress = None,
        on_notes: OnNotes = None,
        **planning: Unpack[Planning],
    ) -> list[CommitMessage]:
        """As `compact`, but gives the messages instead of committing them."""
        call = _compaction("execute", plan, planning, verify, threads, on_progress, on_notes)
        return messages_of(call.run(self._location))

    def commit(self, messages: Messages) -> results.CommitResult:
        """Makes the messages' files visible. Committing the same messages again changes nothing."""
        return self._run(results.CommitResult, "commit", messages_to_json(messages).encode())

    def append(self, rows: Rows, *, on_progress: OnProgress = None, **writing: Unpack[Writing]) -> results.CommitResult:
        """Writes rows and commits them. With a primary key, they merge with those that the table has."""
        Call(name="check_commit").run(self._location)
        notes: list[results.Note] = []
        result = self.commit(self.write(rows, on_progress=on_progress, on_notes=notes.extend, **writing))
        notes += result.note_details
        return dataclasses.replace(result, notes=[note.message for note in notes], note_details=notes)

    def write(
        self, rows: Rows, *, on_progress: OnProgress = None, on_notes: OnNotes = None, **writing: Unpack[Writing]
    ) -> list[CommitMessage]:
        """Writes rows into new files, which no reader sees until the messages are given to `commit`."""
        options = writing_options(writing)
        call = Call(name="write", options=options, rows=input_of(rows), on_progress=on_progress, on_notes=on_notes)
        written = call.run(self._location)
        if on_notes and written["notes"]:
            on_notes([decode(results.Note, note) for note in written["notes"]])
        return messages_of(written["messages"])

    def write_dry_run(self, rows: Rows, **writing: Unpack[Writing]) -> results.Edited:
        """Checks the rows as `write` would, and counts them."""
        call = Call(name="write_dry_run", options=writing_options(writing), rows=input_of(rows))
        return decode(results.Edited, call.run(self._location))

    def overwrite(
        self,
        rows: Rows,
        *,
        partitions: Partition | Iterable[Partition] | None = None,
        dry_run: bool = False,
        on_progress: OnProgress = None,
        **writing: Unpack[Writing],
    ) -> results.Edited:
        """Replaces these partitions. By default it is those that get rows or, without partitions, the whole table."""
        options = options_of(input=writing_options(writing), partitions=partitions_of(partitions), dry_run=dry_run)
        call = Call(name="overwrite", options=options, rows=input_of(rows), on_progress=on_progress)
        return decode(results.Edited, call.run(self._location))

    def delete(
        self,
        where: str,
        params: Sequence[Value] = (),
        *,
        memory_bytes: int | None = None,
        dry_run: bool = False,
        on_progress: OnProgress = None,
    ) -> results.Edited:
        """Deletes the rows that match. Older snapshots still hold them."""
        operand = to_json(condition(where, params)).encode()
        return self._run(results.Edited, "delete", operand, on_progress, memory_bytes=memory_bytes, dry_run=dry_run)

    def erase(
        self,
        where: str,
        params: Sequence[Value] = (),
        *,
        drop_tags: bool = False,
        drop_branches: bool = False,
        drop_consumers: bool = False,
        older_than: timedelta | None = None,
        memory_bytes: int | None = None,
        dry_run: bool = False,
        on_progress: OnProgress = None,
    ) -> results.Erased:
        """Deletes the rows that match, and removes every stored copy with the history that holds one."""
        return self._run(
            results.Erased,
            "erase",
            to_json(condition(where, params)).encode(),
            on_progress,
            drop_tags=drop_tags,
            drop_branches=drop_branches,
            drop_consumers=drop_consumers,
            older_than_millis=millis("older_than", older_than),
            memory_bytes=memory_bytes,
            dry_run=dry_run,
        )

    def rollback(
        self,
        snapshot: int | None = None,
        *,
        tag: str | None = None,
        time: datetime | str | None = None,
        dry_run: bool = False,
        on_progress: OnProgress = None,
    ) -> results.Edited:
        """Commits a new snapshot with the rows of an older one. A naive `time` is local, as elsewhere in Python."""
        when = time.astimezone().isoformat(timespec="milliseconds") if isinstance(time, datetime) else time
        options: dict[str, Any] = dict(snapshot=snapshot, tag=tag, time=when, dry_run=dry_run)
        return self._run(results.Edited, "rollback", on_progress=on_progress, **options)

    def alter(
        self,
        *,
        add: Names = None,
        drop: Names = None,
        rename: Mapping[str, str] | None = None,
        retype: Names = None,
        set: Options | None = None,
        reset: Names = None,
        dry_run: bool = False,
    ) -> results.Altered:
        """Changes columns and options. `add` and `retype` take SQL, such as `note STRING`."""
        return self._run(
            results.Altered,
            "alter",
            add=names(add),
            drop=names(drop),
            rename=rename,
            retype=names(retype),
            set=option_values(set),
            reset=names(reset),
            dry_run=dry_run,
        )

    def rescale(
        self,
        buckets: int,
        *,
        partitions: Partition | Iterable[Partition] | None = None,
        memory_bytes: int | None = None,
        dry_run: bool = False,
        on_progress: OnProgress = None,
    ) -> results.Rescaled:
        """Rewrites partitions to this number of buckets."""
        options: dict[str, Any] = dict(partitions=partitions_of(partitions), memory_bytes=memory_bytes, dry_run=dry_run)
        return self._run(results.Rescaled, "rescale", on_progress=on_progress, buckets=buckets, **options)

    def repair(
        self,
        *,
        allow_loss: bool = False,
        deep: bool = False,
        memory_bytes: int | None = None,
        dry_run: bool = False,
        on_progress: OnProgress = None,
    ) -> results.Repaired:
        """Mends what `validate` finds. Steps that give up rows or history need `allow_loss`."""
        options: dict[str, Any] = dict(allow_loss=allow_loss, deep=deep, memory_bytes=memory_bytes, dry_run=dry_run)
        return self._run(results.Repaired, "repair", on_progress=on_progress, **options)

    def expire(
        self,
        *,
        retain: int | None = None,
        older_than: timedelta | None = None,
        dry_run: bool = False,
        on_progress: OnProgress = None,
    ) -> results.ExpireResult:
        """Drops old snapshots, and the files that only they need. By default the table's retention decides."""
        options: dict[str, Any] = dict(retain=retain, older_than_millis=millis("older_than", older_than))
        return self._run(results.ExpireResult, "expire", on_progress=on_progress, dry_run=dry_run, **options)

    def clean(
        self, *, older_than: timedelta | None = None, dry_run: bool = False, on_progress: OnProgress = None
    ) -> results.CleanResult:
        """Removes files that no snapshot names, once they are a day old."""
        age = millis("older_than", older_than)
        return self._run(results.CleanResult, "clean", on_progress=on_progress, older_than_millis=age, dry_run=dry_run)

    def tags(self) -> list[results.TagInfo]:
        """The branch's tags."""
        return [decode(results.TagInfo, tag) for tag in Call(name="tags").run(self._location)]

    def create_tag(
        self, name: str, snapshot: int | None = None, *, retain: timedelta | None = None, dry_run: bool = False
    ) -> results.CreatedTag:
        """Keeps a snapshot under a name."""
        options: dict[str, Any] = dict(snapshot=snapshot, retain_millis=millis("retain", retain), dry_run=dry_run)
        return self._run(results.CreatedTag, "create_tag", name_operand(name), **options)

    def delete_tag(self, name: str, *, dry_run: bool = False) -> results.Deleted:
        """Deletes a tag, and the files that only it needs."""
        return self._run(results.Deleted, "delete_tag", name_operand(name), dry_run=dry_run)

    def branches(self) -> list[results.BranchInfo]:
        """The table's other branches."""
        return [decode(results.BranchInfo, branch) for branch in Call(name="branches").run(self._location)]

    def create_branch(
        self,
        name: str,
        snapshot: int | None = None,
        *,
        tag: str | None = None,
        empty: bool = False,
        dry_run: bool = False,
    ) -> results.CreatedBranch:
        """Begins a branch at a snapshot or a tag, or without rows."""
        options: dict[str, Any] = dict(snapshot=snapshot, tag=tag, empty=empty, dry_run=dry_run)
        return self._run(results.CreatedBranch, "create_branch", name_operand(name), **options)

    def delete_branch(self, name: str, *, dry_run: bool = False) -> results.Deleted:
        """Deletes a branch, and the files that only it needs."""
        return self._run(results.Deleted, "delete_branch", name_operand(name), dry_run=dry_run)

    def _run(
        self, kind: type[T], name: str, operand: bytes = b"", on_progress: OnProgress = None, **options: object
    ) -> T:
        call = Call(name=name, options=options_of(**options), operand=operand, on_progress=on_progress)
        return decode(kind, call.run(self._location))

    def _alone(self) -> Warehouse:
        return Warehouse(self._location.on_branch(None))


def open_table(
    table: str | os.PathLike[str] | Any,
    *,
    storage_options: Options | None = None,
    catalog: Options | None = None,
    branch: str | None = None,
    time_zone: str | None = None,
    jdk: int | None = None,
    external: Iterable[str] = (),
) -> Table:
    """Opens a table by its address, as `db.table` in a REST `catalog`, or from a pypaimon table.

    `catalog` holds Paimon's options, such as `uri`, `warehouse` and `token`. `time_zone` and `jdk` are those of the
    JVMs that write the table. `external` names the addresses outside its folder at which its files may be touched.
    """
    is_pypaimons = _pypaimon.is_table(table)
    if is_pypaimons and catalog is not None:
        raise InvalidInputError("a pypaimon table brings its own catalog")
    address = getattr(table, "table_path", os.devnull) if is_pypaimons else table
    location = location_of(address, catalog, storage_options, time_zone, jdk, external).on_branch(branch)
    if is_pypaimons:
        location = _pypaimon.located(table, location)
    Call(name="open").run(location)
    return Table(location)


def create_table(
    where: str | os.PathLike[str],
    schema: str,
    *,
    primary_keys: Names = None,
    partition_keys: Names = None,
    options: Options | None = None,
    storage_options: Options | None = None,
    catalog: Options | None = None,
    time_zone: str | None = None,
    jdk: int | None = None,
    external: Iterable[str] = (),
) -> Table:
    """Creates a table with the columns of `schema`, which is SQL such as `id BIGINT, tags ARRAY<STRING>`."""
    location = location_of(where, catalog, storage_options, time_zone, jdk, external)
    definition = options_of(
        schema=schema,
        primary_keys=names(primary_keys),
        partition_keys=names(partition_keys),
        options=option_values(options),
    )
    Call(name="create", options=definition).run(location)
    return Table(location)


def unless_failed(report: results.TableReport) -> results.TableReport:
    if report.outcome == "failed" and report.error:
        raise error_of(**vars(report.error))
    return report


def _compaction(
    name: str,
    plan: Plan | None,
    planning: Planning,
    verify: bool,
    threads: Threads,
    on_progress: OnProgress = None,
    on_notes: OnNotes = None,
) -> Call:
    if not isinstance(plan, Plan | None):
        raise TypeError(f"a plan must be a lithify.Plan, not {type(plan).__name__}")
    options, select = planning_options(planning)
    operand = b"" if plan is None else plan.to_json().encode()
    options |= options_of(verify=verify, threads=threads)
    return Call(name=name, options=options, operand=operand, select=select, on_progress=on_progress, on_notes=on_notes)
