"""Many tables at once."""

import os
from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any

from . import results
from ._decoding import decode
from ._location import Location, Options, location_of
from ._running import Call
from ._values import Names, millis, names, options_of, to_json
from .options import OnProgress, Threads


class Warehouse:
    """The tables of a warehouse, a database or a REST catalog. It holds no state: each call lists them afresh.

    `include` and `exclude` choose tables by `db.table`, in which `*` stands for any text and `?` for one character.
    """

    def __init__(self, location: Location) -> None:
        self._location = location

    def __repr__(self) -> str:
        return f"Warehouse({self._location!r})"

    def tables(self, *, include: Names = None, exclude: Names = None) -> list[str]:
        """The tables' names, as `db.table`."""
        return list(Call(name="tables", options=self._choice(include, exclude)).run(self._location))

    def status(self, *, include: Names = None, exclude: Names = None, on_progress: OnProgress = None) -> results.Status:
        """Each table's health, and what is due. It reads only metadata."""
        call = Call(name="status", options=self._choice(include, exclude), on_progress=on_progress)
        return decode(results.Status, call.run(self._location))

    def maintain(
        self,
        *,
        include: Names = None,
        exclude: Names = None,
        max_bytes: int | None = None,
        max_requests: int | None = None,
        max_time: timedelta | None = None,
        memory_bytes: int | None = None,
        threads: Threads = "auto",
        dry_run: bool = False,
        on_table: Callable[[results.TableReport], object] | None = None,
        on_progress: OnProgress = None,
    ) -> results.MaintainResult:
        """Does all that each table's options ask for. A table that fails raises nothing: its report has the error."""
        options = self._choice(include, exclude) | options_of(
            max_bytes=max_bytes,
            max_requests=max_requests,
            max_time_millis=millis("max_time", max_time),
            memory_bytes=memory_bytes,
            dry_run=dry_run,
        )
        operand = to_json(threads).encode()
        call = Call(name="maintain", options=options, operand=operand, on_table=on_table, on_progress=on_progress)
        return decode(results.MaintainResult, call.run(self._location))

    def _choice(self, include: Names, exclude: Names) -> dict[str, Any]:
        path = self._location.address if self._location.catalog is None else None
        return options_of(include=names(include), exclude=names(exclude), path=path)


def open_warehouse(
    where: str | os.PathLike[str] | None = None,
    *,
    storage_options: Options | None = None,
    catalog: Options | None = None,
    time_zone: str | None = None,
    jdk: int | None = None,
    external: Iterable[str] = (),
) -> Warehouse:
    """`where` is the address of a warehouse or a database or, with `catalog`, a database's name or nothing.

    The other arguments are those of `open_table`.
    """
    return Warehouse(location_of(where, catalog, storage_options, time_zone, jdk, external))
