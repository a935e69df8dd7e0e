"""Reads where a pypaimon table lies. It never imports pypaimon."""

import dataclasses
from typing import Any

from ._location import Location
from ._values import option_values
from .errors import UnsupportedError


def is_table(candidate: object) -> bool:
    return any(kind.__module__.startswith("pypaimon.") for kind in type(candidate).__mro__)


def located(table: Any, given: Location) -> Location:
    """`given` has the caller's own options, which win over the table's."""
    if not hasattr(table, "catalog_environment") or not hasattr(table, "current_branch"):
        raise UnsupportedError(f"pypaimon's {type(table).__name__} is not a table of Paimon's own files")
    branch = given.branch or table.current_branch()
    environment = table.catalog_environment
    if environment.supports_version_management:
        name = f"{table.identifier.get_database_name()}.{table.identifier.get_table_name()}"
        catalog = _texts(environment.catalog_loader.context().options)
        return dataclasses.replace(given, address=name, catalog=catalog, branch=branch)
    # pypaimon's options for stores all have a dot in their names.
    own = {name: value for name, value in _texts(getattr(table.file_io, "properties", None)).items() if "." in name}
    storage_options = given.storage_options or own
    return dataclasses.replace(given, storage_options=storage_options, branch=branch)


def _texts(options: Any) -> dict[str, str]:
    values = options.to_map() if hasattr(options, "to_map") else options or {}
    return option_values({name: value for name, value in values.items() if value is not None})
