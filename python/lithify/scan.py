"""Rows that are read when they are asked for."""

import contextlib
import dataclasses
import importlib
import json
from collections.abc import Iterator
from typing import Any, Literal

from . import _native
from ._location import Location
from ._running import Call, translated

_ENCODINGS = {"parquet": "parquet", "arrow": "arrowStream", "jsonl": "json"}


class Scan:
    """Whatever takes Arrow's PyCapsule streams can read it, without a copy. Each reading looks at the table afresh."""

    def __init__(self, location: Location, call: Call) -> None:
        self._location = location
        self._call = call

    def __repr__(self) -> str:
        return f"Scan({self._location!r})"

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The interface lets a producer ignore the schema that is asked for."""
        return self._begin().arrow_stream()

    def to_pyarrow(self) -> Any:
        """All rows as a `pyarrow.Table`."""
        pyarrow = importlib.import_module("pyarrow")
        job = self._begin()
        try:
            return pyarrow.RecordBatchReader.from_stream(_Begun(job)).read_all()
        except (pyarrow.ArrowException, OSError):
            with translated():
                job.raise_stream_failure()
            raise

    def to_pandas(self) -> Any:
        """All rows as a `pandas.DataFrame`, through pyarrow."""
        return self.to_pyarrow().to_pandas()

    def rows(self) -> Iterator[dict[str, Any]]:
        """Each row in its JSON form, in which decimals, dates, times and bytes are text. It needs no other package."""
        rest = b""
        for piece in self.encoded("jsonl"):
            *lines, rest = (rest + piece).split(b"\n")
            yield from map(json.loads, lines)

    def encoded(self, format: Literal["parquet", "arrow", "jsonl"]) -> Iterator[bytes]:
        """The pieces of one file that holds all the rows."""
        if format not in _ENCODINGS:
            raise ValueError(f"the format must be one of {', '.join(_ENCODINGS)}")
        return self._pieces(dataclasses.replace(self._call, operand=json.dumps(_ENCODINGS[format]).encode()))

    def _pieces(self, call: Call) -> Iterator[bytes]:
        with contextlib.closing(call.events(self._location)) as events:
            yield from (payload for kind, payload in events if kind == "bytes")

    def _begin(self) -> _native.Job:
        job = self._call.begin(self._location)
        with translated():
            while job.next()[0] != "schema":
                pass
        return job


class _Begun:
    def __init__(self, job: _native.Job) -> None:
        self._job = job

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._job.arrow_stream()
