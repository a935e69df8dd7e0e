"""A compaction's plan and its tasks, which can run anywhere. Neither holds an address or a credential."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from . import results
from ._decoding import decode
from ._location import NOWHERE, Location
from ._running import Call
from ._values import options_of
from .errors import InvalidInputError
from .messages import CommitMessage, messages_of
from .options import OnProgress


class _Located(Protocol):
    @property
    def _location(self) -> Location: ...


@dataclass(frozen=True, kw_only=True)
class Task(results.CompactionTask):
    """The work on one bucket."""

    _document: dict[str, Any] = field(repr=False)
    #: The plan's JSON without its tasks.
    _head: dict[str, Any] = field(repr=False)

    def execute(
        self, table: _Located, *, verify: bool = False, memory_bytes: int | None = None, on_progress: OnProgress = None
    ) -> list[CommitMessage]:
        """Writes the task's new files, and commits nothing. It can be run twice, since each run uses new names."""
        operand = json.dumps({**self._head, "tasks": [self._document]}).encode()
        options = options_of(verify=verify, memory_bytes=memory_bytes)
        call = Call(name="execute", options=options, operand=operand, on_progress=on_progress)
        return messages_of(call.run(table._location))


@dataclass(frozen=True, kw_only=True)
class Plan(results.CompactionPlan):
    """What a compaction will do, and the state of the table that it was planned from."""

    tasks: Sequence[Task]
    _head: dict[str, Any] = field(repr=False)

    def with_tasks(self, tasks: Iterable[Task]) -> "Plan":
        """A copy that runs only these of its tasks."""
        chosen = list(tasks)
        if any(task._head != self._head for task in chosen):
            raise InvalidInputError("a task belongs to another plan")
        return Plan(**{**vars(self), "tasks": chosen})

    def to_json(self) -> str:
        """The form that the command line and JavaScript take."""
        return json.dumps({**self._head, "tasks": [task._document for task in self.tasks]})

    @staticmethod
    def from_json(text: str) -> "Plan":
        return plan_of(Call(name="check_plan", operand=text.encode()).run(NOWHERE))


def plan_of(document: dict[str, Any]) -> Plan:
    head = {**document, "tasks": []}
    tasks = [
        Task(**vars(decode(results.CompactionTask, task)), _document=task, _head=head) for task in document["tasks"]
    ]
    return Plan(**{**vars(decode(results.CompactionPlan, head)), "tasks": tasks}, _head=head)
