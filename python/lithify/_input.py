"""Tells the kinds of a write's input apart."""

import itertools
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from ._values import json_form

_ROWS_PER_CHUNK = 4096


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


File = str | os.PathLike[str]
Rows = ArrowStream | File | Iterable[File] | Iterable[Mapping[str, object]]


@dataclass(frozen=True)
class Input:
    """At most one of these is set."""

    capsule: object | None = None
    files: tuple[str, ...] = ()
    objects: bytes = b""


def input_of(rows: Rows) -> Input:
    if hasattr(rows, "__arrow_c_stream__"):
        return Input(capsule=_without_unnamed_index(rows).__arrow_c_stream__())
    if isinstance(rows, str | os.PathLike):
        return Input(files=(os.fspath(rows),))
    if isinstance(rows, Iterable) and not isinstance(rows, Mapping | bytes):
        items: list[Any] = list(rows)
        if all(isinstance(item, Mapping) for item in items):
            return Input(objects=_json_lines(items))
        if all(isinstance(item, str | os.PathLike) for item in items):
            return Input(files=tuple(map(os.fspath, items)))
    raise TypeError("rows must be an Arrow stream such as a data frame, the paths of files, or a list of dicts")


def _without_unnamed_index(rows: Any) -> Any:
    """pandas would add the positions that a filter left as a column."""
    is_pandas = any(kind.__module__.partition(".")[0] == "pandas" for kind in type(rows).__mro__)
    return rows.reset_index(drop=True) if is_pandas and not any(rows.index.names) else rows


def _json_lines(rows: list[Mapping[str, object]]) -> bytes:
    """An empty line ends each chunk."""
    lines = (json.dumps(json_form(row)) for row in rows)
    chunks = iter(lambda: "\n".join(itertools.islice(lines, _ROWS_PER_CHUNK)), "")
    return "\n\n".join(chunks).encode()
