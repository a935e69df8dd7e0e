"""Spells Python's values as the core takes them. A wrong type raises here, before any work."""

import base64
import json
import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

from ._decoding import camel_case

Value = None | bool | int | float | Decimal | str | bytes | date | time
Partition = Mapping[str, Value]
Names = str | Iterable[str] | None


def options_of(**given: object) -> dict[str, Any]:
    """The options that were given, under the core's names."""
    return {camel_case(name): value for name, value in given.items() if value is not None}


def to_json(document: object) -> str:
    return json.dumps(document, default=_plain, allow_nan=False)


def _plain(value: object) -> object:
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"an option cannot be a {type(value).__name__}")


def millis(name: str, duration: timedelta | None) -> int | None:
    if duration is None:
        return None
    if not isinstance(duration, timedelta):
        raise TypeError(f"{name} must be a timedelta, not {type(duration).__name__}")
    return duration // timedelta(milliseconds=1)


def names(given: Names) -> list[str] | None:
    """One name stands for a list of it, and never for its letters."""
    if given is None:
        return None
    return [given] if isinstance(given, str) else list(given)


def name_operand(name: str) -> bytes:
    if not isinstance(name, str):
        raise TypeError(f"a name must be a str, not {type(name).__name__}")
    return name.encode()


def option_values(values: Mapping[str, object] | None) -> dict[str, str]:
    """The values of a table's, a catalog's or a store's options, which are all text. No message shows one."""
    if values is not None and not isinstance(values, Mapping):
        raise TypeError(f"options must be a mapping, not {type(values).__name__}")
    texts = {}
    for name, value in (values or {}).items():
        if not isinstance(name, str) or not isinstance(value, str | int | float):
            raise TypeError(f"the option {name!r} must be a str, a number or a bool, not {type(value).__name__}")
        texts[name] = str(value).lower() if isinstance(value, bool) else str(value)
    return texts


def partitions_of(given: Partition | Iterable[Partition] | None) -> list[dict[str, str | None]] | None:
    if given is None:
        return None
    partitions = [given] if isinstance(given, Mapping) else list(given)
    if not all(isinstance(partition, Mapping) for partition in partitions):
        raise TypeError("a partition must be a mapping, such as {'day': '2026-03-01'}")
    return [{column: _partition_text(value) for column, value in partition.items()} for partition in partitions]


def _partition_text(value: Value) -> str | None:
    spelt = literal(value)
    if isinstance(spelt, bool):
        return str(spelt).lower()
    if isinstance(value, bytes | bytearray | memoryview):
        raise TypeError("a partition's value cannot be bytes")
    return spelt["number"] if isinstance(spelt, dict) else spelt


def condition(where: str, params: Sequence[Value]) -> dict[str, object]:
    if not isinstance(where, str):
        raise TypeError(f"a condition must be SQL in a str, not {type(where).__name__}")
    if isinstance(params, str | bytes | Mapping):
        raise TypeError("params must be a list, with a value for each ?")
    return {"sql": where, "params": [literal(value) for value in params]}


def literal(value: object) -> None | bool | str | dict[str, str]:
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, numbers.Integral):
        return {"number": str(int(value))}
    if isinstance(value, Decimal):
        return {"number": format(value, "f")}
    if isinstance(value, numbers.Real):
        return {"number": json.dumps(float(value))}
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes | bytearray | memoryview):
        return {"bytes": base64.b64encode(value).decode()}
    raise TypeError(f"a {type(value).__name__} is not a value of any column")


def json_form(value: object) -> object:
    """A row, or a value in it, in the form that JSON Lines has for its type."""
    if isinstance(value, Mapping):
        if all(isinstance(key, str) for key in value):
            return {key: json_form(part) for key, part in value.items()}
        return [json_form(pair) for pair in value.items()]
    if isinstance(value, list | tuple):
        return [json_form(part) for part in value]
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        return int(value)
    if isinstance(value, numbers.Real) and not isinstance(value, bool) and math.isfinite(value):
        return float(value)
    spelt = literal(value)
    return next(iter(spelt.values())) if isinstance(spelt, dict) else spelt
