"""Runs compactions and maintenance on a Ray cluster. It uses the one that `ray.init` has connected to.

Every node needs this package, and must reach the tables at the same addresses.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any, overload

from . import results
from ._cluster import Cluster, OnCommit, Run, rewritten_bytes
from ._decoding import camel_case, decode
from ._running import Call
from ._values import Names
from .errors import LithifyError, error_of
from .options import Planning
from .plans import Plan, plan_of
from .table import Table, unless_failed
from .warehouse import Warehouse

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["ClusterCompaction", "compact", "maintain"]

_COMMIT_EVERY = timedelta(minutes=1)


@dataclass(frozen=True, kw_only=True)
class ClusterCompaction:
    """What a compaction on a cluster did."""

    plan: Plan
    #: In order. There is none if the table needed nothing.
    commits: Sequence[results.CommitResult]


def compact(
    table: Table,
    plan: Plan | None = None,
    *,
    verify: bool = False,
    commit_every: timedelta = _COMMIT_EVERY,
    remote_options: Mapping[str, Any] | None = None,
    on_commit: OnCommit = None,
    **planning: Unpack[Planning],
) -> ClusterCompaction:
    """As `Table.compact`, but commits what is finished at intervals. `remote_options` go to each Ray task.

    If a task fails, the others are committed before its error is raised. A rerun plans only what is left.
    """
    cluster = Cluster(commit_every, remote_options, planning, verify, on_commit)
    checked = table.plan(**planning) if plan is None else plan
    # With its tasks, a dry run would read the footer of every file, on the driver.
    table.compact_dry_run(checked.with_tasks([]), verify=verify, **({} if plan is None else planning))
    run = Run(Table(table._location.with_own_environment()), checked)
    cluster.compact([run])
    if run.failures:
        first = run.failures[0]
        left = len(checked.tasks) - len(run.committed)
        message = f"{left} of {len(checked.tasks)} tasks are not committed: {first.message}"
        raise error_of(first.code, message, first.file, first.hint)
    return ClusterCompaction(plan=checked, commits=run.commits)


@overload
def maintain(
    where: Table,
    *,
    memory_bytes: int | None = ...,
    commit_every: timedelta = ...,
    remote_options: Mapping[str, Any] | None = ...,
    on_commit: OnCommit = ...,
) -> results.TableReport: ...


@overload
def maintain(
    where: Warehouse,
    *,
    include: Names = ...,
    exclude: Names = ...,
    memory_bytes: int | None = ...,
    commit_every: timedelta = ...,
    remote_options: Mapping[str, Any] | None = ...,
    on_commit: OnCommit = ...,
) -> list[results.TableReport]: ...


def maintain(
    where: Table | Warehouse,
    *,
    include: Names = None,
    exclude: Names = None,
    memory_bytes: int | None = None,
    commit_every: timedelta = _COMMIT_EVERY,
    remote_options: Mapping[str, Any] | None = None,
    on_commit: OnCommit = None,
) -> results.TableReport | list[results.TableReport]:
    """Shares out the compactions that are due, and then runs the rest of each table's maintenance as one Ray task.

    As without Ray, a single table's failure raises, and in a warehouse it stands in the table's report.
    """
    cluster = Cluster(commit_every, remote_options, {"memory_bytes": memory_bytes}, True, on_commit)
    location = where._location.on_branch(None).with_own_environment()
    found = Warehouse(location).status(include=include, exclude=exclude).tables
    tables = [Table(location.of_table(status.name, status.folder)) for status in found]
    runs = [list(_due_runs(table, status)) for table, status in zip(tables, found, strict=True)]
    cluster.compact([run for some in runs for run in some])
    # This does again whatever failed above, and reports it if it fails again.
    outcomes = cluster.maintain(tables, found)
    reports = [
        _with_compactions(_report(status.name, outcome), some)
        for status, outcome, some in zip(found, outcomes, runs, strict=True)
    ]
    return unless_failed(reports[0]) if isinstance(where, Table) else reports


def _due_runs(table: Table, status: results.TableStatus) -> Iterator[Run]:
    for branch in status.branches:
        if "compact" in branch.due:
            location = table._location.on_branch(branch.name)
            try:
                yield Run(Table(location), plan_of(Call(name="plan_due").run(location)))
            except LithifyError:
                # The table's own task meets the same failure, and reports it.
                continue


def _report(name: str, outcome: results.TableReport | LithifyError) -> results.TableReport:
    if isinstance(outcome, results.TableReport):
        return dataclasses.replace(outcome, name=name)
    error = {"code": outcome.code, "message": outcome.message, "file": outcome.file, "hint": outcome.hint}
    nothing = {camel_case(count.name): 0 for count in dataclasses.fields(results.Done) if count.type == "int"}
    done = {**nothing, "icebergPublished": False}
    return decode(results.TableReport, {"name": name, "outcome": "failed", "done": done, "error": error})


def _with_compactions(report: results.TableReport, runs: list[Run]) -> results.TableReport:
    tasks = [task for run in runs for task in run.committed]
    if not tasks:
        return report
    moved = sum(len(task.moves) for task in tasks)
    done = dataclasses.replace(
        report.done,
        files_compacted=report.done.files_compacted + moved + sum(len(one) for task in tasks for one in task.rewrites),
        files_written=report.done.files_written + sum(commit.files for run in runs for commit in run.commits),
        bytes_rewritten=report.done.bytes_rewritten + sum(map(rewritten_bytes, tasks)),
    )
    notes = [note for run in runs for note in run.plan.note_details if note.code != "not-write-only"]
    notes = list(dict.fromkeys([*notes, *report.note_details]))
    return dataclasses.replace(
        report,
        done=done,
        outcome="done" if report.outcome == "nothing-to-do" else report.outcome,
        notes=[note.message for note in notes],
        note_details=notes,
    )
