"""Turns the core's JSON into the classes of `results`."""

import dataclasses
import functools
import types
import typing
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

T = TypeVar("T")


def camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


def decode(kind: type[T], document: Any) -> T:
    return typing.cast(T, _decoder(typing.cast(Any, kind))(document))


@functools.cache
def _decoder(kind: Any) -> Callable[[Any], Any]:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        fields = [(name, camel_case(name), _decoder(hint)) for name, hint in typing.get_type_hints(kind).items()]
        return lambda value: kind(**{name: read(value.get(key)) for name, key, read in fields})
    if origin is Sequence:
        element = _decoder(arguments[0])
        return lambda values: [element(value) for value in values or ()]
    if origin in (types.UnionType, typing.Union):
        present = _decoder(arguments[0])
        return lambda value: None if value is None else present(value)
    if origin is tuple:
        return tuple
    return lambda value: value
