"""Where a table or a warehouse lies, and what it takes to reach it."""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from . import _native
from ._values import names, option_values, options_of, to_json
from .errors import InvalidInputError

Options = Mapping[str, str | int | float | bool]

_STORE_VARIABLES = ("AWS_", "AZURE_", "GOOGLE_", "OSS_")
_TOKEN_VARIABLE = "LITHIFY_CATALOG_TOKEN"


@dataclass(frozen=True, repr=False, kw_only=True)
class Location:
    """It pickles with the credentials that it was given, and without its connections."""

    #: A folder or, with a catalog, a name in it.
    address: str | None
    catalog: Mapping[str, str] | None
    storage_options: Mapping[str, str]
    branch: str | None = None
    time_zone: str | None
    jdk: int | None
    external: list[str]
    #: Variables that stand in for those of the process.
    environment: Mapping[str, str] | None = None
    _handles: dict[object, _native.Handle] = field(default_factory=dict, init=False, compare=False)

    def __repr__(self) -> str:
        return repr(self.address) + (f", branch={self.branch!r}" if self.branch else "")

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_handles": {}}

    def on_branch(self, branch: str | None) -> "Location":
        return self if branch == self.branch else dataclasses.replace(self, branch=branch)

    def of_table(self, name: str, folder: str | None) -> "Location":
        """A table that `status` has found here."""
        address = name if folder is None else f"{(self.address or '').rstrip('/')}/{folder}".rstrip("/")
        return dataclasses.replace(self, address=address)

    def with_own_environment(self) -> "Location":
        """For another machine, which may lack this process's credentials. If there are none, it uses its own."""
        return dataclasses.replace(self, environment=self._variables() or None)

    def handle(self) -> _native.Handle:
        """A fork's child gets a new one, and so does a process whose credentials have changed."""
        variables = self._variables()
        key = (os.getpid(), *variables.items())
        handle = self._handles.get(key)
        if handle is None:
            handle = _native.Handle(self._json(variables))
            self._handles.clear()
            self._handles[key] = handle
        return handle

    def _variables(self) -> dict[str, str]:
        source = os.environ if self.environment is None else self.environment
        return {name: source[name] for name in source if name.startswith((*_STORE_VARIABLES, _TOKEN_VARIABLE))}

    def _json(self, variables: dict[str, str]) -> str:
        setting = options_of(branch=self.branch, time_zone=self.time_zone, jdk=self.jdk, external=self.external)
        if self.catalog is not None:
            options = dict(self.catalog)
            if _TOKEN_VARIABLE in variables:
                options.setdefault("token", variables[_TOKEN_VARIABLE])
            setting["catalog"] = options_of(uri=options.pop("uri"), options=options, name=self.address)
        address = self.address if self.catalog is None else None
        stores = options_of(storage_options=self.storage_options, environment=variables)
        return to_json({"address": address, "setting": setting, **stores})


def location_of(
    where: str | os.PathLike[str] | None,
    catalog: Options | None,
    storage_options: Options | None,
    time_zone: str | None,
    jdk: int | None,
    external: Iterable[str],
) -> Location:
    address = None if where is None else os.fspath(where)
    catalog_options = None if catalog is None else option_values(catalog)
    if catalog_options is None:
        if not address:
            raise InvalidInputError("give an address, or a catalog")
        address = _absolute(address)
    elif "uri" not in catalog_options:
        raise InvalidInputError("a catalog needs the option 'uri'", hint="Open any other table by its address.")
    elif catalog_options.get("metastore", "rest") != "rest":
        raise InvalidInputError("only a REST catalog can be given", hint="Open any other table by its address.")
    return Location(
        address=address,
        catalog=catalog_options,
        storage_options=option_values(storage_options),
        time_zone=time_zone,
        jdk=jdk,
        external=[_absolute(one) for one in names(external) or ()],
    )


def _absolute(address: str) -> str:
    """A table must stay the same one after a change of the working folder, and in another process."""
    if "://" in address or address.startswith("file:"):
        return address
    return os.path.join(os.getcwd(), os.path.expanduser(address)).rstrip("/") or "/"


#: For operations that reach no store.
NOWHERE = location_of(os.devnull, None, None, None, None, ())
