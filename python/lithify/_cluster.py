"""Shares plans out as Ray tasks, and commits what comes back."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

import ray

from . import results
from ._values import millis
from .errors import ConflictError, InternalError, InvalidInputError, LithifyError
from .messages import CommitMessage
from .options import EXECUTION_OPTIONS, Planning
from .plans import Plan, Task
from .table import Table

_DEFAULT_MEMORY_BYTES = 1 << 30
#: Beside its memory budget, a Ray task holds the file lists of its plan's snapshot and of the newest.
_METADATA_BYTES_PER_FILE = 4 << 10
#: Loading that list takes about as long as rewriting a tenth of this for each file.
_SHARE_BYTES_PER_FILE = 8 << 10
_LEAST_SHARE_BYTES = 256 << 20
#: Tasks that wait are what makes a cluster grow.
_LEAST_TASKS_AHEAD = 16

OnCommit = Callable[[results.CommitResult], object] | None


@dataclass
class Run:
    """One plan on its way through the cluster."""

    table: Table
    plan: Plan
    finished: list[tuple[Plan, list[CommitMessage]]] = field(default_factory=list)
    committed: list[Task] = field(default_factory=list)
    commits: list[results.CommitResult] = field(default_factory=list)
    failures: list[LithifyError] = field(default_factory=list)

    def commit_finished(self) -> list[results.CommitResult]:
        known = len(self.commits)
        finished, self.finished = self.finished, []
        if finished:
            self._commit(finished)
        return self.commits[known:]

    def _commit(self, shares: list[tuple[Plan, list[CommitMessage]]]) -> None:
        try:
            self.commits.append(self.table.commit([messages for _, messages in shares]))
            self.committed += [task for share, _ in shares for task in share.tasks]
        except LithifyError as failure:
            # One bucket that another writer has changed must not cost the work on all the others.
            if isinstance(failure, ConflictError) and len(shares) > 1:
                self._commit(shares[: len(shares) // 2])
                self._commit(shares[len(shares) // 2 :])
            else:
                self.failures.append(failure)


class Cluster:
    def __init__(
        self,
        commit_every: timedelta,
        remote_options: Mapping[str, Any] | None,
        planning: Planning,
        verify: bool,
        on_commit: OnCommit,
    ) -> None:
        if not (on_commit is None or callable(on_commit)):
            raise TypeError("on_commit must be a function")
        self._commit_seconds = (millis("commit_every", commit_every) or 0) / 1000
        # Ray runs a task again if its worker dies. Each attempt writes under new names, and only one is committed.
        self._remote_options = {"num_cpus": 1, "max_retries": 3, **(remote_options or {})}
        self._memory_bytes = planning.get("memory_bytes")
        self._execution = {name: value for name, value in planning.items() if name in EXECUTION_OPTIONS}
        self._verify = verify
        self._on_commit = on_commit

    def compact(self, runs: list[Run]) -> None:
        shares = [(run, share) for run in runs for share in _shares(run.plan)]

        def submit(place: int) -> object:
            run, share = shares[place]
            budget = self._memory_bytes or (share.execution.memory_bytes if share.execution else None)
            options = self._options(budget, share.before.files)
            return _execute.options(**options).remote(run.table, share, self._verify, self._execution)

        for outcomes in _outcomes(len(shares), submit, self._commit_seconds):
            for place, outcome in outcomes:
                run, share = shares[place]
                if isinstance(outcome, LithifyError):
                    run.failures.append(outcome)
                else:
                    run.finished.append((share, outcome))
            for commit in [commit for run in runs for commit in run.commit_finished()]:
                if self._on_commit:
                    self._on_commit(commit)

    def maintain(self, tables: list[Table], found: Sequence[results.TableStatus]) -> list[Any]:
        """Each table's report, or the error that took its place."""

        def submit(place: int) -> object:
            figures = found[place].figures
            options = self._options(self._memory_bytes, figures.files if figures else 0)
            return _maintain.options(**options).remote(tables[place], self._memory_bytes)

        outcomes = dict(pair for some in _outcomes(len(tables), submit, 0) for pair in some)
        return [outcomes[place] for place in range(len(tables))]

    def _options(self, budget: int | None, files: int) -> dict[str, Any]:
        needed = (budget or _DEFAULT_MEMORY_BYTES) + files * _METADATA_BYTES_PER_FILE
        return {"memory": needed, **self._remote_options}


def _outcomes(count: int, submit: Callable[[int], object], seconds: float) -> Iterator[list[tuple[int, Any]]]:
    """Runs `count` Ray tasks, and gives the places and outcomes of those that have ended, at intervals.

    Few are submitted ahead, so that a driver that is interrupted need cancel none: in Ray 2.61 that can crash it.
    """
    running: dict[Any, int] = {}
    ended: list[tuple[int, Any]] = []
    submitted, deadline = 0, time.monotonic() + seconds
    while running or submitted < count:
        ahead = max(_LEAST_TASKS_AHEAD, 2 * _cores())
        while submitted < count and len(running) < ahead:
            running[submit(submitted)] = submitted
            submitted += 1
        ready, _ = ray.wait(list(running), timeout=max(0, deadline - time.monotonic()) if ended else None)
        if ready:
            ready, _ = ray.wait(list(running), num_returns=len(running), timeout=0)
        ended += [(running.pop(task), _outcome(task)) for task in ready]
        if ended and (time.monotonic() >= deadline or not (running or submitted < count)):
            yield ended
            ended, deadline = [], time.monotonic() + seconds


def _cores() -> int:
    if not ray.is_initialized():
        raise InvalidInputError("Ray is not connected", hint="Call ray.init() first.")
    return max(1, int(ray.cluster_resources().get("CPU", 1)))


def _shares(plan: Plan) -> Iterator[Plan]:
    """Groups of tasks, large enough to be worth loading the table for, unless that would leave cores idle."""
    if not plan.tasks:
        return
    sizes = [1 + rewritten_bytes(task) for task in plan.tasks]
    target = min(max(_LEAST_SHARE_BYTES, plan.before.files * _SHARE_BYTES_PER_FILE), sum(sizes) / (2 * _cores()))
    tasks: list[Task] = []
    load = 0
    for task, size in zip(plan.tasks, sizes, strict=True):
        if tasks and load + size > target:
            yield plan.with_tasks(tasks)
            tasks, load = [], 0
        tasks.append(task)
        load += size
    yield plan.with_tasks(tasks)


def rewritten_bytes(task: Task) -> int:
    return sum(file.bytes for group in task.rewrites for file in group)


def _outcome(task: Any) -> Any:
    try:
        return ray.get(task)
    except ray.exceptions.RayError as failure:
        return InternalError(f"Ray could not run a task: {failure}")


# These return their errors, which then keep their class and stay out of Ray's logs.
@ray.remote
def _execute(table: Table, share: Plan, verify: bool, execution: dict[str, Any]) -> list[CommitMessage] | LithifyError:
    try:
        return table.execute(share, verify=verify, threads=1, **execution)
    except LithifyError as failure:
        return failure


@ray.remote
def _maintain(table: Table, memory_bytes: int | None) -> results.TableReport | LithifyError:
    try:
        return table._alone().maintain(memory_bytes=memory_bytes, threads=1).tables[0]
    except LithifyError as failure:
        return failure
