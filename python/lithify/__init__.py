"""Keeps Apache Paimon tables healthy without a JVM."""

from . import results
from .errors import (
    AbortedError,
    ConflictError,
    CorruptError,
    InternalError,
    InvalidInputError,
    LithifyError,
    MemoryLimitError,
    NotATableError,
    StorageError,
    UnsupportedError,
)
from .messages import CommitMessage, messages_from_java, messages_from_json, messages_to_java, messages_to_json
from .options import Selection
from .plans import Plan, Task
from .scan import Scan
from .table import Table, create_table, open_table
from .warehouse import Warehouse, open_warehouse

__all__ = [
    "AbortedError",
    "CommitMessage",
    "ConflictError",
    "CorruptError",
    "InternalError",
    "InvalidInputError",
    "LithifyError",
    "MemoryLimitError",
    "NotATableError",
    "Plan",
    "Scan",
    "Selection",
    "StorageError",
    "Table",
    "Task",
    "UnsupportedError",
    "Warehouse",
    "create_table",
    "messages_from_java",
    "messages_from_json",
    "messages_to_java",
    "messages_to_json",
    "open_table",
    "open_warehouse",
    "results",
]
