"""Runs an operation of the core. Its thread never takes the GIL, so callbacks and signal handlers run on the caller's."""

import contextlib
import json
import re
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from . import _native
from ._decoding import decode
from ._input import Input
from ._location import Location
from ._values import to_json
from .errors import InternalError, error_of
from .results import FileList, Note, Progress, TableReport

#: How long Ctrl-C waits for an operation to remove what it wrote. It goes on doing so in the background.
_STOPPING_SECONDS = 3


@dataclass(frozen=True, kw_only=True)
class Call:
    name: str
    options: Mapping[str, Any] = field(default_factory=dict)
    operand: bytes = b""
    rows: Input = Input()
    on_progress: Callable[[Progress], object] | None = None
    on_notes: Callable[[list[Note]], object] | None = None
    on_table: Callable[[TableReport], object] | None = None
    #: Gives the JSON of a planner's selections.
    select: Callable[[FileList], str] | None = None

    def run(self, location: Location) -> Any:
        return json.loads(self.run_for_bytes(location))

    def run_for_bytes(self, location: Location) -> bytes:
        with contextlib.closing(self.events(location)) as events:
            for kind, payload in events:
                if kind == "result":
                    return payload
        raise InternalError("the operation ended without a result")

    def events(self, location: Location) -> Generator[tuple[str, bytes], None, None]:
        """The events that no callback takes, up to the result. Closing it early stops the operation."""
        job = self.begin(location)
        kind = ""
        try:
            while kind != "result":
                with translated():
                    kind, payload = job.next()
                if not self._handle(job, kind, payload):
                    yield kind, payload
        except BaseException:
            if kind != "result":
                _stop(job)
            raise

    def begin(self, location: Location) -> _native.Job:
        for name in ("on_progress", "on_notes", "on_table"):
            if not (getattr(self, name) is None or callable(getattr(self, name))):
                raise TypeError(f"{name} must be a function")
        with translated():
            return location.handle().begin(
                self.name,
                to_json(self.options),
                self.operand or self.rows.objects,
                rows=self.rows.capsule,
                files=self.rows.files,
                tells_progress=self.on_progress is not None,
                asks_planner=self.select is not None,
            )

    def _handle(self, job: _native.Job, kind: str, payload: bytes) -> bool:
        """The operation waits for each answer, so a callback that raises stops it before it goes on."""
        answer = ""
        if kind == "progress" and self.on_progress:
            self.on_progress(decode(Progress, json.loads(payload)))
        elif kind == "notes" and self.on_notes:
            self.on_notes([decode(Note, note) for note in json.loads(payload)])
        elif kind == "table" and self.on_table:
            self.on_table(decode(TableReport, json.loads(payload)))
        elif kind == "files" and self.select:
            answer = self.select(decode(FileList, json.loads(payload)))
        job.answer(answer)
        return kind not in ("bytes", "result")


@contextlib.contextmanager
def translated() -> Iterator[None]:
    """Raises the native module's failures as this package's, with Python's names for options."""
    try:
        yield
    except _native.Failure as failure:
        code, message, file, hint = failure.args
        message = re.sub(r"^the option \w+", lambda found: _snake_case(found[0]), message)
        hint = hint and re.sub(r"--[a-z-]+ \((\w+)\)", lambda found: _snake_case(found[1]), hint)
        raise error_of(code, message, file, hint) from None


def _snake_case(name: str) -> str:
    return re.sub("[A-Z]", lambda letter: "_" + letter[0].lower(), name.removesuffix("Millis"))


def _stop(job: _native.Job) -> None:
    job.stop()
    deadline = time.monotonic() + _STOPPING_SECONDS
    with contextlib.suppress(_native.Failure):
        while time.monotonic() < deadline and job.next()[0] != "result":
            job.stop()
