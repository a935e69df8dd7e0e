"""The keyword arguments that several calls share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from ._values import Partition, millis, names, options_of, partitions_of, to_json
from .errors import InvalidInputError
from .results import FileInfo, FileList, Note, Progress

OnProgress = Callable[[Progress], object] | None
OnNotes = Callable[[list[Note]], object] | None
Threads = int | Literal["auto"]


@dataclass(frozen=True)
class Selection:
    """Files of one bucket that a planner wants merged. By default they go to the deepest level that they can."""

    files: Sequence[FileInfo]
    reason: str = "chosen by the planner"
    output_level: int | None = None


Planner = Callable[[FileList], Iterable[Selection]]


class Planning(TypedDict, total=False):
    """Which files to compact, and how new ones are written."""

    #: A strategy's name, a mapping with its `name` and options, or a planner.
    strategy: str | Mapping[str, Any] | Planner | None
    sort_by: str | Sequence[str] | None
    cluster_by: str | Sequence[str] | None
    partitions: Partition | Iterable[Partition] | None
    max_bytes: int | None
    max_tasks: int | None
    max_requests: int | None
    target_file_bytes: int | None
    target_file_rows: int | None
    row_group_bytes: int | None
    batch_rows: int | None
    memory_bytes: int | None


class Writing(TypedDict, total=False):
    """How to write. All but the first are for files that could be read in more than one way."""

    memory_bytes: int | None
    format: Literal["jsonl", "json", "csv", "parquet", "arrow"] | None
    encoding: str | None
    date_order: Literal["dmy", "mdy", "ymd"] | None
    decimal: Literal["point", "comma"] | None
    earliest_year: int | None
    spaces: Literal["keep", "trim"] | None


EXECUTION_OPTIONS = ("target_file_bytes", "target_file_rows", "row_group_bytes", "batch_rows", "memory_bytes")


def writing_options(given: Writing) -> dict[str, Any]:
    _ensure_known(given, Writing.__annotations__)
    return options_of(**given)


def planning_options(planning: Planning) -> tuple[dict[str, Any], Callable[[FileList], str] | None]:
    """The core's options, and what answers for a planner."""
    _ensure_known(planning, Planning.__annotations__)
    given: dict[str, Any] = dict(planning)
    strategy = _chosen_strategy(given.pop("strategy", None), given.pop("sort_by", None), given.pop("cluster_by", None))
    execution = options_of(**{name: given.pop(name, None) for name in EXECUTION_OPTIONS})
    options = options_of(partitions=partitions_of(given.pop("partitions", None)), execution=execution, **given)
    if callable(strategy):
        return options, lambda files: _selections_json(strategy(files))
    if isinstance(strategy, Mapping):
        rest = {name: value for name, value in strategy.items() if name != "max_age"}
        strategy = options_of(**rest) | options_of(max_age_millis=millis("max_age", strategy.get("max_age")))
    return options | options_of(strategy=strategy), None


def _chosen_strategy(strategy: Any, sort_by: Any, cluster_by: Any) -> Any:
    if sum(choice is not None for choice in (strategy, sort_by, cluster_by)) > 1:
        raise InvalidInputError("give only one of strategy, sort_by and cluster_by")
    if sort_by is not None:
        return {"name": "sort", "columns": names(sort_by)}
    if cluster_by is not None:
        return {"name": "cluster", "columns": names(cluster_by)}
    return strategy


def _selections_json(chosen: Iterable[Selection]) -> str:
    selections = list(chosen) if isinstance(chosen, Iterable) else None
    if selections is None or not all(isinstance(selection, Selection) for selection in selections):
        raise TypeError("a planner must return a list of lithify.Selection")
    return to_json(
        [
            options_of(paths=[file.path for file in one.files], reason=one.reason, output_level=one.output_level)
            for one in selections
        ]
    )


def _ensure_known(given: Iterable[str], known: Iterable[str]) -> None:
    for name in given:
        if name not in known:
            raise TypeError(f"unexpected keyword argument {name!r}")
